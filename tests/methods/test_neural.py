import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from lookalike.errors import UnavailableError
from lookalike.importing.wang import CLASSES
from lookalike.methods.neural import ModelStore, Neural, Text, towers
from lookalike.methods.neural.method import DINOV2, SIGLIP2, UNIT, open_session
from lookalike.pictures import decode
from lookalike.search.index import Index
from lookalike.settings import Settings
from tests.support import needs

STORE = ModelStore(Settings().model_cache, Settings().model_dir)
DESCRIPTIONS = [
    *("African PEOPLE", "a Beach", "old buildings", "ein roter BUS", "a dinosaur"),
    *("elephants", "una flor", "Horses", "mountains", "food"),
]


def weights_of(model):
    needs.reference_models()
    return hf_hub_download(model.repository, "model.safetensors", revision=model.revision)


def reference(model):
    from transformers import AutoModel

    return AutoModel.from_pretrained(model.repository, revision=model.revision).requires_grad_(
        False
    )


def photo(number):
    return decode((needs.data_set("wang/image.orig") / f"{number}.jpg").read_bytes())


def as_batch(pixels):
    import torch

    return torch.from_numpy(pixels).permute(2, 0, 1)[None]


def cosine(one, other):
    one, other = (np.asarray(each, float).ravel() for each in (one, other))
    return one @ other / np.linalg.norm(one) / np.linalg.norm(other)


def run(graph, inputs):
    return open_session(graph.SerializeToString()).run(None, inputs)[0]


def test_dinov2_agrees_with_transformers():
    graph, method, picture = (
        towers.dinov2(towers.Weights(weights_of(DINOV2))),
        Neural(STORE),
        photo(317),
    )
    expected = reference(DINOV2)(as_batch(method.pixels(picture))).pooler_output
    assert cosine(run(graph, method.inputs(picture)), expected) >= 0.999
    assert cosine(method.describe(picture), expected) >= 0.97


def test_siglip_agrees_with_transformers():
    weights, method, picture = towers.Weights(weights_of(SIGLIP2)), Text(STORE), photo(317)
    from transformers import AutoTokenizer

    model = reference(SIGLIP2)
    expected = model.vision_model(as_batch(method.pixels(picture))).pooler_output
    assert cosine(run(towers.siglip_picture(weights), method.inputs(picture)), expected) >= 0.999
    assert cosine(method.describe(picture), expected) >= 0.97

    tokenizer = AutoTokenizer.from_pretrained(SIGLIP2.repository, revision=SIGLIP2.revision)
    ids = tokenizer("a red bus", padding="max_length", max_length=64, return_tensors="pt").input_ids
    assert method.tokens("A  Red BUS") == ids[0].tolist()
    expected = model.text_model(ids).pooler_output
    words = towers.siglip_vocabulary(weights)[ids.numpy()].astype(np.float32)
    assert cosine(run(towers.siglip_text(weights), {"words": words}), expected) >= 0.999
    assert cosine(method.describe_text("A Red Bus"), expected) >= 0.99
    assert len(method.tokens("bus " * 200)) == 64


def test_words_find_their_class_in_any_case_and_language(make_engine, tmp_path):
    needs.reference_models()
    (folder := tmp_path / "wang").mkdir()
    for name in (f"{number}.jpg" for number in range(0, 1000, 20)):
        (folder / name).symlink_to(needs.data_set("wang/image.orig") / name)
    engine = make_engine()
    engine.import_path(folder, "c", ["roi", "text"])
    pages = [engine.search("c", text=words, top=3) for words in DESCRIPTIONS]
    hits = [
        each.picture.label == name
        for name, page in zip(CLASSES, pages, strict=True)
        for each in page.results
    ]
    assert np.mean(hits) >= 0.9
    buses = pages[3]
    refined = engine.refine(buses, [buses.results[0].picture.id], top=3)
    assert [each.picture.label for each in refined.results] == ["buses"] * 3


def test_the_kernel_gives_cosine_distance():
    vectors = np.random.default_rng(0).normal(size=(200, 384))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    stored = np.rint(vectors * UNIT).astype(np.int16)
    ours = Index.of(stored).distances(Neural(STORE), stored[:1])
    assert ours == pytest.approx(1 - vectors @ vectors[0], abs=1e-4)


def test_workers_that_start_together_build_once_from_a_folder_without_torch(tmp_path):
    (tmp_path / DINOV2.name).mkdir()
    (tmp_path / DINOV2.name / "model.safetensors").symlink_to(weights_of(DINOV2))
    script = """
import sys, pathlib, numpy
sys.modules["torch"] = sys.modules["huggingface_hub"] = None
from lookalike.methods.neural import ModelStore, Neural
from lookalike.pictures import Picture
method = Neural(ModelStore(pathlib.Path("cache"), pathlib.Path(".")))
method.prepare(lambda text, *_: print(text))
print(method.describe(Picture(numpy.zeros((9, 9, 3), "u1"))).tobytes().hex())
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


def test_a_download_reports_its_progress(tmp_path, monkeypatch):
    needs.reference_models()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    notes = []
    Neural(ModelStore(tmp_path / "cache")).prepare(lambda text, *_: notes.append(text))
    assert "Downloading dinov2-small: 88 of 88 MB" in notes
