import zipfile

from playwright.sync_api import expect


def test_a_search_becomes_a_tag_that_keys_and_fingers_teach(open_page, site):
    page = open_page(site, viewport={"width": 390, "height": 800}, has_touch=True)
    page.goto("/pictures/1")
    page.get_by_role("button", name="More like this").first.click()
    page.answer = "Dusk & dawn?"
    page.wait_for_url("**/searches/**")
    page.locator("#actions summary").click()
    page.get_by_role("button", name="Save as a tag").click()
    cards = page.locator(".questions .card")
    expect(cards).to_have_count(20)
    page.wait_for_load_state()
    asked = cards.evaluate_all("cards => cards.map(card => card.dataset.id)")
    (thumb := cards.first.locator("[data-toggle=relevant]")).tap()
    assert min(thumb.bounding_box()[side] for side in ("width", "height")) >= 44
    cards.nth(1).locator(".frame").focus()
    for key in "yna":
        page.keyboard.press(key)
    expect(page.get_by_role("link", name="18 no")).to_be_visible()
    expect(page.locator("[data-estimate]")).to_contain_text("Probably")
    expect(page.locator(f".card[data-id='{asked[2]}']")).to_have_count(0)
    page.locator("#actions summary").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="XMP for digiKam").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        count = len(archive.namelist())
    expect(page.locator("#toast")).to_have_text(f"Wrote {count} sidecars, and left out 0.")
    page.locator("#actions summary").click()

    page.locator("#tag-state").get_by_role("link", name="pictures").click()
    expect(page.locator(".card[data-mark=relevant]")).to_have_count(2)
    page.wait_for_load_state()
    (card := page.locator(f".card[data-id='{asked[0]}']")).locator(".frame").click(
        position={"x": 40, "y": 35}
    )
    page.get_by_role("button", name="No to Dusk & dawn?").click()
    expect(page.locator("[data-tags]")).to_contain_text("your no")
    expect(card).to_have_attribute("data-mark", "irrelevant")
