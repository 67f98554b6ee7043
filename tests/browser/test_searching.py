import csv
import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support import drawn_collection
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

SAMPLES = dict(drawn_collection.generate())


def question(site, page):
    return site.engine.searches.get(page.url.split("/")[-1].partition("?")[0]).query


@pytest.mark.parametrize("how", ["drop", "paste"])
def test_pictures_can_be_dropped_or_pasted_several_at_once(page, how):
    files = [list(SAMPLES[f"colour/sea/sea-{number}.jpg"]) for number in (1, 2)]
    script = """([how, files]) => {
        const data = new DataTransfer();
        for (const bytes of files) data.items.add(new File([new Uint8Array(bytes)], "q.jpg"));
        const Kind = how === "drop" ? DragEvent : ClipboardEvent;
        document.dispatchEvent(new Kind(how, {dataTransfer: data, clipboardData: data}));
    }"""
    page.goto("/")
    with leading_on(page):
        page.evaluate(script, [how, files])
    assert set(names(page)[:2]) == {"sea-1.jpg", "sea-2.jpg"}
    press(page, "Leave this example out")
    assert names(page)[0] == "sea-2.jpg"


def test_a_file_that_is_no_picture_is_named(page):
    files = {"good.jpg": SAMPLES["colour/sea/sea-1.jpg"], "bad.jpg": b"text"}
    page.goto("/")
    page.get_by_label("Choose a picture").set_input_files(
        [{"name": name, "mimeType": "image/jpeg", "buffer": data} for name, data in files.items()]
    )
    expect(page.get_by_role("alert")).to_contain_text("bad.jpg: Not a picture")
    assert "400" in page.errors.pop()


@pytest.mark.parametrize(("width", "height", "least"), [(1280, 800, 18), (360, 640, 6)])
def test_the_first_screen_is_full_of_results_with_any_method(open_page, site, width, height, least):
    page = open_page(site, viewport={"width": width, "height": height})
    search_like(page, "texture/dots")
    for method in ("global", "legendre", "contour", "roi"):
        switch_method(page, method)
        limit = page.locator("#tray").bounding_box()["y"]
        bottoms = page.locator(RESULTS).evaluate_all(
            "all => all.map(each => each.getBoundingClientRect().bottom)"
        )
        assert sum(each <= limit for each in bottoms) >= least, method


def test_scrolling_loads_more_and_the_place_and_the_view_are_kept(site, page):
    groups = site.engine.duplicates.groups("Samples")
    total = len(SAMPLES) - sum(len(group.pictures) - 1 for group in groups)
    search_like(page)
    page.get_by_role("slider", name="Size").fill("3")
    page.get_by_role("switch", name="Details").check()
    page.locator(RESULTS).nth(59).scroll_into_view_if_needed()
    expect(page.locator(RESULTS)).to_have_count(total)
    (card := page.locator(RESULTS).nth(80)).scroll_into_view_if_needed()
    place = card.bounding_box()
    for leave in (page.reload, lambda: (page.goto("/albums"), page.go_back())):
        leave()
        page.wait_for_function("() => scrollY > 0")
        assert card.bounding_box() == place
    expect(card.locator(".distance")).to_be_visible()
    assert len(set(names(page))) == total


def test_refining_is_in_place_and_survives_reload_back_and_undo(page):
    search_like(page)
    first = names(page)
    page.evaluate("window.isSamePage = true")
    mark(page, 14)
    mark(page, 13, "Irrelevant")
    press(page, "Refine")
    assert page.evaluate("window.isSamePage")
    second = names(page)
    assert not {first[13], first[14]} & set(second)
    page.reload()
    assert names(page)[:60] == second[:60]
    page.go_back()
    expect(page.locator(".sections [data-mark=relevant]")).to_contain_text(first[14])
    page.go_forward()
    expect(page.get_by_role("heading", name="Round 1")).to_be_visible()
    press(page, "Undo")
    assert names(page)[:60] == first[:60]
    press(page, "Refine")

    page.locator("#marks summary").click()
    page.locator(".drawer [aria-pressed=true]").first.dblclick()
    expect_marks(page, "0 relevant, 1 irrelevant")
    page.locator(".drawer .frame").last.click()
    expect(page.locator("#viewer")).to_contain_text(first[13])
    page.keyboard.press("Escape")
    press(page, "Start over")
    expect(page.get_by_role("button", name="Refine")).to_be_disabled()


def test_a_mark_made_offline_waits_and_is_sent_again(page):
    search_like(page)
    page.route("**/marks", lambda route: route.abort())
    mark(page, 3)
    expect(page.get_by_role("alert")).to_contain_text(
        "isn't saved yet. The server can't be reached"
    )
    page.reload()
    expect_marks(page, "1 relevant, 0 irrelevant (1 not saved yet)")
    expect(page.locator(".sections .unsaved")).to_have_count(1)
    page.unroute("**/marks")
    expect_marks(page, "1 relevant, 0 irrelevant")
    page.errors.clear()


def test_refining_by_keyboard_alone_and_downloading(page):
    search_like(page)
    first = names(page)
    for key in "jyykynnkx":
        page.keyboard.press(key)
    with leading_on(page):
        page.keyboard.press("r")
    with page.expect_download() as download:
        control(page, "Download zip").press("Enter")
    assert zipfile.ZipFile(download.value.path()).namelist() == first[:2]
    with page.expect_download() as download:
        control(page, "Download CSV").press("Enter")
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [row["mark"] for row in rows[:4]] == ["relevant", "relevant", "irrelevant", ""]
    assert rows[3]["path"].endswith(names(page)[0])


def test_the_viewer(open_page, site):
    page = open_page(site, permissions=["clipboard-read", "clipboard-write"])
    search_like(page)
    second, viewer = names(page)[1], page.locator("#viewer")
    page.locator(".frame").first.click()
    expect(viewer.get_by_alt_text("Example 1")).to_be_visible()
    page.mouse.move(600, 300)
    page.mouse.down()
    page.mouse.move(300, 320, steps=3)
    page.mouse.up()
    expect(viewer.locator("[data-facts]")).to_contain_text(second)
    with page.expect_response("**/*size=zoom"):
        page.keyboard.press("+")
    viewer.get_by_role("button", name="Copy path").click()
    expect(page.get_by_role("alert")).to_have_text("Path copied.")
    path = page.evaluate("navigator.clipboard.readText()")
    original = viewer.get_by_text("Open original").get_attribute("href")
    assert page.request.get(original).body() == SAMPLES[path]
    viewer.get_by_role("button", name="Relevant", exact=True).click()
    expect(page.locator(".sections [data-mark=relevant]")).to_contain_text(second)
    press(page, "Add to query")
    assert len(question(site, page).examples) == 2


@pytest.mark.parametrize("touch", [False, True], ids=["mouse", "touch"])
def test_dragging_a_crop_and_an_ignored_box(open_page, site, touch):
    phone = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
    page = open_page(site, **(phone if touch else {}))
    search_like(page)
    page.get_by_label("Crop or ignore").click()
    page.wait_for_function("() => document.querySelector('#editor img').style.length")
    area, device = page.locator("#editor .boxed").bounding_box(), page.context.new_cdp_session(page)

    def drag(*fractions):
        start, end = (
            {"x": area["x"] + at * area["width"], "y": area["y"] + at * area["height"]}
            for at in fractions
        )
        if touch:
            for kind, points in (("Start", [start]), ("Move", [end]), ("End", [])):
                device.send(
                    "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
                )
        else:
            page.mouse.move(**start)
            page.mouse.down()
            page.mouse.move(**end)
            page.mouse.up()

    drag(1.02, 0.1)
    page.get_by_label("Ignore this part").check()
    drag(0.2, 0.4)
    press(page, "Search", page.locator("#editor"))
    selection = question(site, page).examples[0].selection
    assert list(vars(selection.crop).values()) == pytest.approx([0.1, 0.1, 1, 1], abs=0.01)
    assert list(vars(*selection.ignore).values()) == pytest.approx([0.2, 0.2, 0.4, 0.4], abs=0.01)


def test_boxes_can_be_typed(page, site):
    search_like(page)
    page.get_by_label("Crop or ignore").press("Enter")
    page.get_by_text("Add a box").press("Enter")
    page.keyboard.press("Control+a")
    page.keyboard.type("33.3")
    with leading_on(page):
        page.keyboard.press("Enter")
    assert str(question(site, page).examples[0].selection.crop) == "0.333,0.25,0.75,0.75"


def test_shape_search_has_tiers_and_its_controls_show_what_the_results_use(page):
    search_like(page, method="legendre")
    expect(page.locator(".sections h2")).to_have_text(["Most similar", "Others"])
    with page.expect_response("**/seen.png?threshold=129*"):
        revealed(page.get_by_label("Threshold")).press("ArrowRight")
    page.get_by_label("Margin").press("Home")
    press(page, "Search again")
    assert [name.partition("-")[0] for name in names(page)] == ["stars"]
    page.get_by_label("Threshold").press("End")
    control(page, "Search again").click()
    expect(page.get_by_role("alert")).to_contain_text("No shape found")
    assert "400" in page.errors.pop()
    expect(page.locator("output")).to_have_text(["129", "0"])

    page.keyboard.press("Escape")
    press(page, "Compare methods")
    press(page, "Search with Shape")
    expect(page.locator("output")).to_have_text(["129", "0"])
    mark(page, 0)
    press(page, "Refine")
    expect(page.locator("output")).to_have_text(["129", "everything"])


@pytest.mark.parametrize(
    ("method", "parts"),
    [
        ("roi", ["Whole-picture colour", "Edge map", "Object mask", "Which block matched which"]),
        (
            "legendre",
            ["Silhouettes", "Posed and overlaid", "Rebuilt from the moments", "The 22 features"],
        ),
    ],
)
def test_why_this_match(page, method, parts):
    search_like(page, method=method)
    card = page.locator(".card").nth(2)
    card.hover()
    card.get_by_label("Why this match?").click()
    for part in [f"Distance {card.locator('.distance').text_content()}", *parts]:
        expect(page.locator("#why")).to_contain_text(part)


def test_comparing_methods_and_keeping_a_search(page):
    search_like(page, "colour/sea")
    press(page, "Compare methods")
    expect(page.locator(".method-row")).to_have_count(6)
    press(page, "Search with Colour and texture")
    press(page, "Keep")
    page.goto("/")
    press(page, "sea-1.jpg")
    expect(page.locator("#query").get_by_label("Method")).to_have_value("global")


def test_results_follow_the_pen(page):
    def draw(corners):
        box = page.locator("#sketch canvas").bounding_box()
        first, *rest = [
            (box["x"] + x * box["width"], box["y"] + y * box["width"]) for x, y in corners
        ]
        page.mouse.move(*first)
        page.mouse.down()
        for corner in rest:
            page.mouse.move(*corner, steps=4)
        page.mouse.up()

    page.goto("/")
    nearest = page.get_by_label("Nearest shapes").locator("img")
    page.get_by_role("button", name="Draw").click()
    draw([(0.5, 0.15), (0.88, 0.8), (0.12, 0.8), (0.47, 0.2)])
    expect(nearest.first).to_have_attribute("alt", re.compile("triangles"))
    page.get_by_role("button", name="Clear").click()
    expect(nearest).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    press(page, "See all results")
    assert all("triangles" in name for name in names(page)[:8])
    expect(page.get_by_label("Re-rank")).to_be_checked()
    switch_method(page, "legendre")
    expect(page.get_by_role("heading", name="Most similar")).to_have_count(0)
    expect(page.get_by_label("Re-rank")).not_to_be_checked()
    press(page, "Search with Outline")
    assert "triangles" in names(page)[0]


def test_back_closes_the_viewer_and_then_leaves_the_round(page):
    search_like(page)
    mark(page, 0)
    press(page, "Refine")
    for close in (page.go_back, lambda: page.keyboard.press("Escape")):
        page.locator(".sections .frame").first.click()
        expect(page.locator("#viewer")).to_be_visible()
        close()
        page.wait_for_function("() => !history.state && !document.querySelector('#viewer').open")
        expect(page.locator("h1")).to_have_text("Round 1")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Results")
