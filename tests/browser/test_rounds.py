"""Marks, rounds and kept searches, while requests are slow or fail."""

import io

import pytest
from playwright.sync_api import expect

from lookalike.engine import Target
from tests.support.clicking import (
    RESULTS,
    control,
    expect_marks,
    leading_on,
    mark,
    names,
    press,
    revealed,
    search_like,
    switch_method,
)
from tests.support.drawing import jpeg
from tests.support.marks import thorough


def refine_twice(page):
    search_like(page)
    for _ in range(2):
        mark(page, 0)
        press(page, "Refine")


def test_undo_after_a_change_of_method_goes_back_one_round_with_every_mark(page):
    refine_twice(page)
    switch_method(page, "global")
    mark(page, 0, "Irrelevant")
    press(page, "Undo")
    expect(page.locator("h1")).to_have_text("Round 1")
    expect_marks(page, "2 relevant, 1 irrelevant")


@pytest.mark.parametrize("step", ["Refine", thorough("Undo"), thorough("method")])
def test_a_mark_that_is_clicked_while_results_load_reaches_them(page, step):
    refine_twice(page)
    held = []

    def hold(route):
        held.append(route)

    page.route("**/searches/*?round=*", hold, times=1)
    with leading_on(page):
        with page.expect_request("**/searches/*?round=*"):
            if step == "method":
                page.locator("#query").get_by_label("Method").select_option("legendre")
            else:
                control(page, step).click()
        with page.expect_response("**/marks"):
            mark(page, 30, "Irrelevant")
        with page.expect_response("**/marks"):
            held[0].continue_()
    expect_marks(page, "2 relevant, 1 irrelevant")
    page.reload()
    expect_marks(page, "2 relevant, 1 irrelevant")


@pytest.mark.parametrize(
    ("failing", "is_scope_open"),
    [
        ("**/revisions", True),
        ("**/searches/*?round=*", False),
        ("**/marks", False),
        thorough("**/revisions", False),
        thorough("**/searches/*?round=*", True),
        thorough("**/marks", True),
    ],
)
def test_after_a_failed_change_the_box_names_the_method_in_use(page, failing, is_scope_open):
    search_like(page)
    page.route(failing, lambda route: route.abort())
    mark(page, 0)
    folder, box = page.locator("#query [name=folder]"), page.locator("#query [name=method]")
    if is_scope_open:
        revealed(folder).fill("shape")
    box.select_option("global")
    expect(box).to_have_value("roi")
    expect(folder).to_have_value("shape" if is_scope_open else "")
    page.errors[:] = [each for each in page.errors if "ERR_FAILED" not in each]


def test_back_shows_the_earlier_round_after_skipping_to_the_content(page):
    search_like(page)
    first = names(page)[:20]
    page.get_by_role("link", name="Skip to content").press("Enter")
    mark(page, 0)
    press(page, "Refine")
    with leading_on(page):
        page.go_back()
    expect(page.locator("h1")).to_have_text("Results")
    assert names(page)[:20] == first


def test_a_named_search_tells_of_new_pictures_and_takes_them_in(page, site):
    def add(*seeds):
        files = [(f"new/{seed}.jpg", io.BytesIO(jpeg(seed))) for seed in seeds]
        site.engine.imports.from_files(files, Target("Samples"))
        site.settle()

    page.goto("/pictures/1")
    press(page, "More like this")
    mark(page, 1)
    page.answer, address = "Dunes at dusk", page.url.partition("&")[0]
    press(page, "Keep under a name")
    expect(page.locator("h1")).to_have_text("Dunes at dusk")
    add(1, 2)
    page.reload()
    expect(page.locator(".notice.row")).to_contain_text("2 pictures have arrived or changed")
    press(page, "Update the results")
    expect(page.locator(".notice.row")).to_have_count(0)
    add(3)
    page.goto("/")
    expect(page.get_by_role("link", name="Dunes at dusk")).to_be_visible()
    press(page, "Update with 1 new picture")
    expect_marks(page, "1 relevant, 0 irrelevant")
    assert (page.url.partition("&")[0], page.locator(".notice.row").count()) == (address, 0)
    expect(page.locator(RESULTS).first).to_be_visible()
