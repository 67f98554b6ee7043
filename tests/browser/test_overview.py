import json
import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.clicking import control, leading_on, press, search_like

DRAWN = "canvas[aria-busy=false]"


def into_new_album(page, site, name):
    control(page, "Add to album").click()
    page.get_by_label("A new album's name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text(name)
    album = next(each for each in site.engine.albums.all() if each.name == name)
    return {each.id for each in site.engine.albums.pictures(album.id)}


def lasso(page, share):
    """Draw around that share of the map's width, from the left."""
    box = page.locator("#map canvas").bounding_box()
    control(page, "Lasso").click()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down()
    for across, down in ((share, 0), (share, 1), (0, 1)):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
    page.mouse.up()


def test_a_theme_filters_opens_and_fills_an_album(page, site):
    page.goto("/collections/Samples")
    with leading_on(page):
        page.locator("#themes a").first.click()
    largest = site.engine.overview.themes("Samples")[0]
    expect(page.locator(".chip")).to_contain_text(largest.name)
    expect(page.locator("#count")).to_contain_text(f"{largest.size} of")
    press(page, "Open this theme")
    expect(page.locator(".covers li")).to_have_count(largest.parts)
    assert into_new_album(page, site, "Theme") == set(site.engine.overview.picture_ids(largest.id))


def test_the_map_lights_results_and_a_lasso_selects_what_it_encloses(page, site):
    search_like(page)
    press(page, "Show on the map")
    page.wait_for_selector(DRAWN)
    expect(page.locator("#count")).to_contain_text(re.compile(r"^\d\d+ of \d+ pictures lit"))
    assert Axe().run(page).response["violations"] == []
    page.goto("/collections/Samples/map")
    page.wait_for_selector(DRAWN)
    lasso(page, 0.5)
    points = site.engine.overview.map("Samples")
    middle = (int(points["x"].min()) + int(points["x"].max())) / 2
    selected = into_new_album(page, site, "Left")
    assert set(points["id"][points["x"] < middle - 2].tolist()) <= selected
    assert selected <= set(points["id"][points["x"] < middle + 2].tolist())

    page.goto("/collections/Samples/map?label=shape/stars")
    page.wait_for_selector(DRAWN)
    lasso(page, 1)
    stars = site.engine.pictures.browse("Samples", label="shape/stars")
    assert into_new_album(page, site, "Lit") == {each.id for each in stars}


def test_on_a_phone_a_pinch_zooms_and_a_tap_opens_the_picture_that_it_hits(open_page, site):
    page = open_page(site, viewport={"width": 360, "height": 740}, has_touch=True)
    page.goto("/collections/Samples/map")
    page.wait_for_selector(DRAWN)
    for target in page.locator("main :is(a, button):visible").all():
        assert min(target.bounding_box()[side] for side in ("width", "height")) >= 44
    buttons, canvas = (page.locator(f"#map {e}").bounding_box() for e in (".controls", "canvas"))
    assert buttons["y"] + buttons["height"] <= canvas["y"]
    points = site.engine.overview.map("Samples")
    # The map stands upright on a phone. It returns to where the history says.
    place = {"isUpright": True, "x": int(points[7]["y"]) + 0.5, "y": int(points[7]["x"]) + 0.5}
    state = json.dumps(place | {"scale": 20})
    page.add_init_script(f"history.state || history.replaceState({state}, '')")
    page.goto("/collections/Samples/map?q=")
    page.wait_for_selector(DRAWN)
    box, touch = page.locator("#map canvas").bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for kind, apart in (("touchStart", 20), ("touchMove", 50), ("touchMove", 80), ("touchEnd", 0)):
        fingers = [{"x": x + side * apart, "y": y} for side in (-1, 1) if apart]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    with leading_on(page):
        page.touchscreen.tap(x, y)
    assert page.url.endswith(f"/pictures/{points[7]['id']}")
    page.go_back()
    page.wait_for_selector(DRAWN)
    assert round(page.evaluate("history.state.scale")) == 80
    page.locator("#map canvas").press("s")
    expect(page.locator("#selection strong")).to_have_text("1 selected")
