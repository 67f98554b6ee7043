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
def sort_by_list(postings: Array, lists: Array, starts: Array) -> Array:
    """Sort postings by counting. `starts` says where each list is to begin."""
    ordered, places = np.empty_like(postings), starts.copy()
    for at, number in enumerate(lists):
        ordered[places[number]] = postings[at]
        places[number] += 1
    return ordered


@kernel(fastmath=False)
def gather_nearest(probes: Any, postings: Array, ids: Array, limit: int, nearest: Any) -> None:
    """Improve each query point's nearest postings, of different contents, by those of some lists.

    Each probe is a point with one of its lists. `nearest` has a row for each point as it is, and
    then one for it mirrored. A key is the distance above the content's id, so that the order of
    import never decides.
    """
    points, sides, codes, starts, counts = probes
    keys, owners, poses = nearest
    for probe in range(len(points)):
        code = codes[probe]
        for at in range(starts[probe], starts[probe] + counts[probe]):
            posting = postings[at]
            distance = _bits_set(code ^ posting.code)
            if distance > limit or posting.row >= len(ids):
                continue
            slot = 2 * points[probe] + ((posting.pose ^ sides[probe]) & 1)
            place = keys[slot].argmax()
            if distance > keys[slot, place] >> DISTANCE_SHIFT:
                continue
            content = ids[posting.row]
            for other in range(keys.shape[1]):
                if owners[slot, other] == content:
                    place = other
            key = distance << DISTANCE_SHIFT | content >> 5
            if content and key < keys[slot, place]:
                keys[slot, place], owners[slot, place] = key, content
                poses[slot, place] = posting.pose >> 1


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
