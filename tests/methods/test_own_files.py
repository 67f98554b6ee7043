"""Files of vectors that cover only some pictures, and files that can't be used."""

import io
import random
import zipfile

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from lookalike.errors import InvalidInputError, TooLargeError
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import like, paths
from tests.support.marks import chiefly_on
from tests.support.onnx_models import tiny_model

SETTINGS = b'name = "tiny"\nsize = 8\nmean = 0.5\ndeviation = 0.5'


def npz(save=np.savez, **arrays):
    save(file := io.BytesIO(), **arrays)
    return file.getvalue()


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(f"{name}.npy", data)
    return file.getvalue()


def give(engine, vectors, collection="c"):
    file = io.BytesIO(npz(paths=list(vectors), vectors=list(vectors.values())))
    for job in engine.own_methods.import_vectors(collection, "mine", file)[1]:
        engine.jobs.wait(job.id)


def covered(engine, collection="c"):
    own = {each.method.name: each for each in engine.collections.coverage(collection)}["mine"]
    return own.indexed, own.total


@chiefly_on("sqlite")
def test_vectors_count_only_their_pictures_and_can_be_topped_up(engine, tmp_path):
    for name in "cd":
        engine.import_path(folder := album(tmp_path / "photos"), name, ["global"])
        give(engine, {"0.jpg": [1, 0], "1.jpg": [0, 1]}, name)
    engine.import_path(write_files(folder, {"new.jpg": jpeg(50)}), "c")
    assert (covered(engine), like(engine, "a/0.jpg", "mine").coverage.indexed) == ((2, 7), 2)

    give(engine, {"1.jpg": [0, 2], "2.jpg": [1, 1], "new.jpg": [9, 1]})
    assert (covered(engine), covered(engine, "d")) == ((4, 7), (3, 6))
    assert paths(like(engine, "a/0.jpg", "mine")) == ["a/0.jpg", "new.jpg", "a/2.jpg", "b/1.jpg"]

    with pytest.raises(InvalidInputError, match=r"keeps the vector that it has.*'0.jpg'"):
        give(engine, {"3.jpg": [1, 1], "0.jpg": [1, 1]})
    (folder / "a/2.jpg").unlink()
    engine.import_path(folder, "d")
    engine.import_path(folder, "c")
    engine.runner.supervise()
    assert (covered(engine), engine.jobs.running()) == ((3, 6), [])
    assert list(engine.maintenance.check()) == []


@pytest.fixture
def photos(make_engine, tmp_path):
    (engine := make_engine()).import_path(album(tmp_path / "photos", 2), "c", ["global"])
    return engine


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a zip file"),
        (
            zipped(paths=b"a.jpg, b.jpg", vectors=b"1, 2, 3, 4"),
            "paths.npy isn't a valid NumPy array",
        ),
        (zipped(paths=b""), r"It has \['paths'\]"),
        (npz(paths=np.array([2**31], np.uint32).view("U1"), vectors=[[1]]), "aren't Unicode"),
        (npz(paths=["0.jpg"], vectors=3), "must be numbers of the shape"),
    ],
    ids=["empty", "text", "one array", "no characters", "scalar"],
)
def test_a_malformed_file_is_refused_with_the_cause(photos, data, cause):
    with pytest.raises(InvalidInputError, match=cause):
        photos.own_methods.import_vectors("c", "mine", io.BytesIO(data))


def test_any_damage_to_a_file_is_bad_input(photos):
    chance = random.Random(0)

    def damaged(data):
        data = bytearray(data)
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.randrange(256)
        return bytes(data)

    whole = npz(np.savez_compressed, paths=["absent.jpg"], vectors=[[1.0, 2.0]])
    names, vectors = map(zipfile.ZipFile(io.BytesIO(whole)).read, ["paths.npy", "vectors.npy"])
    for _ in range(200):
        for data in (
            damaged(whole),
            zipped(paths=damaged(names), vectors=vectors),
            zipped(paths=names, vectors=damaged(vectors)),
        ):
            with pytest.raises((InvalidInputError, TooLargeError)):
                photos.own_methods.import_vectors("c", "mine", io.BytesIO(data))


@pytest.mark.parametrize("is_attribute", [False, True])
def test_a_model_with_external_weights_is_refused_even_beside_them(
    make_engine, tmp_path, monkeypatch, is_attribute
):
    body = "plain = GlobalAveragePool(pixels) means = Mul(plain, weights)"
    model = onnx.load(tiny_model(body))
    weights = numpy_helper.from_array(np.ones((1, 3, 1, 1), np.float32), "weights")
    if is_attribute:
        model.graph.node.insert(0, helper.make_node("Constant", [], ["weights"], value=weights))
    else:
        model.graph.initializer.append(weights)
    monkeypatch.chdir(tmp_path)
    onnx.save(
        model, "model.onnx", save_as_external_data=True, size_threshold=0, convert_attribute=True
    )
    with pytest.raises(InvalidInputError, match=r"weights in another file.*onnx.save\(onnx.load"):
        (engine := make_engine()).own_methods.add_model("model.onnx", SETTINGS)
    onnx.save(onnx.load("model.onnx"), "whole.onnx")
    assert engine.own_methods.add_model("whole.onnx", SETTINGS).shape == (3,)


def test_topped_up_vectors_reach_the_index_in_postgresql(make_engine, pgvector, tmp_path):
    engine = make_engine(database_url=pgvector.new_database(), vector_index="pgvector")
    engine.import_path(album(tmp_path / "photos"), "c", ["global"])
    give(engine, {"0.jpg": [1, 0], "1.jpg": [0, 1]})
    assert paths(like(engine, "a/0.jpg", "mine")) == ["a/0.jpg", "b/1.jpg"]
    give(engine, {"2.jpg": [1, 1]})
    assert paths(like(engine, "a/0.jpg", "mine")) == ["a/0.jpg", "a/2.jpg", "b/1.jpg"]
