"""Which method ranks when the collections have different ones, and what the user is told."""

import numpy as np
import pytest
from click.testing import CliRunner

from tests.support import drawn_collection
from tests.support.drawing import photo, photos
from webapp.answers.searches import SearchAnswer
from webapp.cli import main


@pytest.fixture
def engine(make_engine):
    return make_engine()


def test_the_samples_have_no_say_in_the_method_and_do_not_hide_that_there_is_no_copy(
    engine, tmp_path
):
    drawn_collection.import_into(engine, per_class=1)
    engine.runner.drain()
    assert engine.search(None, photo(50)).ranked_by == "roi"
    engine.collections.drop_method("Samples", "roi")
    engine.import_path(photos(tmp_path / "mine"), "mine", ["roi", "global", "keypoints"])
    page = engine.search(None, photo(50))
    assert (page.search.method, page.ranked_by, page.ranking_note) == ("auto", "roi", None)
    assert (page.has_copy, page.total, list(page.not_searched)) == (False, 6, ["Samples"])
    assert page.not_searched["Samples"].startswith("Only copies are looked for in Samples.")
    engine.collections.drop_method("mine", "keypoints")
    assert engine.search(None, photo(50)).search.method == "roi"
    engine.import_path(tmp_path / "mine", "mine", ["legendre", "keypoints"])
    for method in ("roi", "global"):
        engine.collections.drop_method("mine", method)
    assert engine.search(None, photo(50)).ranked_by == "legendre"


@pytest.mark.parametrize(("more", "default"), [([], "global"), (["keypoints"], "auto")])
def test_a_weaker_method_is_not_used_silently(engine, tmp_path, more, default):
    engine.import_path(photos(tmp_path / "new"), "new", ["roi", "global", *more])
    engine.import_path(photos(tmp_path / "old", 2), "old", ["global", *more])
    note = (
        "Ranked by “Colour and texture” (global), because the better method "
        f"“{engine.methods['roi'].title}” (roi) hasn't indexed old."
    )
    answer = SearchAnswer.of(engine.searches.page(engine.search(None, photo(1)).search.id))
    assert (answer.method, answer.ranked_by, answer.ranking_note) == (default, "global", note)
    assert engine.search("new", photo(1), method="global").ranking_note is None
    assert engine.search("old", photo(1)).ranking_note is None
    environment = {"LOOKALIKE_DATA_DIR": str(engine.settings.data_dir)}
    told = CliRunner().invoke(main, ["search", str(tmp_path / "old/a/0.jpg")], env=environment)
    assert note in told.stderr


def test_best_match_names_each_collection_that_it_does_not_rank(engine, tmp_path):
    folder = photos(tmp_path / "photos", 2)
    for name, methods in {"a": ["roi", "keypoints"], "b": ["keypoints"], "c": ["legendre"]}.items():
        engine.import_path(folder, name, methods)
    page = engine.search(None, photo(1), method="auto")
    assert page.collections == ["a", "b"]
    assert {name: why.partition(" Import")[0] for name, why in page.not_searched.items()} == {
        "b": "Only copies are looked for in b. b isn't indexed with the method roi.",
        "c": "c isn't indexed with the method roi.",
    }
    alone = engine.search("b", photo(1))
    assert (alone.ranked_by, list(alone.not_searched)) == (None, ["b"])


def test_imported_vectors_are_the_default_only_if_there_is_no_other_method(engine, tmp_path):
    engine.import_path(photos(tmp_path / "photos", 2), "c", ["keypoints"])
    earlier = engine.search("c", photo(1))
    np.savez(tmp_path / "v.npz", paths=["a/0.jpg", "b/1.jpg"], vectors=np.eye(2))
    engine.own_methods.import_vectors("c", "mine", tmp_path / "v.npz")
    engine.runner.drain()
    for page in (engine.search("c", photo(1)), engine.searches.page(earlier.search.id)):
        assert (page.search.method, page.ranked_by, page.has_copy) == ("auto", None, True)
    engine.collections.drop_method("c", "keypoints")
    assert engine.search("c", engine.pictures.get(1)).ranked_by == "mine"
