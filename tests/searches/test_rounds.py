"""Rounds across revisions and Undo, and kept searches that pictures arrive for."""

import pytest

from lookalike.engine import Example, Query
from lookalike.errors import InvalidInputError
from lookalike.media import decode
from lookalike.pictures import Selection
from lookalike.searches import arrivals
from tests.support.drawing import album, encoded, jpeg, photo, photos, write_files
from tests.support.looking import QUICK, like, paths
from tests.support.marks import chiefly_on


@pytest.fixture
def folder(engine, tmp_path):
    engine.import_path(folder := album(tmp_path / "photos"), "c", QUICK)
    return folder


def marked(engine, page):
    sides = engine.searches.marked(page.search.id, page.round.number)
    return [sorted(each.id for each in side) for side in sides]


@chiefly_on("sqlite")
def test_undo_goes_back_one_round_after_a_revision_and_keeps_later_clicks(engine, folder):
    searches, first = engine.searches, like(engine, "a/0.jpg")
    engine.refine(first, relevant=[6])
    searches.refine(first.search.id, relevant=[1], round=0)  # Round 1 is on another branch now.
    engine.refine(first, irrelevant=[2])
    searches.mark(first.search.id, {3: True})
    revised = searches.revise(first.search.id, method="global")
    assert (revised.round.step, marked(engine, revised)) == (2, [[1, 3], [2]])
    back = searches.undo(revised.search.id)
    assert (back.round.step, back.total, marked(engine, back)) == (1, 5, [[1, 3], []])
    assert paths(back) == paths(engine.refine(like(engine, "a/0.jpg", "global"), relevant=[1]))
    searches.mark(revised.search.id, {3: None, 4: False})
    back = searches.undo(revised.search.id)
    assert (back.round.step, back.total, marked(engine, back)) == (0, 6, [[], [4]])


@pytest.mark.parametrize("few", [0, 1000])
def test_a_kept_search_counts_new_pictures_and_takes_them_in(
    engine, folder, tmp_path, monkeypatch, few
):
    monkeypatch.setattr(arrivals, "_CHECKED_SINGLY", few)
    searches = engine.searches
    page = engine.refine(engine.search(None, folder / "a/0.jpg", folder="a"), relevant=[1])
    searches.keep(own := page.search.id, name=" Blobs / 2008 ")
    searches.mark(own, {2: False})

    def counts():
        return searches.page(own).new_pictures, searches.new_pictures(searches.kept())[own]

    assert counts() == (0, 0)
    changes = {"a/new.jpg": jpeg(20), "a/4.jpg": jpeg(21), "b/filtered-out.jpg": jpeg(22)}
    engine.import_path(write_files(folder, changes), "c")
    assert counts() == (2, 2)
    later = {"a/known.jpg": jpeg(0), "a/new-twice.jpg": jpeg(20), "a/other.jpg": jpeg(23)}
    engine.import_path(write_files(tmp_path / "later", later), "later", QUICK)
    assert counts() == (3, 3)
    (folder / "a/4.jpg").unlink()
    engine.import_path(folder, "c")
    assert counts() == (2, 2)
    fresh = searches.refresh(own)
    assert sorted(paths(fresh)) == ["a/2.jpg", "a/new-twice.jpg", "a/other.jpg"]
    assert (counts(), marked(engine, fresh), fresh.round.step) == ((0, 0), [[1], [2]], 1)
    assert [(each.id, each.name) for each in searches.kept()] == [(own, "Blobs / 2008")]


def test_a_method_that_catches_up_brings_no_new_pictures(make_engine, tmp_path):
    (engine := make_engine()).import_path(photos(tmp_path / "photos", 2), "c", ["roi"])
    page = engine.search("c", photo(0), method="auto")
    engine.import_path(tmp_path / "photos", "c", ["keypoints"])
    assert engine.searches.page(page.search.id).new_pictures == 0


@pytest.mark.parametrize("name", ["x" * 101, "two\nlines", "nul\0", "\ud800"], ids=range(4))
def test_a_bad_name_is_refused(make_engine, tmp_path, name):
    (engine := make_engine()).import_path(album(tmp_path / "photos", 1), "c", ["roi"])
    with pytest.raises(InvalidInputError, match="one line of up to 100"):
        engine.searches.keep(like(engine, "a/0.jpg").search.id, name=name)
    assert engine.searches.kept() == []


def test_a_repeated_example_is_decoded_once_for_each_purpose(make_engine, tmp_path):
    (engine := make_engine()).import_path(photos(tmp_path / "p", 3), "c", ["roi", "keypoints"])
    decoded, crop = [], Selection.parse("0,0,0.9,0.9", [])
    engine.decode_with(lambda *given: decoded.append(given[0]) or decode(*given))
    one, other = (Example.of_upload(encoded(photo(n))).selecting(crop) for n in (0, 1))
    page = engine.searches.start(Query([one, one, one, other]))
    assert decoded == [one.upload, other.upload] * 2
    matched = {each.picture.name: each.match.example for each in page.results if each.match}
    assert matched == {"0.jpg": 0, "1.jpg": 3}

    def distances(*examples):
        found = engine.searches.preview(Query(examples), method="roi").results
        return {each.picture.id: each.distance for each in found}

    mean = (3 * distances(one)[2] + distances(other)[2]) / 4
    assert distances(one, one, one, other)[2] == pytest.approx(mean, rel=1e-4)
