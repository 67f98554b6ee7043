import pytest

from lookalike.methods.regions import Roi
from lookalike.pictures import Box, Selection
from lookalike.storage.cache import FeatureCache
from tests.support.drawing import album


def test_a_picture_seen_before_is_not_described_again(make_engine, redis, tmp_path, monkeypatch):
    folder = album(tmp_path / "photos")
    make_engine(redis_url=redis.url).import_path(folder, "c", ["roi"])
    monkeypatch.setattr(Roi, "describe", None)
    fresh = make_engine(redis_url=redis.url, data_dir=tmp_path / "fresh")
    assert fresh.import_path(folder, "c", ["roi"]).tally == {"imported": 6}
    assert vars(fresh.backend.cache.counts()) == {"hits": 6, "misses": 6}
    assert all(redis.client.ttl(key) > 0 for key in redis.client.keys("lookalike:features:*"))


def test_a_cached_query_is_told_apart_by_its_boxes_and_options(make_engine, redis, tmp_path):
    engine, folder = make_engine(redis_url=redis.url), album(tmp_path / "photos")
    engine.import_path(folder, "c", ["legendre"])
    box = Box(0, 0, 0.5, 0.5)
    variants = [
        {},
        {"selection": Selection(box)},
        {"selection": Selection(None, (box,))},
        {"options": {"threshold": 90}},
    ]

    def vectors():
        return [
            engine.search("c", folder / "a/0.jpg", **each).search.features[0] for each in variants
        ]

    first = vectors()
    assert len(set(first)) == len(variants)
    assert vectors() == first
    assert engine.backend.cache.counts().hits == 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda value, _: value[:-1] + b"?",
        lambda value, _: value[:-1],
        lambda *_: b"",
        lambda *_: b"vector",
        lambda _, other: other,
    ],
    ids=["changed", "cut short", "emptied", "without a checksum", "another key's"],
)
def test_a_damaged_value_is_a_miss(redis, damage):
    cache, sound = FeatureCache(redis.url), {"other": b"numbers", "nothing found": b""}
    cache.put({"mine": b"vector", **sound})
    mine, other = (f"lookalike:features:{key}" for key in ("mine", "other"))
    redis.client.set(mine, damage(*redis.client.mget(mine, other)))
    assert cache.get(["mine", *sound]) == sound
    assert vars(cache.counts()) == {"hits": 2, "misses": 1}
