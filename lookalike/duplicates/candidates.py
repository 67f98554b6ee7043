"""Grouping hashes that come from one picture, without comparing every pair."""

from collections.abc import Callable, Iterator

import numpy as np

from lookalike.arrays import Array, Integers, Mask

MAX_DIFFERING_BITS = 5
MAX_SKETCH_DIFFERENCE = 6
_MAX_RELATIVE_DIFFERENCE = 0.2
_WINDOW = 2000
_PAIRS_AT_ONCE = 10_000


def group(hashes: Array, progress: Callable[[int, int], None]) -> list[list[int]]:
    """Sets of two or more rows. `hashes` may be a mapped file: it is read in pieces."""
    bits = np.array(hashes["bits"])
    leaders = np.arange(len(bits))
    groups: dict[int, list[int]] = {}
    for left, right in _close_pairs(bits, progress):
        for start in range(0, len(left), _PAIRS_AT_ONCE):
            ones, others = (side[start : start + _PAIRS_AT_ONCE] for side in (left, right))
            apart = leaders[ones] != leaders[others]
            ones, others = ones[apart], others[apart]
            alike = _look_alike(hashes["sketch"][ones], hashes["sketch"][others])
            for one, other in zip(ones[alike], others[alike], strict=True):
                _join(leaders, groups, int(leaders[one]), int(leaders[other]))
    return list(groups.values())


def _close_pairs(
    bits: Integers, progress: Callable[[int, int], None]
) -> Iterator[tuple[Integers, Integers]]:
    """Cut into one part more than may differ, two close hashes must agree in some part."""
    parts = MAX_DIFFERING_BITS + 1
    for part in range(parts):
        progress(part, parts)
        # Interleaved, since neighbouring bits are correlated and would crowd a few buckets.
        mask = np.uint64(sum(1 << bit for bit in range(part, 64, parts)))
        order = np.lexsort((bits, bits & mask))
        ordered, starts = bits[order], np.arange(len(bits))
        for gap in range(1, _WINDOW):
            starts = starts[: np.searchsorted(starts, len(bits) - gap)]
            differing = ordered[starts] ^ ordered[starts + gap]
            in_bucket = differing & mask == 0
            close = starts[in_bucket & (np.bitwise_count(differing) <= MAX_DIFFERING_BITS)]
            yield order[close], order[close + gap]
            if not len(starts := starts[in_bucket]):
                break


def _look_alike(ones: Array, others: Array) -> Mask:
    """The difference must also be small beside the contrast, or all pale pages would match."""
    ones, others = ones.astype(np.float32), others.astype(np.float32)
    difference = np.sqrt(np.mean(np.square(ones - others), axis=1))
    contrast = np.sqrt(ones.reshape(-1, ones.shape[1] // 3, 3).var(axis=1).mean(axis=1))
    alike: Mask = difference <= np.clip(
        _MAX_RELATIVE_DIFFERENCE * contrast, 0.5, MAX_SKETCH_DIFFERENCE
    )
    return alike


def _join(leaders: Integers, groups: dict[int, list[int]], one: int, other: int) -> None:
    if one != other:
        smaller, larger = sorted((groups.pop(row, [row]) for row in (one, other)), key=len)
        leaders[smaller] = leader = int(leaders[larger[0]])
        larger += smaller
        groups[leader] = larger
