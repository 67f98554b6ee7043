"""On a phone, whatever can be pressed is large enough for a finger."""

# ruff: noqa: E501
from playwright.sync_api import expect

from tests.support.clicking import control, mark

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
# Each target's size is found by asking what lies at points across it, as a tap would.
MEASURE = """root => [...document.querySelector(root).querySelectorAll("a[href], button, summary, select, textarea, input")]
  .filter(each => each.checkVisibility({visibilityProperty: true}) && !each.matches(".skip, .card:nth-child(n + 5) *"))
  .map(each => each.matches("[type=checkbox], [type=radio], .unseen") ? each.closest("label") ?? each : each)
  .map(each => {
    each.scrollIntoView({block: "center", inline: "center"});
    const box = each.getClientRects()[0];
    const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
    const reach = (dx, dy) => {
      let steps = 0;
      while (steps < 44 && each.contains(document.elementFromPoint(x + dx * (steps + 0.5), y + dy * (steps + 0.5)))) steps++;
      return steps;
    };
    const inText = getComputedStyle(each).display === "inline";
    return {
      name: each.outerHTML.slice(0, 110), width: reach(-1, 0) + reach(1, 0), height: reach(0, -1) + reach(0, 1),
      least: each.closest(".card, .examples") || inText ? 24 : 44,
    };
  })"""
RESULTS_IN_VIEW = """() => [...document.querySelectorAll(".sections .card")]
  .filter(each => each.getBoundingClientRect().bottom <= tray.getBoundingClientRect().top).length"""


def too_small(page, root="body"):
    targets = page.evaluate(MEASURE, root)
    assert targets
    return [each for each in targets if min(each["width"], each["height"]) < each["least"] - 1]


def test_targets_fit_a_finger_and_cost_no_results(site, open_page):
    page, album = open_page(site, **PHONE), site.engine.albums.create("Picks", [20, 21]).id
    for address in ("/", "/pictures/20", f"/albums/{album}", "/collections/Samples?folder=shape"):
        page.goto(address)
        assert too_small(page) == [], address
    page.get_by_role("button", name="Filter").tap()
    assert too_small(page, "#sidebar") == []

    page.goto(site.api.post("/searches", data={"picture_id": [20, 21]}).json()["url"])
    shown = page.evaluate(RESULTS_IN_VIEW)
    page.evaluate("document.querySelector('[href$=\"touch.css\"]').disabled = true")
    assert shown >= page.evaluate(RESULTS_IN_VIEW) > 12
    page.reload()
    mark(page, 1)
    assert too_small(page) == []
    page.locator(".sections .frame").first.tap()
    assert too_small(page, "#viewer") == []
    page.keyboard.press("Escape")

    control(page, "Download as a page").tap()
    page.get_by_label("Note").fill("For <you>")
    assert too_small(page, "#handover") == []
    with page.expect_download() as download:
        page.locator("#handover").get_by_role("button", name="Download").tap()
    expect(page.locator("#handover")).to_be_hidden()
    text = download.value.path().read_text("utf-8")
    assert "For &lt;you&gt;" in text
    assert text.count(">Relevant<") == 1
