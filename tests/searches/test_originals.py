"""Which picture a query came from, where, or that it isn't here."""

import io
import zipfile

import cv2
import numpy as np
import pytest
from PIL import Image
from sqlalchemy import func, select

from benchmarks import drawings
from lookalike.engine import Engine, Example, Query
from lookalike.errors import ConflictError
from lookalike.evaluation.edits import EDITS, edited
from lookalike.pictures import Box, Selection
from lookalike.searches.tables import searches
from lookalike.settings import Settings
from tests.support import needs
from tests.support.drawing import encoded, photo, photos, write_files
from tests.support.looking import entries, paths, stored_files
from tests.support.marks import chiefly_on


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    engine = Engine(Settings(data_dir=tmp_path_factory.mktemp("data")))
    folder, random = photos(tmp_path_factory.mktemp("photos")), np.random.default_rng(0)
    write_files(folder, {f"receipts/{n}.png": encoded(drawings.receipt(random)) for n in range(4)})
    engine.import_path(folder, "c", ["roi", "keypoints"])
    return engine


def search(engine, image, selection=Selection(), **how):  # noqa: B008
    data = image if isinstance(image, bytes) else encoded(image)
    return engine.searches.start(Query([Example.of_upload(data).selecting(selection)]), **how)


@pytest.mark.parametrize("name", EDITS)
def test_an_edited_copy_finds_its_source_and_an_absent_one_nothing(archive, name):
    random = np.random.default_rng(0)
    found = search(archive, edited(name, photo(3), random))
    assert (found.search.method, paths(found)[0], found.total) == ("auto", "b/3.jpg", 10)
    assert (list(found.tiers), found.has_copy) == (["same picture", "looks similar"], True)
    absent = search(archive, edited(name, photo(50), random), method="keypoints")
    assert (absent.results, absent.has_copy) == ([], False)


def test_a_match_says_where_the_cropped_query_lies(archive):
    both = Image.new("RGB", (320, 120))
    both.paste(photo(1).crop((80, 60, 240, 180)).transpose(Image.Transpose.FLIP_LEFT_RIGHT))
    both.paste(photo(2).resize((160, 120)), (160, 0))
    assert sorted(paths(search(archive, both, method="keypoints"))) == ["a/2.jpg", "b/1.jpg"]
    left, right = Box(0, 0, 0.5, 1), Box(0.5, 0, 1, 1)
    assert paths(search(archive, both, Selection(ignore=(left,)), method="keypoints")) == [
        "a/2.jpg"
    ]
    (result,) = search(archive, both, Selection(left, (right,)), method="keypoints").results
    outline = np.array(result.match.outline)
    assert [*outline.min(axis=0), *outline.max(axis=0)] == pytest.approx(
        [0.25, 0.25, 0.75, 0.75], abs=0.01
    )
    corner = cv2.perspectiveTransform(np.zeros((1, 1, 2)), np.array(result.match.transform))
    assert corner.ravel() == pytest.approx([0.75, 0.25], abs=0.01)


def test_another_receipt_is_no_match(archive):
    random = np.random.default_rng(0)
    own, *_, other = (drawings.receipt(random).resize((400, 867)) for _ in range(5))
    assert paths(search(archive, own, method="keypoints")) == ["receipts/0.png"]
    assert search(archive, other).has_copy is False


@pytest.mark.parametrize(
    ("source", "edit", "other"),
    [
        ("187079", "A quarter", "001000/1045"),
        ("187079", "A quarter", "187000/187032"),
        ("34007", "60%, turned", "010000/10091"),
    ],
)
@chiefly_on("sqlite")
def test_smooth_photos_that_share_a_few_edges_are_no_match(engine, tmp_path, source, edit, other):
    corel, random = needs.data_set("corel5k"), np.random.default_rng(0)
    folder = write_files(tmp_path / "c", {"other.jpg": (corel / f"{other}.jpeg").read_bytes()})
    engine.import_path(folder, "c", ["keypoints"])
    image = Image.open(next(corel.glob(f"*/{source}.jpeg")))
    assert not any(search(engine, edited(edit, image, random)).has_copy for _ in range(20))


def test_the_very_shot_comes_before_others_of_its_object(make_engine, tmp_path):
    files = sorted(needs.data_set("ukbench").glob("*/*"))[:12]
    folder = write_files(tmp_path / "shots", {file.name: file.read_bytes() for file in files})
    (engine := make_engine()).import_path(folder, "c", ["keypoints"])
    pages = [
        search(engine, edited("A quarter", Image.open(file), np.random.default_rng(0)))
        for file in files
    ]
    assert [paths(page)[0] for page in pages] == [file.name for file in files]
    assert sum("same scene or object" in page.tiers for page in pages) >= 6
    assert engine.duplicates.groups("c") == []
    assert engine.duplicates.count("c", similar=True) >= 2


def test_marks_paging_and_scopes_work_with_matches(archive):
    page = search(archive, photo(3).crop((0, 0, 200, 200)), top=3)
    rest = archive.searches.page(page.search.id, offset=3)
    assert sorted(paths(page) + paths(rest)) == sorted(entries(archive))
    refined = archive.refine(page, irrelevant=[page.results[1].picture.id])
    assert (paths(refined)[0], refined.total) == ("b/3.jpg", 9)
    assert list(archive.refine(page, [page.results[0].picture.id]).tiers) == ["looks similar"]
    assert archive.searches.revise(page.search.id, folder="a").has_copy is False
    (listing,) = archive.searches.explain(page.search.id, page.results[0].picture.id).listings
    assert listing.rows[0][1] > 50
    with pytest.raises(ConflictError, match="with the method text"):
        archive.search("c", text="a bus", method="auto")


@chiefly_on("sqlite")
def test_absence_is_never_claimed_without_having_looked_everywhere(engine, tmp_path):
    engine.import_path(folder := photos(tmp_path / "photos", 2), "c", ["roi"])
    assert search(engine, photo(50), method="auto").has_copy is None
    (job,) = engine.collections.add_method("c", "keypoints")
    assert search(engine, photo(50), method="auto").has_copy is None
    engine.jobs.wait(job.id)
    assert (page := search(engine, photo(50))).has_copy is False
    assert search(engine, Image.new("RGB", (99, 99), "red")).has_copy is None

    job = engine.imports.from_path(write_files(folder, {"new.png": encoded(photo(50))}), "c")
    assert search(engine, photo(50)).has_copy is None
    engine.jobs.wait(job.id)
    assert engine.searches.page(page.search.id).has_copy is None
    assert search(engine, photo(50)).has_copy is True
    engine.import_path(photos(tmp_path / "other", 1), "plain", ["roi"])
    assert search(engine, photo(51), method="auto").has_copy is None


def test_many_queries_give_one_table_and_leave_nothing_behind(engine, tmp_path):
    engine.import_path(photos(tmp_path / "photos", 3), "c", ["roi"])
    with pytest.raises(ConflictError, match="keypoints"):
        engine.originals.find([tmp_path / "photos"])
    engine.collections.add_method("c", "auto")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as zipped:
        zipped.writestr("=part.png", encoded(photo(1).crop((0, 0, 200, 150))))
        zipped.writestr("cut.png", encoded(photo(1))[:500])
    folder = write_files(
        tmp_path / "queries", {"absent.png": encoded(photo(50)), "a.txt": b"words"}
    )
    before = stored_files(engine)
    job = engine.originals.find([("some.zip", io.BytesIO(packed.getvalue()))])
    job = engine.jobs.wait(engine.originals.find([folder], job_id=job.id).id)
    assert job.tally == {"found": 1, "not found": 1, "skipped": 1, "document": 1}
    rows = engine.originals.rows(job.id)
    assert [(row.query, row.verdict, row.picture and row.picture.path) for row in rows] == [
        ("=part.png", "same picture", "b/1.jpg"),
        ("absent.png", "none", None),
        ("cut.png", "skipped", None),
    ]
    assert "'=part.png,same picture,c" in engine.originals.to_csv(rows)
    assert stored_files(engine) == before
    with engine.backend.reading() as db:
        assert db.scalar(select(func.count()).select_from(searches)) == 0


@pytest.mark.parametrize("names", [None, ["a", "b"]])
@chiefly_on("sqlite")
def test_a_table_outlives_any_one_of_its_collections(engine, tmp_path, names):
    for name, seed in ("a", 1), ("b", 2):
        folder = write_files(tmp_path / name, {f"{name}.png": encoded(photo(seed))})
        engine.import_path(folder, name, ["keypoints"])
    queries = [tmp_path / "a/a.png", tmp_path / "b/b.png"]
    done = engine.jobs.wait(engine.originals.find(queries, names).id)
    waiting = engine.originals.find(queries, names)
    engine.collections.delete("a")
    assert engine.jobs.wait(waiting.id).state == "done"
    engine.runner.drain()
    for job, reason in (done, "has left the collection"), (waiting, "was deleted"):
        gone, kept = engine.originals.rows(job.id)
        assert (reason in gone.note, kept.picture.path) == (True, "b.png")
    engine.collections.delete("b")
    assert engine.originals.runs() == []


def test_an_unknown_verdict_names_its_cause(engine, tmp_path):
    def answer(image):
        job = engine.originals.find([("query.png", io.BytesIO(encoded(image)))])
        (row,) = engine.originals.rows(engine.jobs.wait(job.id).id)
        return row.verdict, row.note

    engine.import_path(folder := photos(tmp_path / "photos", 2), "c", ["keypoints"])
    assert answer(photo(50)) == ("none", "")
    assert answer(Image.new("RGB", (99, 99), "red")) == ("unknown", "It has too little detail.")
    engine.import_path(folder, "plain", ["roi"])
    assert answer(photo(50)) == ("unknown", "Not indexed with keypoints: plain.")


def test_the_protocols_measure_any_method(archive):
    auto, roi = (
        archive.evaluate("c", method, "originals", queries=1) for method in ("auto", "roi")
    )
    assert auto.figures[0].value > 0.85 > roi.figures[0].value
    assert (len(auto.figures), len(roi.figures), auto.queries) == (4, 2, 8)
    for protocol in ("standard", "feedback", "occlusion", "invariance"):
        for method in ("auto", "keypoints"):
            assert archive.evaluate("c", method, protocol, k=2, queries=1).queries == 1
    assert archive.evaluate("c", "auto", k=2).figures == archive.evaluate("c", "roi", k=2).figures


def test_an_original_comes_before_its_small_copy(make_engine, tmp_path):
    engine, small = make_engine(), {"small.png": encoded(photo(1).resize((160, 120)))}
    engine.import_path(photos(tmp_path / "photos", 2), "c", ["keypoints"])
    engine.import_path(write_files(tmp_path / "small", small), "d", ["keypoints"])
    query = edited("Small, grey, in high contrast", photo(1), np.random.default_rng(0))
    assert paths(search(engine, query)) == ["b/1.jpg", "small.png"]
