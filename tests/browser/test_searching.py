import re
import zipfile

import pytest
from playwright.sync_api import expect

from lookalike.importing import samples
from tests.support.clicking import mark, names, press, search_like

SAMPLES = dict(samples.generate())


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
    with page.expect_navigation():
        page.evaluate(script, [how, files])
    assert set(names(page)[:2]) == {"sea-1.jpg", "sea-2.jpg"}
    press(page, "Leave this example out")
    assert names(page)[0] == "sea-2.jpg"


def test_a_file_that_is_no_picture_gets_a_message(page):
    page.get_by_label("Choose a picture").set_input_files(
        {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"text"}
    )
    expect(page.get_by_role("alert")).to_contain_text("Not a picture")
    assert "400" in page.errors.pop()


def test_marks_toggle_in_place_and_survive_reload_back_and_undo(page):
    search_like(page)
    first = names(page)
    page.locator(".card").nth(14).scroll_into_view_if_needed()
    mark(page, 14)
    scrolled = page.evaluate("scrollY")
    with page.expect_response("**/marks"):
        mark(page, 13, "Irrelevant")
    assert page.evaluate("scrollY") == scrolled > 0
    expect(page.get_by_role("status")).to_have_text("1 relevant, 1 irrelevant")
    press(page, "Refine")
    expect(page.get_by_text("The order comes from your 2 marks")).to_be_visible()
    second = names(page)
    page.reload()
    assert names(page) == second
    expect(page.get_by_alt_text(f"Unmark {first[14]}")).to_be_visible()
    page.go_back()
    expect(page.locator("[data-mark=relevant]")).to_contain_text(first[14])
    page.go_forward()
    press(page, "Undo")
    assert names(page) == first
    press(page, "Refine")
    press(page, "Start over")
    expect(page.get_by_role("button", name="Refine")).to_be_disabled()


def test_refining_by_keyboard_alone_and_downloading(page):
    search_like(page)
    first = names(page)
    for key in "jyyn":
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press("r")
    with page.expect_download() as download:
        page.get_by_text("Download zip").press("Enter")
    assert zipfile.ZipFile(download.value.path()).namelist() == first[:2]
    with page.expect_download() as download:
        page.get_by_text("Download CSV").press("Enter")
    assert names(page)[0] in download.value.path().read_text().splitlines()[1]


def test_the_lightbox(open_page, site):
    page = open_page(site, permissions=["clipboard-read", "clipboard-write"])
    search_like(page)
    second, lightbox = names(page)[1], page.locator("#lightbox")
    page.locator(".frame").first.click()
    page.keyboard.press("ArrowRight")
    lightbox.get_by_role("button", name="Copy path").click()
    expect(page.get_by_role("alert")).to_have_text("Path copied.")
    path = page.evaluate("navigator.clipboard.readText()")
    assert path.endswith(second)
    assert (
        page.request.get(lightbox.get_by_text("Open original").get_attribute("href")).body()
        == SAMPLES[path]
    )
    lightbox.get_by_role("button", name="Relevant", exact=True).click()
    expect(page.locator("[data-mark=relevant]")).to_contain_text(second)
    press(page, "Add to query")
    assert len(question(site, page).examples) == 2


@pytest.mark.parametrize("touch", [False, True], ids=["mouse", "touch"])
def test_dragging_a_crop_and_an_ignored_box(open_page, site, touch):
    phone = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
    page = open_page(site, **(phone if touch else {}))
    search_like(page)
    page.get_by_text("Crop or ignore").click()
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

    drag(0.9, 0.1)
    page.get_by_label("Ignore this part").check()
    drag(0.2, 0.4)
    press(page, "Search", page.locator("#editor"))
    selection = question(site, page).examples[0].selection
    assert list(vars(selection.crop).values()) == pytest.approx([0.1, 0.1, 0.9, 0.9], abs=0.01)
    assert list(vars(*selection.ignore).values()) == pytest.approx([0.2, 0.2, 0.4, 0.4], abs=0.01)


def test_boxes_can_be_typed(page, site):
    search_like(page)
    page.get_by_text("Crop or ignore").press("Enter")
    page.get_by_text("Add a box").press("Enter")
    page.keyboard.press("Control+a")
    page.keyboard.type("10")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert str(question(site, page).examples[0].selection.crop) == "0.1,0.25,0.75,0.75"


def test_shape_search_has_tiers_a_live_threshold_and_a_margin(page):
    search_like(page)
    with page.expect_navigation():
        page.get_by_label("Method").select_option("legendre")
    expect(page.locator("#results h2")).to_have_text(["Most similar", "Others"])
    with page.expect_response("**/seen.png?threshold=129*"):
        page.get_by_label("Threshold").press("ArrowRight")
    page.get_by_label("Margin").press("Home")
    press(page, "Search again")
    assert [name.partition("-")[0] for name in names(page)] == ["stars"]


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
    card.get_by_label("Why this match?").click()
    for part in [f"Distance {card.locator('.distance').inner_text()}", *parts]:
        expect(page.locator("#why")).to_contain_text(part)


def test_comparing_methods_and_keeping_a_search(page):
    search_like(page, "colour/sea")
    press(page, "Compare methods")
    expect(page.locator(".method-row")).to_have_count(3)
    press(page, "Search with global")
    press(page, "Keep")
    page.goto("/")
    press(page, "sea-1.jpg")
    expect(page.get_by_label("Method")).to_have_value("global")


def test_evaluating_two_methods_side_by_side(page):
    page.goto("/evaluations")
    page.get_by_label("(legendre)").check()
    press(page, "Run")
    expect(page.locator(".figures th a")).to_have_count(2)
    expect(page.locator(".chart")).to_have_count(2)
    with page.expect_navigation():
        page.locator(".figures th a").first.click()
    with page.expect_download() as download:
        page.get_by_text("LaTeX").click()
    assert r"\begin{tabular}" in download.value.path().read_text()
    worst = page.locator(".card img").first
    path = worst.get_attribute("alt")
    with page.expect_navigation():
        worst.click()
    assert path.endswith(names(page)[0])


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

    nearest = page.get_by_label("Nearest shapes").locator("img")
    page.get_by_role("button", name="Draw").click()
    draw([(0.5, 0.15), (0.88, 0.8), (0.12, 0.8), (0.47, 0.2)])
    expect(nearest.first).to_have_attribute("alt", re.compile("triangles"))
    page.get_by_role("button", name="Clear").click()
    expect(nearest).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    press(page, "See all results")
    assert all("triangles" in name for name in names(page)[:8])
    expect(page.get_by_role("switch", name="Re-rank")).to_be_checked()
    with page.expect_navigation():
        page.get_by_label("Method").select_option("legendre")
    expect(page.get_by_role("heading", name="Most similar")).to_have_count(0)
    expect(page.get_by_role("switch", name="Re-rank")).not_to_be_checked()
    press(page, "Search with Outline")
    assert "triangles" in names(page)[0]
