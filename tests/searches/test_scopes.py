"""Several collections, folders, and what a revised search keeps."""

import shutil

import pytest

from lookalike.engine import Example, Query
from lookalike.errors import ConflictError, NotFoundError
from lookalike.pictures import Box, Selection
from lookalike.searches import prepared
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, like, paths
from tests.support.marks import chiefly_on


@pytest.fixture
def folder(engine, tmp_path):
    engine.import_path(folder := album(tmp_path / "photos", 12), "c", ["roi", "legendre"])
    files = {"a/deep/x.jpg": jpeg(70), "ab/y.jpg": jpeg(71), "twin.jpg": jpeg(0), "a.jpg": jpeg(72)}
    engine.import_path(write_files(tmp_path / "more", files), "d", ["roi"])
    return folder


def places(page):
    return [f"{each.picture.collection}:{each.picture.path}" for each in page.results]


def marked(engine, page):
    return [[each.path for each in side] for side in engine.searches.marked(page.search.id)]


@chiefly_on("sqlite")
def test_several_collections_rank_as_one_that_held_them_all(engine, folder, tmp_path):
    for source in (folder, tmp_path / "more"):
        engine.import_path(source, "both", ["roi"])
    apart, together = (engine.search(names, folder / "a/0.jpg") for names in (["c", "d"], "both"))
    assert (apart.total, apart.collections) == (15, ["c", "d"])
    assert [(copy.collection, copy.path) for copy in apart.results[0].copies] == [("d", "twin.jpg")]
    for _ in range(2):
        assert paths(apart) == paths(together)
        apart, together = (
            engine.refine(page, [page.results[3].picture.id]) for page in (apart, together)
        )
    assert engine.search(None, folder / "a/0.jpg").collections == ["both", "c", "d"]


@chiefly_on("sqlite")
def test_a_collection_that_lacks_the_method_is_named(engine, folder):
    page = engine.search(None, folder / "a/0.jpg", method="legendre")
    assert (page.collections, list(page.not_searched), page.total) == (["c"], ["d"], 12)
    with pytest.raises(ConflictError, match="c isn't indexed with the method global"):
        engine.search(None, folder / "a/0.jpg", method="global")


def test_the_default_method_is_one_that_every_collection_has(engine, folder):
    engine.jobs.wait(engine.collections.add_method("d", "legendre")[0].id)
    engine.collections.drop_method("d", "roi")
    assert engine.search(None, folder / "a/0.jpg").search.method == "legendre"


@chiefly_on("sqlite")
def test_one_collection_of_shapes_does_not_get_photographs_ranked_by_shape(engine, folder):
    for name, method in (("d", "legendre"), ("c", "keypoints")):
        engine.jobs.wait(engine.collections.add_method(name, method)[0].id)
    engine.collections.drop_method("d", "roi")
    page = engine.search(None, folder / "a/0.jpg", method="auto")
    assert (page.ranked_by, list(page.not_searched)) == ("roi", ["d"])


@pytest.mark.parametrize("spelling", ["a", "/a/", "./a"])
def test_a_folder_has_its_subfolders_and_not_its_namesakes(engine, folder, spelling):
    page = engine.search(None, folder / "b/1.jpg", folder=spelling, top=99)
    assert sorted(places(page)) == sorted(
        ["d:a/deep/x.jpg", *(f"c:a/{n}.jpg" for n in range(0, 12, 2))]
    )
    assert page.total == 7
    with pytest.raises(NotFoundError, match="folder named 'a/dee'"):
        engine.search(None, folder / "b/1.jpg", folder="a/dee")


@chiefly_on("sqlite")
def test_a_folder_follows_every_change(engine, folder):
    def found():
        page = engine.search("c", folder / "a/0.jpg", folder="b", top=99)
        assert page.total == len(page.results)
        return set(paths(page))

    first = found()
    engine.import_path(write_files(folder, {"b/new.jpg": jpeg(80), "a/other.jpg": jpeg(81)}), "c")
    assert found() == first | {"b/new.jpg"}
    (folder / "b/1.jpg").rename(folder / "a/1.jpg")
    shutil.copy(folder / "a/2.jpg", folder / "b/copy.jpg")
    engine.import_path(folder, "c")
    assert found() == first - {"b/1.jpg"} | {"b/new.jpg", "b/copy.jpg"}
    engine.pictures.remove(entries(engine)["b/3.jpg"].id)
    assert "b/3.jpg" not in found()
    engine.pictures.restore(engine.pictures.removed("c")[0].id)
    assert "b/3.jpg" in found()


def test_paging_all_collections_ignores_a_new_one_and_outlives_an_old_one(
    engine, folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(prepared, "MIN_RANKED", 4)
    first = engine.search(None, folder / "a/0.jpg", top=4)
    engine.import_path(write_files(tmp_path / "new", {"z.jpg": jpeg(90)}), "e", ["roi"])
    rest = engine.searches.page(first.search.id, offset=4, top=99)
    assert len({*places(first), *places(rest)}) == len(first.results + rest.results) == 15
    engine.collections.delete("d")
    assert engine.searches.page(first.search.id).collections == ["c", "e"]


@chiefly_on("sqlite")
def test_marks_are_kept_through_every_kind_of_revision(engine, folder):
    ids, page = {path: entry.id for path, entry in entries(engine).items()}, like(engine, "a/0.jpg")
    engine.refine(page, [ids["a/2.jpg"]], [ids["b/1.jpg"]])
    engine.searches.mark(page.search.id, {ids["b/3.jpg"]: True})
    query = page.search.query
    for change in [
        {"method": "legendre"},
        {"query": Query(query.examples, options={"threshold": 90})},
        {"query": query.with_selection(0, Selection(Box(0, 0, 0.5, 1))), "method": "roi"},
        {"query": Query([Example.of_file(folder / "b/5.jpg")])},
        {"folder": "b"},
        {"collections": "d", "folder": None},
        {"collections": None},
    ]:
        page = engine.searches.revise(page.search.id, **change)
        assert marked(engine, page) == [["a/2.jpg", "b/3.jpg"], ["b/1.jpg"]], change
        assert not {"a/2.jpg", "b/1.jpg"} & set(paths(page))
    assert engine.searches.undo(page.search.id).total == 15
    assert marked(engine, engine.searches.revise(page.search.id, round=1, keep_marks=False)) == [
        [],
        [],
    ]


@chiefly_on("sqlite")
def test_a_mark_outside_the_scope_still_teaches(engine, folder, tmp_path):
    cousins = {f"{n}.jpg": jpeg(n, quality=30) for n in range(12)}
    engine.import_path(write_files(tmp_path / "cousins", cousins), "e", ["roi"])
    first = like(engine, "a/0.jpg")
    far = first.results[8].picture
    engine.refine(first, [far.id])
    plain, taught = (
        paths(engine.searches.revise(first.search.id, collections="e", keep_marks=kept))
        for kept in (False, True)
    )
    assert taught.index(far.name) < plain.index(far.name)


@pytest.mark.parametrize("kept_while_offline", [False, True])
def test_a_kept_search_survives_the_loss_of_its_examples_collection(
    engine, folder, tmp_path, kept_while_offline
):
    query = Query([Example.of_picture(entries(engine, "d")["ab/y.jpg"])])
    page = engine.searches.start(query, "c")
    if kept_while_offline:
        (tmp_path / "more").rename(tmp_path / "away")
    engine.searches.keep(page.search.id)
    if kept_while_offline:
        (tmp_path / "away").rename(tmp_path / "more")
    example = engine.searches.example(page.search.id, 0)
    engine.collections.delete("d")
    engine.runner.drain()

    assert engine.searches.page(page.search.id).results == page.results
    assert engine.searches.example(page.search.id, 0) == example
    assert engine.searches.explain(page.search.id, 1).distance > 0
    revised = engine.searches.revise(page.search.id, method="legendre")
    assert engine.searches.example(revised.search.id, 0) == example
    with pytest.raises(NotFoundError):
        engine.for_visitors().searches.example(page.search.id, 0)


@chiefly_on("sqlite")
def test_a_mark_teaches_a_method_that_its_collection_lacks(engine, folder):
    def refined():
        page = engine.search("c", folder / "a/0.jpg", method="legendre", options={"margin": 0})
        return engine.refine(page, [entries(engine, "d")["a.jpg"].id])

    before = refined()
    engine.collections.add_method("d", "legendre")
    engine.runner.drain()
    assert (before.total, paths(before)) == (12, paths(refined()))
