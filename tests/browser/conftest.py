import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from lookalike.engine import Engine
from lookalike.settings import Settings
from tests.support import drawn_collection, needs
from tests.support.deployment import PASSWORD, Deployment

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
WAIT_MILLISECONDS = int(os.environ.get("TEST_WAIT_MILLISECONDS", "60000"))
expect.set_options(timeout=WAIT_MILLISECONDS)


@pytest.fixture(scope="session")
def browser():
    program = needs.program(
        *("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"),
        hint="apt install chromium-headless-shell",
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """A data directory with the sample collection."""
    engine = Engine(Settings(data_dir=tmp_path_factory.mktemp("samples")))
    drawn_collection.import_into(engine)
    engine.runner.drain()
    engine.close()
    return engine.settings.data_dir


@pytest.fixture(scope="module")
def site(tmp_path_factory, samples):
    shutil.copytree(samples, (folder := tmp_path_factory.mktemp("site")) / "data")
    with Deployment(folder) as deployment:
        deployment.serve()
        yield deployment


def sign_in(request):
    """Send the sign-in form without drawing it. The requests share the page's cookies."""
    token = re.search(r'name="csrf_token" value="(.+?)"', request.get("/sign-in").text())[1]
    form = {"csrf_token": token, "password": PASSWORD}
    assert request.post("/sign-in", form=form, max_redirects=0).status == 302


@pytest.fixture
def open_page(browser):
    """Signed-in, blank pages. An error in a console fails the test, unless the test claims it."""
    pages = []

    def open_(site, *, by_link=False, **options):
        # Without a GPU, drawing the bar that shows a page waiting would keep a core busy.
        page = browser.new_context(base_url=site.url, reduced_motion="reduce", **options).new_page()
        page.set_default_timeout(WAIT_MILLISECONDS)
        page.errors, page.answer = [], None
        page.on(
            "console", lambda message: message.type == "error" and page.errors.append(message.text)
        )
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("dialog", lambda dialog: dialog.accept(page.answer))
        if by_link:
            page.goto(site.link)
        else:
            sign_in(page.request)
        pages.append(page)
        return page

    yield open_
    for page in pages:
        page.context.close()
    assert [error for page in pages for error in page.errors] == []


@pytest.fixture
def page(open_page, site):
    return open_page(site)
