"""Playing videos and turning pages in the viewer."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import filming, needs
from tests.support.clicking import leading_on, press
from tests.support.deployment import Deployment
from tests.support.drawing import encoded, write_files
from tests.support.filming import held, page_with, photo
from tests.support.looking import entries

OUTLINE, CLOCK, PICTURE = ".zoomed .shared g polygon", "[data-clock]", ".zoomed > img"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sequences")
    shots = [frame for n in (100, 300, 400, 300) for frame in held(photo(n), 4, rate=5)]
    wide = page_with(photo(310)).crop((0, 400, 850, 800))
    files = {
        "clip.webm": filming.video(shots, "webm", "libvpx", rate=5),
        "old.avi": filming.video(held(photo(600), 2) + held(photo(700), 2), "avi", "mpeg4"),
        "scans.pdf": filming.paged([page_with(photo(200)), wide]),
        "text.pdf": (needs.data_set("pdf") / "pdflatex-4-pages.pdf").read_bytes(),
    }
    with Deployment(folder) as site:
        site.engine.import_path(write_files(folder / "files", files), "c", ["keypoints"])
        site.engine.collections.publish("c", True)
        site.serve()
        yield site


def search_for(site, number):
    files = {"image": ("query.png", encoded(photo(number)))}
    return site.api.post("/searches", files=files).json()["url"]


def example_of(site, page):
    return site.engine.searches.get(page.url.split("/")[-1].split("?")[0]).query.examples[0]


def test_a_video_plays_from_its_match_and_a_paused_frame_is_searched_by(site, page):
    page.goto(search_for(site, 300))
    expect(page.locator(".card .hits a")).to_have_count(1)
    page.locator(".card .frame").click()
    page.get_by_role("button", name="0:04").click()
    video = page.locator("video")
    expect(video).to_be_visible()
    expect(page.locator(OUTLINE)).to_have_count(1)

    page.keyboard.press("Space")
    page.wait_for_function("() => document.querySelector('video').currentTime > 4.3")
    page.keyboard.press("Space")
    expect(page.locator(OUTLINE)).to_have_count(0)
    paused_at = video.evaluate("video => video.currentTime")
    with leading_on(page):
        page.mouse.move(300, 200)
        page.mouse.down()
        page.mouse.move(600, 450)
        page.mouse.up()
    example = example_of(site, page)
    assert example.position.time == pytest.approx(paused_at, abs=0.1)
    assert example.selection.crop


def test_a_file_that_the_browser_cannot_play_is_stepped_through(site, page):
    page.goto("/collections/c?q=old")
    page.locator(".card .frame").click()
    expect(page.get_by_text("can’t play the file")).to_be_visible()
    page.get_by_role("button", name="Play").click()
    expect(page.locator(CLOCK)).to_have_text("0:02 / 0:04")
    press(page, "More like this", page.locator("#viewer"))
    assert example_of(site, page).position.time == pytest.approx(2, abs=0.5)


def test_the_browser_is_not_blamed_for_a_file_that_is_away(site, page):
    page.goto("/collections/c?q=clip")
    path = Path(entries(site.engine)["clip.webm"].full_path)
    away = path.rename(path.with_name(".away"))
    try:
        page.locator(".card .frame").click()
        expect(page.get_by_text("The file is offline")).to_be_visible()
    finally:
        away.rename(path)
    page.errors[:] = [each for each in page.errors if "404" not in each]


def test_a_mark_in_the_viewer_stands_for_the_page_on_view(site, page):
    def expect_first_page():
        card = page.locator("#tray .card")
        expect(card.locator(".position")).to_have_text("page 1")
        expect(page.locator("#tray .latest img")).to_have_attribute("src", re.compile("page=1"))

    page.goto(search_for(site, 310))
    page.locator(".card .frame").click()
    page.keyboard.press("PageUp")
    with page.expect_response("**/marks"):
        page.locator("#viewer").get_by_role("button", name="Relevant", exact=True).click()
    page.keyboard.press("Escape")
    expect_first_page()
    press(page, "Refine")
    page.reload()
    expect_first_page()


def test_a_visitor_steps_through_frames_and_never_asks_for_the_file(site, page):
    page.context.clear_cookies()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/collections/c?q=clip")
    page.locator(".card .frame").click()
    with page.expect_response(lambda each: "/preview" in each.url and "time=4" in each.url):
        page.get_by_role("button", name="Next frame").click()
    assert not [url for url in asked if "original" in url]


def test_the_outline_lies_on_its_own_page_even_if_that_has_another_shape(site, page):
    page.goto(search_for(site, 310))
    expect(page.locator(".card .position")).to_have_text("page 2")
    page.locator(".card .frame").click()
    expect(page.locator(PICTURE)).to_have_js_property("naturalWidth", 1600)
    stage, outline = (page.locator(each).bounding_box() for each in (".stage", OUTLINE))
    expected = [length * stage["width"] / 850 for length in filming.SIZE]
    assert [outline["width"], outline["height"]] == pytest.approx(expected, rel=0.08)
    page.keyboard.press("PageUp")
    expect(page.locator(CLOCK)).to_have_text("Page 1 of 2")
    expect(page.locator(OUTLINE)).to_have_count(0)

    page.goto("/collections/c?q=hello+3")
    page.locator(".card .frame").click()
    expect(page.locator(CLOCK)).to_have_text("Page 3 of 4")
