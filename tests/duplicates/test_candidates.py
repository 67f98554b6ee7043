import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from benchmarks.copies import measure_planted_copies
from lookalike.duplicates import candidates
from lookalike.duplicates.perceptual_hash import PERCEPTUAL_HASH, perceptual_hash
from tests.support import needs
from tests.support.drawing import blob, picture_of


@given(st.integers(0, 10**6))
def test_bucketing_finds_what_comparing_every_pair_would(seed):
    random = np.random.default_rng(seed)
    hashes = np.zeros(60, PERCEPTUAL_HASH)
    hashes["bits"] = np.repeat(random.integers(0, 2**64, 30, np.uint64), 2)
    for row in range(0, 60, 2):
        for bit in random.choice(64, random.integers(9), replace=False):
            hashes["bits"][row] ^= np.uint64(1) << np.uint64(bit)
    bits = hashes["bits"].tolist()
    pairs = itertools.combinations(range(60), 2)
    expected = [
        [a, b] for a, b in pairs if (bits[a] ^ bits[b]).bit_count() <= candidates.MAX_DIFFERING_BITS
    ]
    assert sorted(map(sorted, candidates.group(hashes, lambda *_: None))) == expected


def test_plain_colours_and_different_shapes_are_no_copies():
    images = [Image.new("RGB", (50, 50), colour) for colour in ("red", "blue", "white", "ivory")]
    data = b"".join(perceptual_hash(picture_of(image)) for image in [*images, *map(blob, range(8))])
    assert candidates.group(np.frombuffer(data, PERCEPTUAL_HASH), lambda *_: None) == []


def test_planted_copies_are_found_in_wang(tmp_path):
    found, true = measure_planted_copies(needs.data_set("wang/image.orig"), tmp_path)
    assert found >= 0.95
    assert true >= 0.95
