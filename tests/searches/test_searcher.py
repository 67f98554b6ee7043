import csv
import io
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.pictures import Box, Selection
from lookalike.searches import exports, prepared
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, like, paths
from tests.support.marks import chiefly_on


@pytest.fixture
def folder(engine, tmp_path):
    engine.import_path(folder := album(tmp_path / "photos", 30), "c", ["roi", "legendre"])
    return folder


def ids(page):
    return [result.picture.id for result in page.results]


@pytest.mark.parametrize("method", ["roi", "legendre"])
@chiefly_on("sqlite")
def test_paging_neither_repeats_nor_skips_while_the_collection_changes(
    engine, folder, method, monkeypatch
):
    monkeypatch.setattr(prepared, "MIN_RANKED", 5)
    before, first = set(entries(engine)), like(engine, "a/0.jpg", method, top=5)
    seen = paths(first)
    for offset in range(5, 35, 5):
        engine.import_path(write_files(folder, {f"new/{offset}.jpg": jpeg(100 + offset)}), "c")
        engine.pictures.remove(entries(engine)[seen[-1]].id)
        seen += paths(engine.searches.page(first.search.id, offset=offset, top=5))
    assert sorted(seen) == sorted(before)


@chiefly_on("sqlite")
def test_marks_accumulate_and_the_latest_wins(engine, folder):
    first = like(engine, "a/0.jpg")
    one, two, three = ids(first)[1:4]
    engine.refine(first, [one, two])
    second = engine.refine(first, irrelevant=[two, three], top=99)
    relevant, irrelevant = engine.searches.marked(first.search.id)
    assert ([each.id for each in relevant], [each.id for each in irrelevant]) == (
        [one],
        [two, three],
    )
    assert len(ids(second)) == 27
    assert not {one, two, three} & set(ids(second))


def test_simultaneous_feedback_loses_no_marks(engine, folder):
    first = like(engine, "a/0.jpg")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda picture_id: engine.refine(first, [picture_id]), ids(first)[:6]))
    assert len(engine.searches.marked(first.search.id)[0]) == 6


def test_going_back_and_refining_again_keeps_every_round(engine, folder):
    first = like(engine, "a/0.jpg")
    search_id = first.search.id
    bookmarked = engine.refine(first, ids(first)[:3])
    engine.searches.undo(search_id)
    assert engine.searches.page(search_id).results == first.results
    assert ids(first)[0] in ids(engine.refine(first, irrelevant=ids(first)[5:6], top=99))
    assert engine.searches.page(search_id, bookmarked.round.number).results == bookmarked.results
    engine.searches.start_over(search_id)
    assert engine.searches.marked(search_id) == ([], [])


@chiefly_on("sqlite")
def test_a_mark_lifts_the_margin(engine, folder):
    narrow = like(engine, "a/0.jpg", "legendre", margin=0)
    assert paths(narrow) == ["a/0.jpg"]
    assert engine.refine(narrow, ids(narrow)).round.total == 29


@pytest.mark.parametrize("marks", [([1], [1]), ([10**30], []), ([], [-1])])
def test_senseless_marks_are_refused(engine, folder, marks):
    with pytest.raises(InvalidInputError):
        engine.refine(like(engine, "a/0.jpg"), *marks)


@chiefly_on("sqlite")
def test_searches_and_their_uploads_expire_unless_kept(engine, folder, monkeypatch):
    loose, kept = (engine.search("c", folder / name).search for name in ("a/0.jpg", "a/2.jpg"))
    engine.searches.keep(kept.id, kept=True)
    later = time.time() + 8 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(NotFoundError, match="expired"):
        engine.searches.page(loose.id)
    engine.runner.tidy()
    assert [path.name for path in engine.backend.queries.folder.glob("*/*")] == [
        kept.query.examples[0].hash
    ]
    assert engine.searches.page(kept.id).results


def test_uploaded_queries_cannot_fill_the_disk(make_engine, database_url, folder, tmp_path):
    engine = make_engine(database_url=database_url, max_searches_bytes=10**6)
    for number in range(8):
        (tmp_path / "query").write_bytes(jpeg(number) + bytes(300_000))
        latest = engine.search("c", tmp_path / "query")
    assert len(list(engine.backend.queries.folder.glob("*/*"))) == 3
    assert engine.searches.page(latest.search.id).results


def test_exports_keep_names_as_text(make_engine, tmp_path):
    files = {"=1+1.jpg": jpeg(1), "@x/鳥.jpg": jpeg(2), "y/鳥.jpg": jpeg(3)}
    (engine := make_engine()).import_path(write_files(tmp_path / "photos", files), "c", ["roi"])
    rows = csv.DictReader(io.StringIO(exports.results_csv(like(engine, "=1+1.jpg"))))
    assert {row["path"] for row in rows} == {"'=1+1.jpg", "'@x/鳥.jpg", "y/鳥.jpg"}
    data = b"".join(exports.zip_of(engine.backend, entries(engine).values(), with_originals=True))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert archive.namelist() == ["=1+1.jpg", "鳥.jpg", "鳥 (2).jpg"]
        assert list(map(archive.read, archive.namelist())) == list(files.values())


def test_a_box_may_be_four_numbers_and_belongs_in_a_selection(engine):
    box = Box(0.1, 0.1, 0.5, 0.5)
    assert Selection((0.1, 0.1, 0.5, 0.5), [[0.1, 0.1, 0.5, 0.5]]) == Selection(box, (box,))
    for wrong in ({"crop": (1, 2)}, {"crop": 3}, {"ignore": (0.1, 0.1, 0.5, 0.5)}):
        with pytest.raises(InvalidInputError, match="four fractions"):
            Selection(**wrong)
    with pytest.raises(InvalidInputError, match=r"selection=Selection\(crop="):
        engine.search(None, text="bus", crop=box)
