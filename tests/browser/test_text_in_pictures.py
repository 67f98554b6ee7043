"""Seeing and copying the text in a picture."""

import pytest
from playwright.sync_api import expect

from tests.support import filming
from tests.support.clicking import press
from tests.support.deployment import Deployment
from tests.support.drawing import encoded, write_files
from tests.support.writing import inked_box, written

TICKET = "Lisbon <b>by</b> air\nFlight LH4417"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    slides = [written(text, filming.SIZE) for text in ("Welcome aboard", "\n\nNext stop Porto")]
    files = {
        "ticket.png": encoded(written(TICKET)),
        "talk.webm": filming.video(
            [f for s in slides for f in filming.held(s, 3)], "webm", "libvpx"
        ),
    }
    with Deployment(folder) as site:
        site.engine.import_path(write_files(folder / "files", files), "c", ["global", "ocr"])
        site.engine.collections.publish("c")
        site.serve()
        yield site


def test_a_match_is_highlighted_and_the_text_is_copied(site, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/collections/c?q=lisbon")
    page.locator(".card .frame").click()
    expect(page.locator("#viewer mark")).to_have_text("Lisbon")
    stage, mark = (
        page.locator(e).bounding_box() for e in (".stage", "#viewer .highlights polygon")
    )
    left, _, right, _ = inked_box(written("Lisbon"))
    sides = [(mark["x"] + each - stage["x"]) / stage["width"] for each in (0, mark["width"])]
    assert sides == pytest.approx([left, right], abs=0.03)
    press(page, "Open its page")
    expect(page.locator("main .highlights polygon")).to_have_count(1)
    page.get_by_role("button", name="Copy text").click()
    expect(page.locator("#toast")).to_have_text("Text copied.")
    assert page.evaluate("navigator.clipboard.readText()") == TICKET


def test_once_allowed_a_visitor_finds_the_frame_with_the_words(site, page):
    page.goto("/admin/collections/c")
    press(page, "Show to visitors")
    page.context.clear_cookies()
    page.goto("/collections/c?q=porto")
    page.locator(".card .frame").click()
    expect(page.locator("[data-clock]")).to_have_text("0:03 / 0:06")
    expect(page.locator("#viewer .highlights polygon")).to_have_count(1)
    page.get_by_role("button", name="Previous frame").click()
    expect(page.locator("#viewer [data-passage] p")).to_have_text("Welcome aboard")
    expect(page.locator("#viewer .highlights polygon")).to_have_count(0)
