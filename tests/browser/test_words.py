"""Typed words, from the offer of a method to a refined search. The tests run the jobs."""

import threading
from types import SimpleNamespace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from werkzeug.serving import make_server

from tests.support.clicking import leading_on, mark, names, press
from tests.support.colour_words import in_place_of_text, plain
from tests.support.deployment import PASSWORD
from tests.support.drawing import write_files
from webapp.app import create_app


@pytest.fixture
def site(make_engine, monkeypatch, tmp_path):
    method, engine = in_place_of_text(monkeypatch), make_engine(admin_password=PASSWORD)
    for name, files in {
        "c": {"brick.png": plain(200, 20, 20), "red sea.png": plain(0, 0, 250)},
        "d": {"rose.png": plain(250, 0, 0)},
    }.items():
        engine.import_path(write_files(tmp_path / name, files), name, ["roi"])
    server = make_server("127.0.0.1", 0, create_app(engine), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield SimpleNamespace(url=f"http://127.0.0.1:{server.port}", engine=engine, method=method)
    method.loaded.set()
    server.shutdown()


def index_only(engine, name):
    others = [engine.jobs.cancel(job.id) for job in engine.jobs.running() if job.collection != name]
    engine.runner.drain()
    for job in others:
        engine.jobs.retry(job.id)


def test_descriptions_are_turned_on_from_the_answers_and_arrive_calmly(site, open_page):
    page = open_page(site, viewport={"width": 390, "height": 800})
    matches, progress = page.locator("#showing [data-matches] .card"), page.locator("#indexing")
    page.goto("/")
    page.get_by_label("Words to search for").fill("red")
    with leading_on(page):
        page.keyboard.press("Enter")
    assert names(page) == ["red sea.png"]

    site.method.is_online = False
    press(page, "Turn on descriptions")
    expect(progress.locator(".job-line")).to_have_count(2)
    site.engine.runner.drain()
    expect(progress.get_by_text("The hub can't be reached.")).to_have_count(2)
    site.method.is_online = True
    press(page, "Retry")
    press(page, "Retry")
    page.mouse.move(0, 0)
    site.method.loaded.clear()
    index_only(site.engine, "c")
    page.reload()
    assert names(page) == ["red sea.png"]  # It is there while the model loads.
    site.method.loaded.set()
    expect(matches).to_have_count(1)
    assert names(page) == ["red sea.png", "brick.png", "red sea.png"]

    # A better match arrives while the viewer is open.
    matches.locator(".frame").click()
    place = matches.bounding_box()
    site.engine.runner.drain()
    expect(progress).to_be_hidden()
    expect(page.locator("#newer")).to_be_visible()
    expect(page.locator("#viewer")).to_be_visible()
    assert matches.bounding_box() == place
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Show the latest results").click()
    assert names(page) == ["red sea.png", "rose.png", "brick.png", "red sea.png"]
    assert Axe().run(page).response["violations"] == []

    press(page, "See all and refine")
    mark(page, 0)
    press(page, "Refine")
    assert names(page)[0] == "brick.png"


def test_a_new_match_joins_the_end_if_the_user_only_watches(site, open_page):
    for name in "cd":
        site.engine.collections.add_method(name, "text")
    index_only(site.engine, "c")
    (page := open_page(site)).goto("/find?q=red+things")
    expect(page.locator("#showing .card")).to_have_count(2)
    site.engine.runner.drain()
    expect(page.locator("#showing .card")).to_have_count(3)
    assert names(page) == ["brick.png", "rose.png", "red sea.png"]
    page.get_by_role("button", name="Show the latest results").click()
    assert names(page) == ["rose.png", "brick.png", "red sea.png"]
    press(page, "More like this", page.locator("#showing .card").first)
    assert names(page)[0] == "rose.png"
