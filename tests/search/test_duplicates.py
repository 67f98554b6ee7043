import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from benchmarks.copies import measure_planted_copies
from lookalike.pictures.signature import SIGNATURE, signature
from lookalike.search import near_copies
from tests.support import needs
from tests.support.drawing import blob, picture_of


@given(st.integers(0, 10**6))
def test_bucketing_finds_what_comparing_every_pair_would(seed):
    random = np.random.default_rng(seed)
    signatures = np.zeros(60, SIGNATURE)
    signatures["bits"] = np.repeat(random.integers(0, 2**64, 30, np.uint64), 2)
    for row in range(0, 60, 2):
        for bit in random.choice(64, random.integers(9), replace=False):
            signatures["bits"][row] ^= np.uint64(1) << np.uint64(bit)
    bits = signatures["bits"].tolist()
    pairs = itertools.combinations(range(60), 2)
    expected = [
        [a, b]
        for a, b in pairs
        if (bits[a] ^ bits[b]).bit_count() <= near_copies.MAX_DIFFERING_BITS
    ]
    assert sorted(map(sorted, near_copies.group(signatures, lambda *_: None))) == expected


def test_plain_colours_and_different_shapes_are_no_copies():
    images = [Image.new("RGB", (50, 50), colour) for colour in ("red", "blue", "white", "ivory")]
    data = b"".join(signature(picture_of(image)) for image in [*images, *map(blob, range(8))])
    assert near_copies.group(np.frombuffer(data, SIGNATURE), lambda *_: None) == []


def test_planted_copies_are_found_in_wang(tmp_path):
    found, true = measure_planted_copies(needs.data_set("wang/image.orig"), tmp_path)
    assert found >= 0.95
    assert true >= 0.95
