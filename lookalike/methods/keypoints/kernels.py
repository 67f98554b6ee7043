"""These are the compiled loops of `keypoints`."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from lookalike.arrays import Array
from lookalike.indexes.flat.compiling import kernel

DISTANCE_SHIFT = 56


def _population_count(_: Any, number: Any) -> Any:
    return numba.int64(number), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


_bits_set: Any = intrinsic(_population_count)


@kernel(fastmath=False)
def order_by_word(words: Array, starts: Array) -> Array:
    """Sort by counting. `starts` arrives as zeros, and leaves with where each word begins."""
    for word in words:
        starts[word + 2] += 1
    for word in range(2, len(starts)):
        starts[word] += starts[word - 1]
    order = np.empty(len(words), np.uint32)
    for at, word in enumerate(words):
        order[starts[word + 1]] = at
        starts[word + 1] += 1
    return order


@kernel(fastmath=False)
def gather_nearest(query: Any, postings: Any, ids: Array, limit: int, nearest: Any) -> None:
    """Improve each query point's nearest postings, of different contents, by those of a segment.

    A key is the distance above the content's id, so that the order of import never decides.
    """
    (words, codes), (starts, rows, poses, listed) = query, postings
    keys, owners, found_poses = nearest
    for point in range(len(words)):
        nearest, code = keys[point], codes[point]
        worst = nearest.argmax()
        for word in words[point]:
            for at in range(starts[word], starts[word + 1]):
                distance = _bits_set(code ^ listed[at])
                if distance > limit or distance > nearest[worst] >> DISTANCE_SHIFT:
                    continue
                content = ids[rows[at]]
                key, place = distance << DISTANCE_SHIFT | content >> 5, worst
                for other in range(len(nearest)):
                    if owners[point, other] == content:
                        place = other
                if content and key < nearest[place]:
                    nearest[place], owners[point, place] = key, content
                    found_poses[point, place] = poses[at]
                    worst = nearest.argmax()


@kernel(fastmath=False)
def nearest_codes(codes: Array, others: Array) -> tuple[Array, Array]:
    """Return the nearest of `others` to each of `codes`, and how many bits differ."""
    first, second = others[:, 0].copy(), others[:, 1].copy()
    best = np.empty(len(codes), np.int64)
    for at in range(len(codes)):
        one, two, least = codes[at, 0], codes[at, 1], 1 << 30
        for other in range(len(first)):
            distance = _bits_set(one ^ first[other]) + _bits_set(two ^ second[other])
            least = min(least, distance << 16 | other)
        best[at] = least
    return best & 0xFFFF, best >> 16


@kernel(fastmath=True)
def largest_consensus(
    ones: Array, others: Array, turns: Array, slack: float, reach: float
) -> Array:
    """Return the pairs that agree with the best one's turn and scale. Inputs are complex."""
    best = np.zeros(len(ones), np.bool_)
    agrees, most = best.copy(), 0
    for seed in range(len(ones)):
        turn, count = turns[seed], 0
        for at in range(len(ones)):
            offset = others[at] - others[seed]
            error, change = offset - turn * (ones[at] - ones[seed]), turns[at] - turn
            agrees[at] = error.real**2 + error.imag**2 < slack**2 * (
                offset.real**2 + offset.imag**2
            ) + reach**2 and change.real**2 + change.imag**2 < 4 * slack**2 * (
                turn.real**2 + turn.imag**2
            )
            count += agrees[at]
        if count > most:
            best[:], most = agrees, count
    return best
