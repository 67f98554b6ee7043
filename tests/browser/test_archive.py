"""Living in an archive: filters, words, records, albums and publishing."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.clicking import RESULTS, ask_with, control, leading_on, mark, names, press
from tests.support.deployment import Deployment
from tests.support.drawing import write_files
from tests.support.tagging import ARCHIVE


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("archive")) as site:
        site.engine.import_path(write_files(site.folder / "photos", ARCHIVE), "c", ["roi"])
        site.serve()
        yield site


def test_filters_carry_into_a_search_and_words_lead_to_a_pictures_page(site, page):
    page.goto("/collections/c")
    press(page, "2008 3", page.locator("h2:text('Dates') + ul"))
    assert names(page) == ["DSCN0027.jpg", "DSCN0025.jpg", "Café.jpg"]
    press(page, "NIKON COOLPIX P6000 2")
    ask_with(page, site.folder / "photos/loose.jpg")
    assert set(names(page)) == {"DSCN0025.jpg", "DSCN0027.jpg"}
    with leading_on(page):
        page.get_by_role("button", name="Camera NIKON").click()
    assert len(names(page)) == 3

    page.goto("/")
    page.get_by_label("Words to search for").fill("harbour")
    with leading_on(page):
        page.keyboard.press("Enter")
    page.get_by_role("link", name="IMG_1.jpg").click()
    press(page, "Open its page")
    expect(page.locator("main")).to_contain_text("Trieste")
    expect(page.locator("main .gallery .card")).to_have_count(5)


def test_records_are_previewed_attached_and_published(site, page):
    text = "file;title;url\nloose.jpg;<b>Dawn</b>;https://a.example/1\nIMG_1.jpg;Which?;\n"
    page.goto("/admin/collections/c")
    page.get_by_label("Choose a CSV file").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )
    expect(page.locator("#records")).to_contain_text("1 to attach, 1 left out")
    assert site.engine.pictures.browse(q="dawn") == []
    control(page, "Attach").click()
    expect(page.locator("#records")).to_contain_text("1 attached")
    press(page, "Publish")
    press(page, "See it as a visitor")
    page.goto("/collections/c")
    expect(page.get_by_role("link", name="<b>Dawn</b>")).to_have_attribute(
        "href", "https://a.example/1"
    )
    expect(page.get_by_role("link", name="Manage")).to_have_count(0)
    press(page, "Back to my view")
    expect(page.get_by_role("link", name="Admin")).to_be_visible()


def test_a_guessed_encoding_is_shown_and_can_be_changed(site, page):
    def choose(encoding):
        data = "Town,image\nŁódź,loose.jpg".encode(encoding)
        page.get_by_label("Choose a CSV file").set_input_files(
            {"name": "a.csv", "mimeType": "text/csv", "buffer": data}
        )

    page.goto("/admin/collections/c")
    choose("cp1250")
    expect(page.locator("#records")).to_contain_text("which is a guess")
    page.locator("#records select").select_option(label="Central European (Windows-1250)")
    expect(page.get_by_role("region", name="Cells that depend")).to_contain_text("Łódź")
    control(page, "Attach").click()
    expect(page.locator("#records")).to_contain_text("1 attached")
    assert site.engine.pictures.browse(q="loose")[0].fields["Town"] == "Łódź"
    choose("utf-8")
    expect(page.get_by_role("region", name="The first records")).to_contain_text("Łódź")
    expect(page.locator("#records")).to_contain_text("1 to attach")
    expect(page.locator("#records select")).to_be_hidden()


def test_picks_are_collected_over_several_pages_and_handed_over(site, page):
    page.goto("/collections/c")
    listed = names(page)
    page.locator(RESULTS).first.get_by_label("Select").click()
    page.locator(".frame").nth(2).click(modifiers=["Shift"])
    control(page, "Add to album").click()
    page.get_by_label("A new album's name").fill("Picks")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Picks now has 3")

    ask_with(page, site.folder / "photos/loose.jpg")
    mark(page, 0)
    control(page, "Add the relevant pictures to an album").click()
    page.get_by_role("button", name="Picks").click()
    press(page, "Open the album")
    with page.expect_download() as download:
        control(page, "Download zip").click()
    assert zipfile.ZipFile(download.value.path()).namelist() == [*listed[:3], "loose.jpg"]
    press(page, "More like these")
    expect(page.locator(".examples li")).to_have_count(4)
