"""Methods of the user's own, handed to the engine."""

import numpy as np
import pytest

from lookalike.engine import Engine, Target
from lookalike.errors import InvalidInputError, MethodError
from lookalike.methods import Method, Option, installed_methods
from lookalike.settings import Settings
from tests.support.catalogue import with_tables
from tests.support.drawing import album, encoded, scene, write_files
from tests.support.looking import paths
from webapp.api.search_forms import OptionsForm, SearchForm
from webapp.app import create_app
from webapp.commands.searching import search


class Mean(Method):
    def describe(self, picture):
        return picture.rgb.mean(axis=(0, 1)).tolist()


class Manhattan(Mean):
    options = (Option("gain", "Gain", "Brightens the query.", 0, 9, unset="none", resting=1),)

    def describe_with(self, picture, options):
        return np.multiply(self.describe(picture), options.get("gain", 1))

    def distances(self, query, features):
        return np.abs(features - query).sum(axis=1)


class BrightPixels(Method):
    """Any number of rows, from a small picture."""

    name, side, dtype = "bright", 12, np.uint8

    def describe(self, picture):
        assert max(picture.rgb.shape[:2]) <= 12
        return picture.rgb[picture.rgb.sum(axis=2) > 400]

    def distances(self, query, features):
        gaps = (np.abs(rows[:, None].astype(int) - query).sum(axis=2) for rows in features)
        return [each.min(axis=0).mean() for each in gaps]


@pytest.fixture
def folder(tmp_path):
    return album(tmp_path / "photos", 10)


def engine_with(tmp_path, *methods):
    return Engine(
        Settings(data_dir=with_tables(tmp_path / "data"), admin_password="secret"), methods
    )


@pytest.mark.parametrize("kind", [Mean, Manhattan, BrightPixels])
def test_a_method_is_searched_refined_and_evaluated(tmp_path, folder, kind):
    engine = engine_with(tmp_path, method := kind())
    engine.import_path(folder, "c", [method.name])
    page = engine.search("c", folder / "b/3.jpg", folder / "b/3.jpg")
    assert (paths(page)[0], page.results[0].distance, page.total) == ("b/3.jpg", 0, 10)
    assert engine.searches.page(page.search.id).results == page.results
    assert engine.refine(page, [1], [2]).total == 8
    for protocol in ("standard", "feedback", "occlusion", "invariance"):
        assert engine.evaluate("c", protocol=protocol, k=2).queries == 10
    assert list(engine.maintenance.check()) == []


@pytest.mark.parametrize(("kind", "order"), [(Mean, 2), (Manhattan, 1)])
def test_distances_are_euclidean_unless_the_method_says_otherwise(tmp_path, kind, order):
    colours = {"a.png": (0, 0, 0), "b.png": (30, 40, 0)}
    files = {
        name: encoded(scene(0).point(lambda _: 0).point([v for v in rgb for _ in range(256)]))
        for name, rgb in colours.items()
    }
    engine = engine_with(tmp_path, kind)
    engine.import_path(
        folder := write_files(tmp_path / "plain", files), "c", [kind.__name__.lower()]
    )
    assert engine.search("c", folder / "a.png").results[1].distance == {2: 50, 1: 70}[order]


def test_its_options_reach_the_site(tmp_path, folder):
    engine = engine_with(tmp_path, Manhattan)
    engine.import_path(folder, "c", ["manhattan"])
    client = create_app(engine).test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = "Bearer secret"
    found = client.post("/api/v1/searches", data={"picture_id": 1, "gain": 2}).json
    assert found["results"][0]["distance"] > 0
    assert "Brightens the query." in client.get(found["url"]).text
    assert client.post("/api/v1/searches", data={"picture_id": 1, "gain": "x"}).status_code == 400


def test_an_engine_without_the_method_leaves_its_work_alone_and_carries_on(tmp_path, folder):
    with_it, without = engine_with(tmp_path, Mean), engine_with(tmp_path)
    job = with_it.imports.from_path(folder, Target("c", ["roi", "mean"]))
    without.runner.drain()
    with_it.jobs.wait(job.id)
    kept = with_it.search("c", folder / "a/0.jpg", method="mean")
    assert kept.total == 10

    run = with_it.evaluations.start("c", "mean")
    assert without.import_path(album(folder, 11), "c").tally == {"imported": 1, "unchanged": 10}
    assert without.jobs.get(run.id).waiting
    assert (without.search("c", folder / "a/0.jpg").total, list(without.maintenance.check())) == (
        11,
        [],
    )
    assert without.collections.uninstalled_methods("c") == ["mean"]
    assert without.searches.revise(kept.search.id, method="roi").total == 11
    without.collections.drop_method("c", "mean")
    assert without.collections.uninstalled_methods("c") == []


@pytest.mark.parametrize(
    "distances",
    [lambda *_: [1.0], lambda _, __, features: np.full(len(features), np.nan), lambda *_: 1 / 0],
)
def test_bad_distances_are_the_methods_fault(tmp_path, folder, distances):
    engine = engine_with(tmp_path, type("Odd", (Mean,), {"distances": distances}))
    engine.import_path(folder, "c", ["odd"])
    with pytest.raises(MethodError, match="method odd"):
        engine.search("c", folder / "a/0.jpg")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (type("Roi", (Mean,), {}), "already a method named roi"),
        (type("Bad", (Mean,), {"name": "a/b"}), "small letters"),
        (type("Bad", (Mean,), {"options": (Option("top", "", "", 0, 1, "", 0),)}), "option 'top'"),
        (Method, "describe"),
        (len, "is not a lookalike.methods.Method"),
    ],
)
def test_what_cannot_be_a_method_is_refused(tmp_path, given, words):
    with pytest.raises(InvalidInputError, match=words):
        engine_with(tmp_path, given)


def test_no_option_may_have_a_name_that_searches_take():
    taken = {*SearchForm.model_fields, *(each.name for each in search.params)}
    for name in taken - OptionsForm.model_fields.keys():
        clashing = type("Bad", (Mean,), {"options": (Option(name, "", "", 0, 1, "", 0),)})
        with pytest.raises(InvalidInputError, match=f"option '{name}'"):
            installed_methods(extra=[clashing])
