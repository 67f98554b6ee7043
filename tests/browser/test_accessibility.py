import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support.clicking import mark, press, search_like
from tests.support.drawing import jpeg
from tests.support.marks import thorough

PAIR = [("files", (f"{quality}.jpg", jpeg(1, quality=quality))) for quality in (60, 90)]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), thorough("dark", 360)])
def test_no_page_has_a_serious_fault_or_scrolls_sideways(open_page, site, scheme, width):
    run = site.engine.evaluations.start("Samples", "roi").id
    site.engine.audit.start("Samples", "roi")
    site.api.delete(f"/pictures/{width % 7 + 1}")
    site.api.post("/imports", data={"collection": "Pair", "methods": "roi,keypoints"}, files=PAIR)
    site.settle()
    many = site.api.post("/originals", files=PAIR).json()["id"]
    site.settle()
    page = open_page(site, color_scheme=scheme, viewport={"width": width, "height": 800})

    def inspect():
        # Only colours and sizes differ on the phone.
        rules = (
            {"runOnly": ["color-contrast", "scrollable-region-focusable"]} if width < 600 else {}
        )
        violations = (
            Axe().run(page, options=rules | {"resultTypes": ["violations"]}).response["violations"]
        )
        serious = [each for each in violations if each["impact"] in {"serious", "critical"}]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], page.url
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url

    own = "/collections/Samples"
    for url in [
        "/",
        own,
        "/pictures?order=newest&q=a",
        "/find?q=stars",
        "/pictures/20",
        "/albums",
        f"{own}/themes",
        f"/albums/{site.engine.albums.create(scheme, [20, 21]).id}",
        "/collections/Pair/duplicates",
        f"{own}/audit?outliers",
        "/originals",
        f"/originals/{many}",
        "/admin",
        f"/admin{own}",
        f"/admin{own}/removed",
        "/admin/jobs",
        "/admin/jobs/1",
        "/evaluations",
        f"/evaluations/{run}",
        f"/evaluations/compare?id={run}",
    ]:
        page.goto(url)
        inspect()
    search_like(page, method="legendre")
    mark(page, 1)
    mark(page, 2, "Irrelevant")
    inspect()
    press(page, "Refine")
    for opener in (
        ".frame",
        "[data-why]",
        "[data-edit]",
        "[data-draw]",
        "#marks summary",
        "#options summary",
    ):
        page.locator(opener).first.click()
        page.wait_for_selector("[open]")
        inspect()
        page.keyboard.press("Escape")
    press(page, "Compare methods")
    inspect()
    page.goto("/nowhere")
    assert "404" in page.errors.pop()
    inspect()
    press(page, "Sign out")
    inspect()
