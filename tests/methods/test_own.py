"""Imported vectors, and ONNX models."""

import io
import os
import subprocess
import sysconfig

import numpy as np
import pytest

from lookalike.engine import back_up, restore
from lookalike.errors import InvalidInputError, NothingToDescribeError
from lookalike.settings import Settings
from tests.support import needs
from tests.support.documents import example
from tests.support.drawing import album, jpeg, scene
from tests.support.looking import like, paths
from tests.support.onnx_models import MEANS, tiny_model

SETTINGS = b'name = "tiny"\r\nsize = 8\r\nmean = [0.5, 0.4, 0.3]\r\ndeviation = [0.1, 0.2, 0.4]\r\n'


@pytest.fixture
def folder(tmp_path):
    return album(tmp_path / "photos", 8)


def npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return io.BytesIO(file.getvalue())


def test_vectors_go_out_and_come_back_as_a_method(engine, folder, tmp_path):
    engine.import_path(folder, "c", ["legendre"])
    engine.own_methods.export_vectors("c", "legendre", file := tmp_path / "v.npz")
    engine.jobs.wait(engine.own_methods.import_vectors("c", "mine", file)[1][0].id)
    with np.load(file) as arrays:
        units = arrays["vectors"] / np.linalg.norm(arrays["vectors"], axis=1, keepdims=True)
        expected = dict(zip(arrays["paths"], 1 - units @ units[0], strict=True))
    page = engine.search("c", engine.pictures.browse("c")[0], method="mine")
    found = {each.picture.path: each.distance for each in page.results}
    assert found == pytest.approx(expected, abs=1e-5)
    ids = [each.picture.id for each in page.results]
    assert len(engine.refine(page, ids[:2], ids[2:4]).results) == 4
    assert engine.evaluate("c", "mine").queries == 8
    with pytest.raises(NothingToDescribeError, match="only the vectors that were imported"):
        engine.search("c", scene(99), method="mine")
    (folder / "a/new.jpg").write_bytes(jpeg(50))
    engine.import_path(folder, "c")
    assert like(engine, "a/0.jpg", "mine").total == 8
    engine.own_methods.remove("mine")
    assert "mine" not in engine.methods
    assert list(engine.maintenance.check()) == []


@pytest.mark.parametrize(
    ("paths", "vectors", "cause"),
    [
        (["0.jpg", "1.jpg"], [[1, 2]], r"shape \(2, up to"),
        (["0.jpg", "1.jpg"], [1, 2], r"not int64 \(2,\)"),
        (["0.jpg", "1.jpg"], [[1, 2], [np.nan, 1]], "NaN.*'1.jpg'"),
        (["0.jpg", "1.jpg"], [[0, 0], [1, 1]], "zeros.*'0.jpg'"),
        (["0.jpg", "x.jpg"], [[1, 2], [2, 1]], "no picture 'x.jpg'"),
        (["0.jpg", "a/0.jpg"], [[1, 2], [2, 1]], "two different vectors"),
        (np.array(["0.jpg"], object), [[1, 2]], "The paths must be strings"),
    ],
)
def test_bad_vectors_are_named(make_engine, folder, paths, vectors, cause):
    (engine := make_engine()).import_path(folder, "c", ["global"])
    with pytest.raises(InvalidInputError, match=cause):
        engine.own_methods.import_vectors("c", "mine", npz(paths=paths, vectors=vectors))
    assert "mine" not in engine.methods


def test_a_model_is_a_method_in_every_process_and_after_a_restore(make_engine, folder, tmp_path):
    engine, other = make_engine(), make_engine()
    engine.own_methods.add_model(tiny_model(), SETTINGS)
    other.import_path(folder, "c", ["tiny"])
    back_up(engine.settings, tmp_path / "backup")
    restore(Settings(data_dir=tmp_path / "restored"), tmp_path / "backup")
    restored = make_engine(data_dir=tmp_path / "restored")
    page = restored.search("c", np.asarray(scene(3)), method="tiny")
    first, second = (
        (np.mean(scene(int(path[2])), axis=(0, 1)) / 255 - (0.5, 0.4, 0.3)) / (0.1, 0.2, 0.4)
        for path in ("b/3.jpg", paths(page)[-1])
    )
    cosine = first @ second / np.linalg.norm(first) / np.linalg.norm(second)
    assert (paths(page)[0], page.results[-1].distance) == (
        "b/3.jpg",
        pytest.approx(1 - cosine, 0.05),
    )


@pytest.mark.parametrize(
    ("model", "settings", "cause"),
    [
        (io.BytesIO(b"no model"), SETTINGS, "must be one ONNX file"),
        (tiny_model(), SETTINGS.replace(b"= 8", b"= 16"), "but size is 16"),
        (tiny_model(), SETTINGS.replace(b"tiny", b"roi"), "roi"),
        (tiny_model(), SETTINGS.replace(b"mean", b"means"), "mean: Field required"),
        (tiny_model(), SETTINGS.replace(b"0.5", b"127"), "from 0 to 1"),
        (
            tiny_model(f"{MEANS} same = Identity(means)", gives="float[] means, float[] same"),
            SETTINGS,
            "Set output to one of the model's: means, same",
        ),
    ],
)
def test_a_model_that_cannot_work_is_refused(make_engine, model, settings, cause):
    with pytest.raises(InvalidInputError, match=cause):
        (engine := make_engine()).own_methods.add_model(model, settings)
    assert engine.methods.own == []


@pytest.mark.thorough
def test_the_recipe_wraps_a_model_of_transformers(folder, tmp_path):
    (tmp_path / "pretrained.py").write_text(example("plug-ins.md", "pretrained.py"))
    script = f"""
import site
site.addsitedir({sysconfig.get_path("purelib")!r})
from pretrained import Pretrained
from lookalike.engine import Engine
Pretrained.source = "facebook/dinov2-small"
engine = Engine(methods=[Pretrained])
engine.import_path("photos", "c", ["pretrained"])
print(engine.search("c", "photos/b/3.jpg").results[0].picture.path)
"""
    settings = os.environ | {"LOOKALIKE_DATA_DIR": str(tmp_path / "data")}
    command = [needs.environment("reference") / "python", "-c", script]
    assert subprocess.check_output(command, cwd=tmp_path, env=settings, text=True) == "b/3.jpg\n"
