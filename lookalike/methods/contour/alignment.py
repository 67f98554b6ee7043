"""This module aligns outlines elastically, and gives the distance between them."""

import numpy as np

from lookalike.arrays import Array, Floats, Integers, Pixels
from lookalike.indexes import EncodedQuery, Hits
from lookalike.methods.contour import descriptor, heights
from lookalike.methods.contour.descriptor import Shapes
from lookalike.methods.contour.heights import LEVELS, MIRRORED_ROWS, ROWS
from lookalike.methods.contour.outlines import POINTS
from lookalike.methods.legendre import descriptor as legendre
from lookalike.methods.reranking import SearchContext

STRETCHING_COST = 26
"""Of each step that isn't one point along both outlines, in quantised levels."""
WEIGHTS = np.array([1, 1.45]) * 3.6 / (POINTS * ROWS * LEVELS)
"""Of the two outlines' costs. A match that needs its slits closed is the poorer one."""
REGION_WEIGHT = 0.08
_FIRST, _NEIGHBOURS_OF_FIRST, _NEIGHBOURS = 100, 25, 10


def align(ours: Pixels, its: Pixels) -> tuple[Integers, Integers, bool]:
    """Return each of our points' partner and cost, and whether our outline is mirrored.

    Both are (ROWS, POINTS). This is the plain form of the compiled kernel.
    """
    partners, costs = _best_path(ours, its)
    other_partners, other_costs = _best_path(_mirrored(ours), its)
    if other_costs.sum() < costs.sum():
        return other_partners[::-1], other_costs[::-1], True
    return partners, costs, False


def _mirrored(rows: Pixels) -> Pixels:
    return rows[..., MIRRORED_ROWS, ::-1]


def _best_path(ours: Array, its: Array) -> tuple[Integers, Integers]:
    """Find the cheapest path from any start. A partner moves on by 0, 1 or 2 points."""
    gaps = np.abs(ours[:, :, None].astype(int) - its[:, None]).sum(axis=0)
    totals, steps = [gaps[0]], []
    for row in gaps[1:]:
        ways = np.array([np.roll(totals[-1], n) + STRETCHING_COST * (n != 1) for n in range(3)])
        steps.append(ways.argmin(axis=0))
        totals.append(row + ways.min(axis=0))
    backwards = [totals[-1].argmin()]
    for step in reversed(steps):
        backwards.append((backwards[-1] - step[backwards[-1]]) % POINTS)
    partners = np.array(backwards[::-1])
    return partners, np.diff(np.array(totals)[np.arange(POINTS), partners], prepend=0)


def rows_of(shapes: Shapes) -> Pixels:
    """Return the shapes' height functions, as (shapes, 2, ROWS, POINTS)."""
    rows = heights.height_functions(shapes.outlines.reshape(-1, POINTS, 2))
    return heights.quantised(rows).reshape(-1, 2, ROWS, POINTS)


def outline_distances(ours: Pixels, theirs: Pixels, pairs: tuple[Array, ...]) -> Floats:
    """Return the distances between numbered pairs of shapes, whose `rows_of` are given."""
    from lookalike.methods.contour.kernel import alignment_costs  # noqa: PLC0415  (loads LLVM)

    mirrors = np.ascontiguousarray(np.stack([ours, _mirrored(ours)], axis=2))
    costs = alignment_costs(mirrors, np.tile(theirs, 2), np.column_stack(pairs), STRETCHING_COST)
    nearer: Floats = (costs * WEIGHTS).min(axis=1)
    return nearer


def pairwise_distances(shapes: Shapes) -> Floats:
    """Return (n, n) distances of shapes that come best first. Only likely pairs are aligned."""
    regional = legendre.pairwise_distances(shapes.region)
    distances = descriptor.pairwise_estimates(shapes, regional)
    count = len(distances)
    wanted = np.where(np.arange(count) < _FIRST, _NEIGHBOURS_OF_FIRST, _NEIGHBOURS)
    radii = np.sort(distances, axis=1)[np.arange(count), wanted.clip(max=count - 1)]
    is_near = distances <= radii[:, None]
    pairs, rows = np.nonzero(np.triu(is_near | is_near.T, 1)), rows_of(shapes)
    aligned = outline_distances(rows, rows, pairs) + REGION_WEIGHT * regional[pairs]
    distances[pairs] = distances[pairs[::-1]] = aligned
    return distances


class Alignment:
    """This re-ranker replaces the index's estimates with aligned distances."""

    shortlist = 600

    def rerank(self, query: EncodedQuery, hits: Hits, context: SearchContext) -> Hits:
        shapes = Shapes.unpack(np.asarray(context.index.features(hits.ids)))
        rows, pairs = rows_of(shapes), (np.zeros(len(hits), int), np.arange(len(hits)))
        each = [
            outline_distances(rows_of(example), rows, pairs)
            + REGION_WEIGHT * descriptor.region_distances(example, shapes.region)
            for example in map(Shapes.unpack, query.features)
        ]
        distances = np.asarray(np.mean(each, axis=0), np.float32)
        distances[hits.distances == 0] = 0  # Rounding must not part a file from itself.
        return Hits(hits.ids, distances)[np.argsort(distances, kind="stable")]
