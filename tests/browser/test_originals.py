"""Finding originals and deciding on duplicates, as a user does."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.clicking import leading_on, press
from tests.support.deployment import Deployment
from tests.support.drawing import encoded, photo, photos, write_files
from tests.support.formats import difference


@pytest.fixture
def site(tmp_path):
    with Deployment(tmp_path) as deployment:
        small = {"small.jpg": encoded(photo(0).resize((200, 150)), "JPEG")}
        deployment.engine.import_path(write_files(photos(tmp_path / "photos"), small), "c", ["roi"])
        deployment.serve()
        yield deployment


def test_from_the_offer_to_a_match_a_table_and_a_plan(page, site, tmp_path):
    def ask(name):
        page.goto("/")
        with leading_on(page):
            page.get_by_label("Choose a picture").set_input_files(queries / name)

    def stage():
        return Image.open(io.BytesIO(page.locator(".overlay").screenshot())).convert("RGB")

    part = photo(3).crop((40, 30, 260, 200)).rotate(90, expand=True)
    queries = write_files(
        tmp_path / "queries", {"part.png": encoded(part), "absent.png": encoded(photo(50))}
    )
    page.goto("/collections/c")
    press(page, "Index for that")
    site.settle()
    ask("absent.png")
    expect(page.get_by_text("No copy of this picture is here")).to_be_visible()
    ask("part.png")
    expect(page.locator(".sections h2")).to_have_text(["Same picture", "Looks similar"])
    expect(page.locator(".card polygon")).to_have_count(1)

    page.locator(".frame").first.click()
    page.wait_for_load_state("networkidle")
    page.get_by_role("button", name="Flip").click()
    laid_over = stage()
    page.keyboard.press("f")
    assert 0 < difference(laid_over, stage()) < 5
    page.keyboard.press("Escape")
    page.keyboard.press("w")
    expect(page.get_by_role("heading", name="Corresponding points")).to_be_visible()

    page.goto("/originals")
    with leading_on(page):
        page.get_by_label("Choose a folder").set_input_files(queries)
    expect(page.locator("tbody td:nth-child(2)")).to_have_text(["None", "Same picture"])

    page.goto("/collections/c/duplicates")
    expect(page.get_by_text("Keep 0.jpg. It has the most pixels.")).to_be_visible()
    press(page, "Keep this")
    press(page, "Accept this page")
    expect(page.get_by_text("Keep small.jpg. You chose it.")).to_be_visible()
    plan = page.request.get(page.get_by_text("Download the plan").get_attribute("href")).text()
    assert "1,yes,keep" in plan
    press(page, "Dismiss")
    expect(page.get_by_text("No duplicates")).to_be_visible()
    write_files(queries, {"notes.txt": b"words"})
    status, output = site.run("search", "--each", "--csv", queries)
    assert "aren't pictures were left out: 1." in output
    assert (status, "absent.png,none" in output, "part.png,same picture,c" in output) == (
        0,
        True,
        True,
    )


def test_confirmed_matches_arrive_without_moving_what_is_under_the_pointer(page, site, tmp_path):
    def under_pointer():
        return page.evaluate("document.querySelector('.card:hover')?.dataset.id")

    def ask_and_point():
        page.goto("/")
        with page.expect_request("**/revisions"):
            page.get_by_label("Choose a picture").set_input_files(tmp_path / "part.png")
        (card := page.locator(".sections .card").last).hover()
        pointed = card.get_attribute("data-id"), card.bounding_box()
        held.pop().continue_()
        expect(page.locator("#confirmed")).to_contain_text("The same picture is here.")
        assert (under_pointer(), card.bounding_box()) == pointed
        return card

    site.engine.import_path(tmp_path / "photos", "c", ["keypoints"])
    site.settle()
    photo(3).crop((40, 30, 260, 200)).save(tmp_path / "part.png")
    held = []
    page.route("**/revisions", lambda route, _request: held.append(route))

    ask_and_point()
    page.mouse.move(1, 1)
    expect(page.locator(".sections h2")).to_have_text(["Same picture", "Looks similar"])
    expect(page.locator("#confirmed")).to_be_empty()
    page.go_back()
    expect(page.get_by_role("heading", name="Collections")).to_be_visible()

    ask_and_point().get_by_role("button", name="Irrelevant").click()
    page.mouse.move(1, 1)
    page.unroute("**/revisions")
    page.locator("#confirmed button").click()
    expect(page.locator(".card polygon")).to_have_count(1)
    expect(page.locator("#marks summary")).to_contain_text("1 irrelevant")

    page.go_back()
    expect(page.get_by_role("heading", name="Collections")).to_be_visible()

    page.mouse.move(200, 250)  # It rests where the results will be, as after a drop.
    page.get_by_label("Choose a picture").set_input_files(tmp_path / "part.png")
    expect(page.locator("#confirmed button")).to_be_visible()

    page.route("**/revisions", lambda route, _request: held.append(route))
    ask_and_point().get_by_role("button", name="Irrelevant").click()
    page.unroute("**/revisions")
    page.get_by_role("button", name="Refine").click()
    expect(page.get_by_role("heading", name="Round 1")).to_be_visible()
    expect(page.locator(".sections h2").first).to_have_text("Same picture")
