"""A slip, or work that waits, leaves the user on a page that they can go on with."""

import pytest
from playwright.sync_api import expect

from tests.support.clicking import leading_on, press
from tests.support.deployment import PASSWORD, Deployment
from tests.support.drawing import album, write_files
from tests.support.tagging import ARCHIVE


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("usable")) as site:
        site.engine.import_path(write_files(site.folder / "photos", ARCHIVE), "c", ["roi"])
        site.engine.import_path(album(site.folder / "classes"), "classes", ["roi"])
        site.engine.evaluate("classes", "roi")
        site.serve()
        yield site


def test_a_second_sign_in_tab_leads_on(site, browser):
    def sign_in(tab):
        tab.get_by_label("Admin password").fill(PASSWORD)
        with tab.expect_navigation():
            tab.keyboard.press("Enter")

    with browser.new_context(base_url=site.url) as context:
        first, second, third = tabs = [context.new_page() for _ in range(3)]
        for tab in tabs:
            tab.goto("/evaluations")
        sign_in(first)
        sign_in(second)
        expect(second.locator("h1")).to_have_text("Evaluate")
        context.clear_cookies()
        sign_in(third)
        expect(third.locator("form [role=alert]")).to_contain_text("out of date")
        sign_in(third)
        expect(third.locator("h1")).to_have_text("Evaluate")


@pytest.mark.parametrize("width", [1280, 390])
def test_reversed_dates_are_named_beside_their_form(site, open_page, width):
    page = open_page(site, viewport={"width": width, "height": 800})
    page.goto("/collections/c?taken_from=2009&taken_to=2008&camera=nikon")
    sidebar = page.locator("#sidebar")
    expect(sidebar.get_by_role("alert")).to_contain_text("end, in 2008, before they begin")
    expect(sidebar.get_by_role("alert")).to_be_in_viewport()
    expect(sidebar.get_by_label("Taken to")).to_have_value("2008")
    sidebar.get_by_label("Taken from").fill("2007")
    press(page, "Show these dates")
    expect(sidebar.get_by_role("alert")).to_have_count(0)
    expect(page.locator("#pictures .card")).to_have_count(2)


def test_comparing_no_run_stays_on_the_list(page):
    page.goto("/evaluations")
    press(page, "Set ticked runs side by side")
    expect(page.locator("main [role=alert]")).to_contain_text("Tick from 1 to")
    page.get_by_label("Compare run").check()
    press(page, "Set ticked runs side by side")
    expect(page.locator("main table").first).to_be_visible()


def test_a_selection_outlasts_filters_and_reloading_until_it_is_used(site, page):
    bar = page.locator("#selection")
    page.goto("/collections/classes?folder=a")
    page.locator(".card .pick").first.click()
    press(page, "All folders")
    page.locator(".card .pick").last.click()
    page.reload()
    expect(page.locator(".pick[aria-pressed=true]")).to_have_count(2)
    bar.get_by_role("button", name="Add to album").click()
    page.locator("#albums input").fill("Both")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Both now has 2")
    page.reload()
    expect(bar).to_be_hidden()

    page.locator(".card .pick").first.click()
    page.reload()
    with leading_on(page):
        bar.get_by_role("button", name="Search by these").click()
    expect(bar).to_be_hidden()
    page.go_back()
    expect(page.locator("h1")).to_have_text("classes")
    expect(bar).to_be_hidden()


def test_pages_say_that_work_waits_for_a_worker(tmp_path, redis, open_page):
    with Deployment(tmp_path, redis_url=redis.url) as site:
        site.engine.import_path(album(tmp_path / "photos"), "c", ["roi"])
        site.engine.evaluations.start("c", "roi")
        site.engine.collections.add_method("c", "global")
        site.serve()
        page = open_page(site)
        for address in ("/admin/collections/c", "/collections/c", "/evaluations"):
            page.goto(address)
            expect(page.get_by_text("No worker is running")).to_be_visible()
            expect(page.locator("main")).to_contain_text("waiting")
            expect(page.get_by_text("being indexed").or_(page.locator(".running"))).to_have_count(0)
        site.start("worker")
        expect(page.locator(".state")).to_have_text("done")
        expect(page.get_by_text("No worker is running")).to_have_count(0)
        page.close()
