"""Other ways to the same answers: many queries in one scan, and one query without the kernels."""

import os
import shutil
import subprocess
import sys

import pytest

from lookalike.engine import Engine, Example, Query
from lookalike.errors import UnreadablePictureError
from lookalike.indexes.flat.index import _FlatIndex
from lookalike.settings import Settings
from tests.support import needs
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import QUICK, paths

METHODS = [*QUICK, "contour", "neural"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    engine = Engine(Settings(data_dir=folder / "data"))
    engine.import_path(album(folder / "c", 30), "c", METHODS)
    engine.import_path(write_files(folder / "d", {"b/x.jpg": jpeg(99)}), "d", METHODS)
    return engine


def told(page):
    return [(each.picture.path, each.distance, each.tier) for each in page.results]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("filters", [{}, {"folder": "b"}])
def test_many_queries_share_a_scan_and_get_their_own_answers(library, method, filters, monkeypatch):
    examples = [Example.of_upload(jpeg(seed)) for seed in (1, 2, 50, 51, 52, 53)]
    queries = [Query([each]) for each in examples] + [Query(examples[:3])]
    singly = [told(library.searches.preview(each, method=method, **filters)) for each in queries]
    scans, scan = [], _FlatIndex._scan
    monkeypatch.setattr(
        _FlatIndex, "_scan", lambda own, some: scans.append(len(some)) or scan(own, some)
    )
    broken = Query([Example.of_upload(b"words")])
    error, *pages = library.searches.preview_each([broken, *queries], method=method, **filters)
    assert isinstance(error, UnreadablePictureError)
    assert list(map(told, pages)) == singly
    assert scans[:2] == [7, 7]


def test_with_a_method_that_confirms_nothing_each_gets_its_nearest(library, tmp_path):
    folder = write_files(tmp_path, {"five.jpg": jpeg(5, quality=60), "cut.jpg": jpeg(6)[:300]})
    job = library.jobs.wait(library.originals.find([folder], method="roi").id)
    cut, five = library.originals.rows(job.id)
    best = library.search(None, folder / "five.jpg", method="roi").results[0]
    assert (cut.verdict, five.verdict, five.picture) == ("skipped", "looks similar", best.picture)
    assert f"{best.distance:.4f}" in five.note


def test_several_paths_name_their_queries_in_full(library, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"x/p.jpg": jpeg(5), "y/p.jpg": jpeg(6)}))
    zipped = shutil.make_archive("z", "zip", "x")
    job = library.jobs.wait(library.originals.find(["y/p.jpg", "x/", zipped], method="roi").id)
    five, six = (library.search(None, f"{n}/p.jpg", method="roi").results[0] for n in "xy")
    assert {row.query: row.picture for row in library.originals.rows(job.id)} == {
        "x/p.jpg": five.picture,
        "y/p.jpg": six.picture,
        f"{zipped}/p.jpg": five.picture,
    }


@pytest.mark.parametrize("method", METHODS)
def test_a_lone_search_is_answered_alike(library, method):
    (brief := library.reopen()).searches.expect_only_one()
    query = Query([Example.of_upload(jpeg(3))])
    usual, lone = (each.searches.preview(query, method=method) for each in (library, brief))
    assert paths(lone) == paths(usual)
    assert [each.distance for each in lone.results] == pytest.approx(
        [each.distance for each in usual.results], abs=2e-3
    )
    assert lone.results[0].distance == 0


def test_the_search_command_loads_no_slow_library(wang):
    query = needs.data_set("wang/image.orig") / "5.jpg"
    command = [sys.executable, "-X", "importtime", "-m", "webapp", "search", query, "--method=roi"]
    environment = os.environ | {"LOOKALIKE_DATA_DIR": str(wang.settings.data_dir)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "5.jpg" in done.stdout
    assert "numpy" in loaded
    assert not loaded & {"numba", "sklearn", "scipy", "flask", "redis", "onnxruntime", "celery"}
