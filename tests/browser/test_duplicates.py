"""Working through duplicates by keyboard, and comparing two files."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.clicking import press
from tests.support.deployment import Deployment
from tests.support.drawing import encoded, photo, write_files

NAME = "Mum's photos"


@pytest.fixture
def site(tmp_path):
    files = {
        f"{folder}/{n}.jpg": encoded(photo(n), "JPEG", quality=95 - 20 * n)
        for n in range(3)
        for folder in ("card", "sorted")
    }
    with Deployment(tmp_path) as deployment:
        deployment.engine.import_path(write_files(tmp_path / "photos", files), NAME, ["keypoints"])
        deployment.serve()
        yield deployment


def test_the_keyboard_decides_and_keeps_its_place(page, site):
    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    duplicates, current = site.engine.duplicates, page.locator(".group:focus-within")
    site.engine.jobs.cancel(duplicates.find(NAME).id)
    page.goto(f"/collections/{NAME}/duplicates")
    expect(page.locator("code").first).to_contain_text(
        "--collection 'Mum'\"'\"'s photos' --move-to"
    )
    keys("j", "a")
    expect(page.get_by_text("Accepted ✓")).to_have_count(1)
    keys("ArrowRight", "t")
    expect(current).to_contain_text("Keep 1.jpg. You chose it.")
    keys("d")
    expect(current).to_contain_text("Keep 2.jpg.")
    assert [group.is_accepted for group in duplicates.groups(NAME)] == [True, False]

    page.answer = "sorted"
    press(page, "Prefer a folder")
    expect(page.locator(".card:has(.keeper) [data-folder]")).to_have_text(2 * ["photos/sorted/"])
    press(page, "Dismissed (1)")
    press(page, "Undo")
    expect(page.get_by_role("link", name="Copies (3)")).to_be_visible()


def test_two_files_zoom_and_move_together(page):
    page.goto(f"/collections/{NAME}/duplicates")
    page.keyboard.press("j")
    page.keyboard.press("c")
    one, other = page.locator("#comparison img").all()
    other.hover()
    page.mouse.wheel(0, -300)
    page.mouse.down()
    page.mouse.move(900, 200, steps=3)
    page.mouse.up()
    page.wait_for_function(
        """() => {
          const [one, other] = [...document.querySelectorAll("#comparison img")].map(
            (each) => new DOMMatrix(each.style.transform));
          return one.a > 1 && one.e < -20 && String(one) === String(other);
        }"""
    )
    expect(one).to_be_visible()
    violations = Axe().run(page).response["violations"]
    assert [each["id"] for each in violations if each["impact"] in {"serious", "critical"}] == []
    press(page, "Keep this", page.locator("#comparison"))
    expect(page.locator(".group:focus-within")).to_contain_text("You chose it.")
