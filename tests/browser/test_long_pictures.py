import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.drawing import encoded, photo, write_files
from tests.support.marks import thorough

PANELS, SOUGHT = 12, 8


@pytest.mark.parametrize("axis", [0, thorough(1)])
def test_the_card_shows_the_matching_tile_and_the_viewer_opens_there(site, page, tmp_path, axis):
    panels = [photo(100 * axis + n, (300, 300)) for n in range(PANELS)]
    strip = encoded(Image.fromarray(np.concatenate(panels, axis)), "JPEG", quality=92)
    name = f"Long {axis}"
    site.engine.import_path(write_files(tmp_path, {"strip.jpg": strip}), name, ["keypoints"])
    files = {"image": ("part.png", encoded(panels[SOUGHT]))}
    found = site.api.post(f"/collections/{name}/searches", files=files).json()
    assert found["results"][0]["region"][1 - axis] == pytest.approx(SOUGHT / PANELS, abs=0.01)

    page.goto(found["url"])
    frame = page.locator(".card .frame")
    expect(frame.locator("img")).to_have_js_property(("naturalWidth", "naturalHeight")[axis], 224)
    card, outline = frame.bounding_box(), frame.locator("polygon").bounding_box()
    assert outline["width"] * outline["height"] > 0.4 * card["width"] * card["height"]

    frame.click()
    stage, whole = (page.locator(each).bounding_box() for each in (".stage", ".zoomed > img"))
    start, length = (("y", "height"), ("x", "width"))[axis]
    middle = stage[start] + stage[length] / 2
    assert (middle - whole[start]) / whole[length] * PANELS == pytest.approx(SOUGHT + 0.5, abs=0.1)
    page.mouse.move(300, 300)
    page.mouse.wheel(*((0, 200), (200, 0))[axis])
    edge = f"document.querySelector('.zoomed').getBoundingClientRect().{start}"
    page.wait_for_function(f"() => {edge} < {whole[start] - 150}")


def test_an_unconfirmed_tile_is_outlined_and_a_phone_shows_the_badge(site, open_page, tmp_path):
    panels = [photo(n, (300, 300)) for n in range(4)]
    strip = encoded(Image.fromarray(np.concatenate(panels)), "JPEG")
    site.engine.import_path(write_files(tmp_path, {"strip.jpg": strip}), "Alike", ["neural"])
    files = {"image": ("part.png", encoded(panels[3]))}
    found = site.api.post("/collections/Alike/searches", files=files).json()
    page = open_page(site, viewport={"width": 375, "height": 700}, has_touch=True, is_mobile=True)
    page.goto(found["url"])
    badge, circle = (page.locator(each).bounding_box() for each in (".badges span", ".pick"))
    assert any(badge[a] >= circle[a] + circle[b] for a, b in (("x", "width"), ("y", "height")))

    page.locator(".card .frame").press("Enter")
    expect(page.locator(".zoomed polygon.tile")).to_be_in_viewport()
    bar, seen, matched = (
        page.locator(f".scroll-map {each}").bounding_box() for each in ("", ".seen", ".matched")
    )
    assert (matched["y"] - bar["y"]) / bar["height"] == pytest.approx(
        found["results"][0]["region"][1], abs=0.01
    )
    assert bar["y"] + bar["height"] / 2 < seen["y"] < matched["y"] + matched["height"]
