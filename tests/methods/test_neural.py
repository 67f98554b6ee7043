import numpy as np
import pytest
from PIL import Image

from benchmarks import reference as oracle
from lookalike.importing.wang import CLASSES
from lookalike.media import decode
from lookalike.methods.neural import Neural, towers
from lookalike.methods.neural.method import DINOV2, SIGLIP2, UNIT, open_session
from lookalike.methods.text import Text
from lookalike.pictures import Bitmap, Box
from tests.support import needs
from tests.support.looking import scanned
from tests.support.models import STORE, weights_of

DESCRIPTIONS = [
    *("African PEOPLE", "a Beach", "old buildings", "ein roter BUS", "a dinosaur"),
    *("elephants", "una flor", "Horses", "mountains", "food"),
]
AWKWARD_WORDS = [
    *(
        "a red bus",
        "ein roter bus, größer!",
        "赤いバス",
        "автобус 42",
        "حافلة",
        "🚌👩‍👩‍👧",
        "e\u0301 \x00",
    ),
    *("<eos> <pad> <b>", "", "bus " * 62 + "stop", "bus " * 63 + "stop", "bus " * 200 + "stop"),
]


def reference(model):
    needs.environment("reference")
    return oracle.reference(model)


def photo(number):
    return decode((needs.data_set("wang/image.orig") / f"{number}.jpg").read_bytes())


def cosine(one, other):
    one, other = (np.asarray(each, float).ravel() for each in (one, other))
    return one @ other / np.linalg.norm(one) / np.linalg.norm(other)


def run(graph, inputs):
    return open_session(graph.SerializeToString()).run(None, inputs)[0]


def test_dinov2_agrees_with_transformers():
    method, picture, weights = Neural(STORE), photo(317), towers.Weights(weights_of(DINOV2))
    with reference(DINOV2) as ask:
        tokens = ask(method.pixels(picture))
    expected = tokens[0] + 0.8 * tokens[::5].mean(axis=0)
    graph = towers.dinov2(weights, DINOV2.grid)
    assert cosine(run(graph, method.inputs(picture)), expected) >= 0.999
    assert cosine(method.describe(picture), expected) >= 0.97


@pytest.mark.thorough
def test_siglip_agrees_with_transformers():
    method, picture = Text(STORE), photo(317)
    with reference(SIGLIP2) as ask:
        seen, read = ask(method.pixels(picture)), [ask(words) for words in AWKWARD_WORDS]
    weights = towers.Weights(weights_of(SIGLIP2))
    assert cosine(run(towers.siglip_picture(weights), method.inputs(picture))[0, 0], seen) >= 0.999
    assert cosine(method.exported(method.describe(picture)), seen) >= 0.97

    assert [method.tokens(words) for words in AWKWARD_WORDS] == [ids for ids, _ in read]
    ids, expected = read[0]
    assert method.tokens("A  Red BUS") == ids
    words = towers.siglip_vocabulary(weights)[ids][None].astype(np.float32)
    assert cosine(run(towers.siglip_text(weights), {"words": words}), expected) >= 0.999
    assert cosine(method.embed_text("A Red Bus"), expected) >= 0.99


def test_words_find_their_class_in_any_case_and_language(make_engine, tmp_path):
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
    assert [page.is_poor for page in (buses, engine.search("c", text="a laptop"))] == [False, True]
    assert {each.picture.label for each in buses.tiers["likely matches"]} == {"buses"}
    engine.own_methods.export_vectors("c", "text", file := tmp_path / "vectors.npz")
    assert np.linalg.norm(np.load(file)["vectors"], axis=1) == pytest.approx([1] * 50, abs=1e-3)


def test_words_find_a_small_thing_and_say_where():
    method, scenes = Text(STORE), [photo(number) for number in (810, 150, 220)]
    pasted = Image.fromarray(scenes[0].rgb).resize((384, 256))
    pasted.paste(Image.fromarray(photo(317).rgb).resize((90, 60)), (280, 180))
    features = np.array([method.describe(each) for each in (Bitmap(np.asarray(pasted)), *scenes)])
    query = method.describe_text("bus")
    distances = method.distances(query, features)
    assert distances[0] < distances[1:].min() - 0.02
    x, y = method.locate(query, features[0]).middle
    assert 280 < 384 * x < 370
    assert 180 < 256 * y < 240
    assert method.locate(features[1], features[0]) is None
    elsewhere = method.part_in(features[0], Box(0, 0, 0.4, 0.4))
    assert method.distances(query, [elsewhere]) > distances[0] + 0.01

    for examples in ([query], [features[1]], [query, features[1]]):
        expected = np.mean([method.distances(each, features) for each in examples], axis=0)
        assert scanned(features, method, np.array(examples)) == pytest.approx(expected, abs=1e-4)


def test_the_kernel_gives_cosine_distance():
    vectors = np.random.default_rng(0).normal(size=(200, 384))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    stored = np.rint(vectors * UNIT).astype(np.int16)
    ours = scanned(stored, Neural(STORE), stored[:1])
    assert ours == pytest.approx(1 - vectors @ vectors[0], abs=1e-4)
