"""From an empty site to refined results."""

import re
import tarfile

import pytest
from playwright.sync_api import expect

from lookalike.methods.neural import ModelStore, Neural
from lookalike.methods.neural.method import DINOV2
from lookalike.settings import Settings
from tests.support import needs
from tests.support.clicking import names, press, refine_mountains, revealed
from tests.support.deployment import Deployment
from tests.support.drawing import album, jpeg, write_files
from tests.support.marks import thorough
from tests.support.servers import serving_files


@pytest.fixture
def empty_site(tmp_path):
    with (
        serving_files(tmp_path) as address,
        Deployment(tmp_path, wang_url=f"{address}/test1.tar") as site,
    ):
        site.serve()
        yield site


def start_import(page, source, fill=None, *, neural=False):
    page.goto("/admin")
    page.get_by_role("radio", name=source).check()
    if fill:
        fill()
    page.get_by_label("Collection", exact=True).fill("Mine")
    revealed(page.get_by_label("(neural)")).set_checked(neural)
    for name in ("(keypoints)", "(contour)", "(objects)"):
        page.get_by_label(name).uncheck()
    press(page, "Import")


def import_from_server(page, folder, *, neural=False):
    field = page.get_by_label("Folder, zip or tar")
    start_import(page, "On the server", lambda: field.fill(str(folder)), neural=neural)


def await_import(page, summary):
    expect(page.locator(".job").first).to_contain_text(summary)
    expect(page.locator(".job[data-state=running]")).to_have_count(0, timeout=300_000)


def test_the_first_search_is_one_click_away(empty_site, open_page):
    page = open_page(empty_site, by_link=True)
    press(page, "Try the sample photographs")
    expect(page.locator(".sections h2").first).to_have_text("Same picture")
    original, *others = names(page)[:3]
    assert (original, sorted(others)) == (
        "coffee.jpg",
        ["cup-at-the-launch.jpg", "cup-on-grass.jpg"],
    )


@pytest.mark.parametrize("best", ["roi", thorough("neural")])
def test_wang_through_celery_from_import_to_feedback(tmp_path, redis, open_page, best):
    wang = needs.data_set("wang")
    with Deployment(tmp_path, redis_url=redis.url, warm_up=True) as site:
        site.serve()
        page = open_page(site)
        import_from_server(page, wang, neural=best == "neural")
        expect(page.get_by_text("No worker is running")).to_be_visible()
        site.start("worker")
        expect(
            page.get_by_text(re.compile(r"of 1,000\s+· \d+ a second · .+ left")).first
        ).to_be_visible(timeout=180_000)
        await_import(page, "1,000 imported")

        press(page, "Browse and search")
        expect(page.get_by_label("Method")).to_have_value(best)
        refine_mountains(page, wang)
        assert site.engine.evaluate("Mine").figures[0].value >= {"roi": 0.665, "neural": 0.98}[best]


@pytest.mark.parametrize("source", ["Download and import Wang", "Upload zip or tar"])
def test_wang_arrives_as_an_archive(empty_site, open_page, tmp_path, source):
    with tarfile.open(tmp_path / "test1.tar", "w") as archive:
        for name in (f"image.orig/{number}.jpg" for number in range(0, 1000, 50)):
            archive.add(needs.data_set("wang") / name, name)
    page = open_page(empty_site)
    if "Upload" in source:
        field = page.get_by_label("Archive")
        start_import(page, source, lambda: field.set_input_files(tmp_path / "test1.tar"))
    else:
        page.goto("/")
        press(page, source)
    expect(page.locator(".job").first).to_contain_text("20 imported")
    press(page, "Browse and search")
    press(page, "dinosaurs 2")
    assert names(page) == ["400.jpg", "450.jpg"]


@pytest.mark.parametrize("count", [600, thorough(5000)])
def test_a_large_folder_goes_up_as_one_job(empty_site, open_page, tmp_path, count):
    pictures = [jpeg(seed) for seed in range(50)]
    files = {f"{n % 7}/{n}.jpg": pictures[n % 50] for n in range(count - 1)} | {
        "notes.jpg": b"text"
    }
    folder, page = write_files(tmp_path / "trip", files), open_page(empty_site)
    start_import(
        page,
        "Upload a folder",
        lambda: page.get_by_label("Folder", exact=True).set_input_files(folder),
    )
    await_import(page, f"50 imported, {count - 51:,} copies, 1 skipped")
    expect(page.locator(".files")).to_contain_text(re.compile(r"trip/notes.jpg\s*Not a picture"))


def test_a_collection_is_managed_from_the_browser(empty_site, open_page, tmp_path):
    folder = write_files(album(tmp_path / "photos"), {"gate.jpg": jpeg(1, comment=b"gate")})
    page = open_page(empty_site)
    empty_site.gate.touch()
    import_from_server(page, folder)
    empty_site.stalled_process()
    press(page, "Cancel")
    empty_site.gate.unlink()
    press(page, "Retry")
    await_import(page, "7 imported")

    press(page, "Manage")
    press(page, "Turn off", page.locator("[data-method=global]"))
    press(page, "Turn on", page.locator("[data-method=global]"))
    expect(page.locator("[data-method=global]")).to_contain_text("7 of 7 indexed")
    write_files(folder, {"new.jpg": jpeg(60)})
    press(page, "Rescan")
    expect(page.locator("#count")).to_have_text("8 pictures")

    press(page, "Duplicates")
    press(page, "Find duplicates")
    expect(page.get_by_role("heading", name="2 near copies")).to_be_visible()
    page.get_by_role("link", name="gate.jpg").click()
    press(page, "Remove")
    expect(page.get_by_text("No duplicates")).to_be_visible()

    page.goto("/admin/collections/Mine")
    page.get_by_label("New name").fill("Ours")
    press(page, "Rename")
    press(page, "Ours")
    press(page, "Delete")
    expect(page.get_by_text("None yet")).to_be_visible()
    assert (folder / "gate.jpg").exists()


def test_a_missing_model_is_explained_and_can_be_retried(tmp_path, open_page):
    folder, built = album(tmp_path / "photos"), Settings().model_cache / DINOV2.version
    with Deployment(tmp_path, model_cache=tmp_path / "cache", model_dir=tmp_path) as site:
        site.serve()
        page = open_page(site)
        import_from_server(page, folder, neural=True)
        expect(page.get_by_text("The model folder lacks dinov2-small")).to_be_visible()
        Neural(ModelStore(built.parent)).prepare(lambda *_: None)
        (tmp_path / "cache" / built.name).symlink_to(built)
        press(page, "Retry")
        expect(page.locator(".job").last).to_contain_text("6 described")
