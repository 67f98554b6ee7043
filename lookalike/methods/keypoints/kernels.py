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
    ones: Array, others: Array, x_direction: int, turns: Array, limits: tuple[float, float]
) -> Array:
    """Tell which pairs of places agree with the best pair's turn and scale, each place once.

    `turns` has each pair's own, as a complex number. A pair may stray by a share of its distance
    from the best one, and by some pixels: these are the `limits`.
    """
    slack, reach = np.float32(limits[0] ** 2), np.float32(limits[1] ** 2)
    x, y = ones[:, 0] * np.float32(x_direction), ones[:, 1].copy()
    u, v, a, b = others[:, 0].copy(), others[:, 1].copy(), turns.real.copy(), turns.imag.copy()
    best = np.zeros(len(x), np.int32)
    agrees, most = best.copy(), 0
    for seed in range(len(x)):
        x0, y0, u0, v0, a0, b0 = x[seed], y[seed], u[seed], v[seed], a[seed], b[seed]
        most_change, count = np.float32(4) * slack * (a0 * a0 + b0 * b0), 0
        for at in range(len(x)):
            dx, dy, du, dv = x[at] - x0, y[at] - y0, u[at] - u0, v[at] - v0
            across, down = du - a0 * dx + b0 * dy, dv - a0 * dy - b0 * dx
            is_near = across * across + down * down < slack * (du * du + dv * dv) + reach
            da, db = a[at] - a0, b[at] - b0
            agrees[at] = is_near & (da * da + db * db < most_change)
            count += agrees[at]
        if count > most:
            best[:], most = agrees, count
    # SIFT gives a place twice if it has two directions.
    for places in (ones, others):
        cells = (places[:, 0] // 2 + 4096 * (places[:, 1] // 2)).astype(np.int32)
        for at in range(len(best)):
            for earlier in range(at if best[at] else 0):
                if best[earlier] and cells[earlier] == cells[at]:
                    best[at] = 0
    return best > 0
