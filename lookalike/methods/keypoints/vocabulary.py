"""This module turns a descriptor into its visual word and its binary code.

A descriptor is split into the half that a mirror leaves alone and the half that it negates. Each
half has its own codebook and its own bits, so mirroring a point only flips known bits.
`scripts/learn_vocabulary.py` made the codebooks.
"""

from functools import cache
from importlib.resources import files

import numpy as np

from lookalike.arrays import Array, Floats, Integers

WORDS_A_HALF = 1024
DIMENSIONS = 32
"""Of each half, after PCA."""
FILE = "vocabulary.npz"


def halves(descriptors: Floats) -> Floats:
    """Split descriptors into two halves.

    (2, count, 64). A mirror reverses SIFT's rows of cells, and negates its angles.
    """
    cells = descriptors.reshape(-1, 4, 4, 8)
    upper, lower = cells[:, :2], cells[:, :1:-1][..., -np.arange(8)]
    return np.stack([upper + lower, upper - lower]).reshape(2, -1, 64)


def quantise(descriptors: Floats, probes: int) -> tuple[Array, Array]:
    """Return each one's nearest words, (count, probes), and its code as four 32-bit parts.

    The parts alternate between the two halves.
    """
    learnt = _learnt()
    reduced = (halves(descriptors) - learnt["means"]) @ learnt["axes"]
    signs = np.packbits(reduced @ learnt["planes"] > 0, axis=2).view("<u4")
    codes = signs.transpose(1, 2, 0).reshape(-1, 4)
    costs = np.pad(reduced, [(0, 0), (0, 0), (0, 1)], constant_values=1) @ learnt["costs"]
    if probes == 1:
        even, odd = costs.argmin(axis=2)
        return (even * WORDS_A_HALF + odd)[:, None], codes
    (even, odd), (even_costs, odd_costs) = _smallest(costs, probes // 2)
    pairs = (even_costs[:, :, None] + odd_costs[:, None]).reshape(len(even), (probes // 2) ** 2)
    words = (even[:, :, None] * WORDS_A_HALF + odd[:, None]).reshape(pairs.shape)
    return np.take_along_axis(words, pairs.argsort(axis=1)[:, :probes], axis=1), codes


def _smallest(costs: Floats, count: int) -> tuple[Integers, Floats]:
    """Find the smallest few by repeated minima, which is several times quicker than a partition."""
    places, values = [], []
    for _ in range(count):
        places.append(costs.argmin(axis=2, keepdims=True))
        values.append(np.take_along_axis(costs, places[-1], axis=2))
        np.put_along_axis(costs, places[-1], np.inf, axis=2)
    return np.concatenate(places, axis=2), np.concatenate(values, axis=2)


@cache
def _learnt() -> dict[str, Floats]:
    with files(__package__).joinpath(FILE).open("rb") as file, np.load(file) as stored:
        learnt = {name: stored[name].astype(np.float32) for name in stored.files}
    # With a 1 after a vector, one product gives its distances to the centres, but for a constant.
    lengths = np.square(learnt["centres"]).sum(axis=1, keepdims=True) / 2
    return learnt | {"costs": np.concatenate([-learnt["centres"], lengths], axis=1)}
