import pytest
from playwright.sync_api import expect

from tests.support.clicking import RESULTS, leading_on, names, press
from tests.support.looking import entries
from tests.support.objects import FOOD, METHODS, STREET, TOWER, clock_in, clocks, is_on, middle

PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
ELSEWHERE = [0.1, 0.5, 0.4, 0.8]
_ON_SCREEN = """([x, y]) => {
  const image = document.querySelector(".zoomed > img"), box = image.getBoundingClientRect();
  const [width, height] = [image.naturalWidth, image.naturalHeight];
  const scale = Math.min(box.width / width, box.height / height);
  return {
    x: box.x + box.width / 2 + (x - 0.5) * scale * width,
    y: box.y + box.height / 2 + (y - 0.5) * scale * height,
  };
}"""


@pytest.fixture(scope="module")
def pictures(site):
    site.engine.import_path(clocks(site.folder / "clocks"), "c", METHODS)
    return entries(site.engine)


def view(page, name, within=RESULTS):
    page.locator(f'{within}:has(img[alt="{name}"]) .frame').press("Enter")
    page.wait_for_function("() => document.querySelector('.zoomed > img').naturalWidth")


def at(page, *point):
    return page.evaluate(_ON_SCREEN, point)


def drag(page, box, *, touch=False):
    start, end = at(page, *box[:2]), at(page, *box[2:])
    if touch:
        session = page.context.new_cdp_session(page)
        for kind, points in [("Start", [start]), ("Move", [end]), ("End", [])]:
            session.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
            )
    else:
        page.mouse.move(**start)
        page.mouse.down()
        page.mouse.move(**end, steps=3)
        page.mouse.up()


def sides(text):
    return [float(side) for side in str(text).split(",")]


def crop_of(site, page):
    search = site.engine.searches.get(page.url.partition("?")[0].rpartition("/")[2])
    return sides(search.query.examples[0].selection.crop)


@pytest.mark.parametrize("touch", [False, True], ids=["mouse", "touch"])
def test_a_tap_or_a_box_asks(open_page, site, pictures, touch):
    page = open_page(site, **(PHONE if touch else {}))
    page.goto("/collections/c")
    view(page, FOOD)
    drag(page, [0.8, 0.5, 0.2, 0.52], touch=touch)
    expect(page.locator("#viewer [data-facts]")).to_contain_text(STREET)
    with leading_on(page):
        tap = page.touchscreen.tap if touch else page.mouse.click
        tap(**at(page, *middle(clock_in(STREET))))
    assert is_on(crop_of(site, page), clock_in(STREET))
    assert names(page)[-1] == FOOD
    expect(page.locator(f"{RESULTS} polygon")).to_have_count(4)

    view(page, TOWER)
    if touch:
        page.get_by_role("button", name="Search by a part").tap()
    with leading_on(page):
        drag(page, ELSEWHERE, touch=touch)
    assert crop_of(site, page) == pytest.approx(ELSEWHERE, abs=0.01)


def test_zooming_and_panning_ask_nothing_and_shift_draws(page, site, pictures):
    page.goto("/collections/c")
    view(page, TOWER)
    asked = []
    page.on("request", lambda request: "/api/" in request.url and asked.append(request.url))
    with page.expect_response("**/*size=zoom"):
        page.mouse.dblclick(**at(page, 0.5, 0.5))
    page.wait_for_timeout(400)  # Longer than a tap waits for a second one.
    before = at(page, 0.5, 0.5)
    drag(page, [0.5, 0.5, 0.55, 0.55])
    page.wait_for_function(f"() => ({_ON_SCREEN})([0.5, 0.5]).x > {before['x'] + 100}")
    assert asked == []
    page.keyboard.down("Shift")
    with leading_on(page):
        drag(page, box := [0.4, 0.4, 0.5, 0.5])
    assert crop_of(site, page) == pytest.approx(box, abs=0.01)


def test_seeing_only_the_parts_and_moving_one(page, site, pictures):
    fields = {"picture_id": pictures[STREET].id, "crop": ",".join(map(str, clock_in(STREET)))}
    found = site.api.post("/collections/c/searches", data=fields).json()
    tower = pictures[TOWER].id

    def region():
        return sides(site.engine.searches.regions(found["id"], [tower])[tower])

    page.goto(found["url"])
    page.get_by_role("switch", name="Parts only").check()
    page.reload()
    part = page.locator(f'{RESULTS}[data-id="{tower}"] .part')
    assert is_on(sides(part.get_attribute("src").partition("crop=")[2]), clock_in(TOWER))
    view(page, TOWER)
    page.wait_for_function(
        "() => document.querySelector('#viewer g').getBoundingClientRect().height > 400"
    )
    expect(page.locator("#viewer g polygon")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Move the outline").click()
    expect(page.locator(".zoomed")).to_have_css("transform", "matrix(1, 0, 0, 1, 0, 0)")
    page.keyboard.press("Escape")
    page.keyboard.press("p")
    expect(part).to_have_count(0)

    page.get_by_role("button", name="Move the outline").click()
    drag(page, ELSEWHERE)
    page.locator("#viewer").get_by_role("button", name="Relevant", exact=True).click()
    with leading_on(page):
        page.keyboard.press("r")
    assert region() == pytest.approx(ELSEWHERE, abs=0.01)

    page.locator("#marks summary").click()
    view(page, TOWER, ".drawer .card")
    page.get_by_role("button", name="Move the outline").click()
    page.keyboard.press("ArrowRight")
    with page.expect_response("**/regions"):
        page.keyboard.press("Enter")
    assert region()[0] == pytest.approx(ELSEWHERE[0] + 0.02, abs=0.005)
    (reset := page.get_by_role("button", name="Reset the outline")).click()
    expect(reset).to_be_hidden()
    assert is_on(sides(page.locator(".drawer .card").get_attribute("data-region")), clock_in(TOWER))
    page.keyboard.press("Escape")
    press(page, "Start over")
    view(page, TOWER)
    page.keyboard.press("w")
    expect(page.locator("#why")).to_contain_text("How well each part fits")
