"""A large picture meets the slow methods while it is decoded anyway."""

from collections import Counter

import pytest
from PIL import Image

from lookalike.derived import features
from lookalike.importing.jobs import file_queue
from lookalike.media import decode, decoding
from tests.support import needs
from tests.support.drawing import encoded, write_files
from tests.support.looking import entries


@pytest.fixture
def photos():
    def photo(number, size):
        original = Image.open(needs.data_set("wang/image.orig") / f"{number}.jpg")
        return encoded(original.resize(size), "JPEG")

    large = {f"large-{n}.jpg": photo(100 * n, (1800, 1200)) for n in range(5)}
    return large | {"small.jpg": photo(900, (600, 400))}


@pytest.fixture
def decodes(monkeypatch):
    counts, original = Counter(), decoding.decode_within

    def counted(data, *rest):
        counts[data] += 1
        return original(data, *rest)

    monkeypatch.setattr(decoding, "decode_within", counted)
    return counts


def test_a_default_import_decodes_it_once_for_the_same_features(
    make_engine, photos, decodes, tmp_path
):
    (engine := make_engine()).methods["neural"].prepare(lambda *_: None)
    engine.import_path(write_files(tmp_path / "photos", photos), "c")
    # `objects` runs last, and so decodes for itself.
    assert [decodes[data] - 1 for data in photos.values()] == [1, 1, 1, 1, 1, 3]
    with engine.backend.reading() as db:
        for path, entry in entries(engine).items():
            for method in (each for each in engine.methods if each.by_default):
                expected = features.compute(method, decode(photos[path]))
                assert features.of_contents(db, method, [entry.hash]) == {entry.hash: expected}
    assert engine.duplicates.latest_job("c").state == "done"


def test_on_a_new_machine_the_model_is_fetched_without_waiting_for_the_end(
    make_engine, photos, decodes, tmp_path, monkeypatch
):
    monkeypatch.setattr(file_queue, "_BATCH_FILES", 1)
    engine = make_engine(model_cache=tmp_path / "models")
    engine.import_path(write_files(tmp_path / "photos", photos), "c", ["roi", "neural"])
    assert (decodes[photos["large-0.jpg"]], decodes[photos["large-4.jpg"]]) == (2, 1)
    assert engine.search("c", tmp_path / "photos/small.jpg").coverage.is_complete
