"""Small parts are confirmed, and relevant marks serve as further examples."""

from dataclasses import astuple

import numpy as np
import pytest
from PIL import Image

from benchmarks import drawings
from lookalike.engine import Engine, Example, Query
from lookalike.methods.keypoints import Finder, PartFinder
from lookalike.pictures import Box, Selection
from lookalike.retrieval import locating
from lookalike.settings import Settings
from tests.support.drawing import encoded, photo, write_files
from tests.support.looking import entries

SAME, SCENE, SIMILAR = "same picture", "same scene or object", "looks similar"
LARGE = photo(7, (1280, 960))
CROP = (600, 400, 802, 552)
LOGOS = [drawings.logo(np.random.default_rng(seed)) for seed in range(2)]
LOGO_BOX = Box(0.5, 0.5, 0.62, 0.66)
WIDE = photo(20, (640, 240))


def with_logo(seed):
    image, small = photo(seed, (400, 300)), LOGOS[0].resize((48, 48), Image.Resampling.LANCZOS)
    image.paste(small, (200, 150), small)
    return image


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    pictures = {
        "large": LARGE,
        "logo-1": with_logo(1),
        "logo-2": with_logo(2),
        "left": WIDE.crop((0, 0, 400, 240)),
        "right": WIDE.crop((240, 0, 640, 240)),
        "other": photo(3),
    }
    files = {f"{name}.jpg": encoded(each, "JPEG", quality=90) for name, each in pictures.items()}
    return write_files(tmp_path_factory.mktemp("photos"), files)


@pytest.fixture(scope="module")
def archive(tmp_path_factory, folder):
    engine = Engine(Settings(data_dir=tmp_path_factory.mktemp("data")))
    engine.import_path(folder, "c", ["global", "keypoints", "objects"])
    return engine


def search(engine, image, box=None):
    example = Example.of_upload(encoded(image)).selecting(Selection(box))
    return engine.searches.start(Query([example]), method="auto")


def confirmed(page):
    return {each.picture.name: each.tier for each in page.results if each.match}


def id_of(engine, name):
    return entries(engine)[name].id


def test_a_fortieth_finds_its_source_and_says_where(archive):
    page = search(archive, LARGE.crop(CROP))
    assert (confirmed(page), page.has_copy) == ({"large.jpg": SAME}, True)
    best = page.results[0]
    assert astuple(best.region) == pytest.approx(np.divide(CROP, LARGE.size * 2), abs=0.01)
    assert archive.searches.explain(page.search.id, best.picture.id).distance < 0.5


def test_the_locating_method_names_a_region_that_no_point_votes_for(archive, monkeypatch):
    monkeypatch.setattr(Finder, "candidates", lambda *_: np.empty(0, np.int64))
    assert confirmed(search(archive, LOGOS[0])).keys() == {"logo-1.jpg", "logo-2.jpg"}


def test_a_small_logo_is_found_but_is_no_copy_and_another_is_absent(archive):
    page = search(archive, LOGOS[0])
    assert (confirmed(page), page.has_copy) == ({"logo-1.jpg": SCENE, "logo-2.jpg": SCENE}, None)
    for absent in (LOGOS[1], photo(8, LARGE.size).crop(CROP)):
        page = search(archive, absent)
        assert (confirmed(page), page.has_copy) == ({}, False)


def test_a_part_of_a_slightly_turned_shot_is_not_the_same_picture(archive):
    page = search(archive, LARGE.rotate(2, Image.Resampling.BICUBIC).crop(CROP))
    assert (confirmed(page), page.has_copy) == ({"large.jpg": SCENE}, None)


def test_a_confirmed_picture_is_not_sought_as_a_part(archive, monkeypatch):
    monkeypatch.delattr(PartFinder, "matches")
    assert confirmed(search(archive, photo(3))) == {"other.jpg": SAME}


def test_a_batch_finds_a_fortieth_and_claims_no_absence_while_its_file_is_away(
    archive, folder, tmp_path
):
    crop = LARGE.crop(CROP)
    altered = Image.blend(crop, photo(8, LARGE.size).crop(CROP), 0.33)
    queries = write_files(tmp_path, {"altered.png": encoded(altered), "crop.png": encoded(crop)})

    def verdicts():
        job = archive.jobs.wait(archive.originals.find([queries]).id)
        return [(row.verdict, row.note) for row in archive.originals.rows(job.id)]

    assert verdicts() == [("none", ""), (SAME, "")]
    (folder / "large.jpg").rename(away := folder / "large.away")
    try:
        (verdict, note), found = verdicts()
    finally:
        away.rename(folder / "large.jpg")
    assert (verdict, "couldn't be checked" in note, found) == ("unknown", True, (SCENE, ""))


def test_a_relevant_mark_confirms_matches_that_are_no_copies_of_the_query(archive):
    first = search(archive, photo(50))
    page = archive.refine(first, [id_of(archive, "left.jpg")])
    assert (confirmed(page), page.has_copy) == ({"right.jpg": SCENE}, False)
    assert (page.results[0].match.example, page.round.findings.sources()) == (None, {})
    explanation = archive.searches.explain(page.search.id, id_of(archive, "right.jpg"))
    assert ("marked relevant" in explanation.notes[0], explanation.distance < 0.9) == (True, True)
    assert confirmed(archive.refine(page, irrelevant=[id_of(archive, "left.jpg")])) == {}


def test_a_match_with_the_query_goes_ahead_of_one_with_a_mark(archive):
    page = archive.refine(search(archive, photo(3)), [id_of(archive, "left.jpg")])
    found = [(each.picture.name, each.match.example) for each in page.results if each.match]
    assert found == [("other.jpg", 0), ("right.jpg", None)]


def test_a_mark_confirms_by_its_moved_region(archive):
    first, marked = search(archive, photo(50), Box(0.2, 0.2, 0.6, 0.6)), "logo-1.jpg"
    archive.searches.move_regions(first.search.id, {id_of(archive, marked): LOGO_BOX})
    page = archive.refine(first, [id_of(archive, marked)])
    assert (page.ranked_by, confirmed(page)) == ("objects", {"logo-2.jpg": SCENE})
    assert page.results[0].match.example is None


def test_a_mark_that_is_removed_during_the_search_is_left_out(archive, monkeypatch):
    first, marked = search(archive, photo(50), Box(0.2, 0.2, 0.6, 0.6)), id_of(archive, "other.jpg")
    boxes = locating.boxes

    def after_a_removal(*arguments):
        if not archive.pictures.removed("c"):
            archive.pictures.remove(marked)
        return boxes(*arguments)

    monkeypatch.setattr(locating, "boxes", after_a_removal)
    page = archive.refine(first, [marked])
    (removal,) = archive.pictures.removed("c")
    archive.pictures.restore(removal.id)
    assert (page.ranked_by, confirmed(page)) == ("objects", {})


def test_marks_count_towards_a_visitors_examples(archive):
    archive.collections.publish("c")
    visitor, found = archive.for_visitors(), []
    for count in (3, 4):
        query = Query([Example.of_upload(encoded(photo(50 + n))) for n in range(count)])
        first = visitor.searches.start(query, method="auto")
        found.append(
            confirmed(visitor.searches.refine(first.search.id, [id_of(archive, "left.jpg")]))
        )
    assert found == [{"right.jpg": SCENE}, {}]
