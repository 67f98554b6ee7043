"""Getting, building and healing the models."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from lookalike.errors import UnavailableError
from lookalike.methods.neural import ModelStore, Neural
from lookalike.methods.neural.method import DINOV2
from tests.support.deployment import Deployment
from tests.support.drawing import album
from tests.support.models import built, weights_of


def zero_the_middle(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(4096))


@pytest.fixture
def store(tmp_path):
    """With a copy of the built DINOv2, to damage."""
    shutil.copytree(built(DINOV2), tmp_path / "cache" / DINOV2.version)
    return ModelStore(tmp_path / "cache")


def test_workers_that_start_together_build_once_from_a_folder_without_torch(tmp_path):
    (tmp_path / DINOV2.name).mkdir()
    (tmp_path / DINOV2.name / "model.safetensors").symlink_to(weights_of(DINOV2))
    script = """
import sys, pathlib, numpy
sys.modules["torch"] = sys.modules["huggingface_hub"] = None
from lookalike.methods.neural import ModelStore
from lookalike.methods.neural import Neural
from lookalike.pictures import Bitmap
method = Neural(ModelStore(pathlib.Path("cache"), pathlib.Path(".")))
method.prepare(lambda text, *_: print(text))
print(method.describe(Bitmap(numpy.zeros((9, 9, 3), "u1"))).tobytes().hex())
"""
    command = [sys.executable, "-c", script]
    workers = [
        subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) for _ in range(3)
    ]
    outputs = [worker.communicate()[0] for worker in workers]
    assert [worker.returncode for worker in workers] == [0, 0, 0]
    assert sum("Preparing" in output for output in outputs) == 1
    assert len({output.split()[-1] for output in outputs}) == 1


def test_weights_of_another_revision_are_refused(tmp_path):
    (tmp_path / DINOV2.name).mkdir()
    (tmp_path / DINOV2.name / "model.safetensors").write_bytes(b"other weights")
    with pytest.raises(UnavailableError, match=f"not from revision {DINOV2.revision}"):
        Neural(ModelStore(tmp_path / "cache", tmp_path)).prepare(lambda *_: None)


def test_a_damaged_download_is_fetched_again_with_progress(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    path = hf_hub_download(DINOV2.repository, "model.safetensors", revision=DINOV2.revision)
    zero_the_middle(Path(path))
    notes = []
    Neural(ModelStore(tmp_path / "cache")).prepare(lambda text, *_: notes.append(text))
    assert "Downloading dinov2-small: 88 of 88 MB" in notes


def test_an_import_that_downloads_and_builds_a_model_ends_without_a_warning(tmp_path):
    with Deployment(tmp_path, model_cache=tmp_path / "cache") as site:
        site.environment["HF_HUB_CACHE"] = str(tmp_path / "hub")
        site.environment.pop("LOOKALIKE_MODEL_DIR", None)
        # Through pipes, which stay open until multiprocessing's resource tracker has had its say.
        done = subprocess.run(
            [
                *site.command,
                "import",
                album(tmp_path / "photos"),
                "--collection=c",
                "--methods=roi,neural",
            ],
            env=site.environment,
            capture_output=True,
            text=True,
            check=True,
        )
    assert "leaked" not in done.stderr


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("picture.onnx", Path.unlink),
        *(
            (name, damage)
            for name in ("picture.onnx", "manifest.json")
            for damage in (zero_the_middle, lambda path: path.write_text(""))
        ),
    ],
)
def test_damage_to_a_built_model_is_noticed(store, name, damage):
    assert not store.is_damaged(DINOV2)
    damage(store.cache / DINOV2.version / name)
    assert store.is_damaged(DINOV2)


def test_a_model_that_was_never_built_needs_no_repair(tmp_path):
    store = ModelStore(tmp_path / "cache")
    assert not store.is_damaged(DINOV2)
    store.repair(DINOV2, lambda *_: None)
    assert not store.cache.exists()


def test_a_partly_deleted_model_is_repaired(store):
    (graph := store.cache / DINOV2.version / "picture.onnx").unlink()
    store.repair(DINOV2, lambda *_: None)
    assert graph.is_file()
    assert not store.is_damaged(DINOV2)


def test_a_search_rebuilds_a_damaged_model_and_ranks_as_before(store, make_engine, tmp_path):
    folder = album(tmp_path / "photos")
    query = album(tmp_path / "others", 7) / "a/6.jpg"
    make_engine(model_cache=store.cache).import_path(folder, "c", ["neural"])

    def distances():
        page = make_engine(model_cache=store.cache).search("c", query, method="neural")
        return [each.distance for each in page.results]

    before = distances()
    zero_the_middle(store.cache / DINOV2.version / "picture.onnx")
    assert distances() == before
    assert not store.is_damaged(DINOV2)
