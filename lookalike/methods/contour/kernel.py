"""This module compiles `alignment.align`, its oracle, with a vector lane for each start."""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lookalike.arrays import Integers, Pixels
from lookalike.indexes.flat.compiling import kernel
from lookalike.indexes.flat.simd import broadcast


@kernel(fastmath=True)
def alignment_costs(ours: Pixels, theirs: Pixels, pairs: Integers, stretching: int) -> Integers:
    """Return the least cost in the better mirror, as (pairs, outlines).

    `ours` is (shapes, outlines, mirrors, 16, 64). `theirs` is (shapes, outlines, 16, 128), with
    each row twice over, so that a run of points needn't wrap.
    """
    costs = np.empty((len(pairs), ours.shape[1]), np.int64)
    for pair in range(len(pairs)):
        for outline in range(ours.shape[1]):
            our_rows, its = ours[pairs[pair, 0], outline], theirs[pairs[pair, 1], outline]
            costs[pair, outline] = _least_cost(our_rows, its, np.int16(stretching))
    return costs


_POINTS, _ROWS = 64, 16
_INDEX, _SHORT = ir.IntType(64), ir.IntType(16)
_BYTES, _SHORTS = ir.VectorType(ir.IntType(8), _POINTS), ir.VectorType(_SHORT, _POINTS)


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit the loop. Lane s of `totals` is the best path whose partner lies s points further on."""
    our_rows, its = (
        context.make_array(signature.args[at])(context, builder, arguments[at]).data
        for at in (0, 1)
    )

    def choose(test: str, one: Any, other: Any) -> Any:
        return builder.select(builder.icmp_unsigned(test, one, other), one, other)

    def rotated(vector: Any, by: int) -> Any:
        lanes = [(lane + by) % _POINTS for lane in range(_POINTS)]
        return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), _POINTS)(lanes))

    def gap(mirror: int, row: int, point: Any) -> Any:
        ours = builder.gep(our_rows, [builder.add(point, _INDEX((mirror * _ROWS + row) * _POINTS))])
        run = builder.gep(its, [builder.add(point, _INDEX(2 * row * _POINTS))])
        one = broadcast(builder, builder.load(ours), _POINTS)
        other = builder.load(builder.bitcast(run, _BYTES.as_pointer()), align=1)
        return builder.sub(choose(">", one, other), choose("<", one, other))

    stretching = broadcast(builder, arguments[2], _POINTS)
    both = [cgutils.alloca_once_value(builder, _SHORTS(None)) for _ in range(2)]
    with cgutils.for_range(builder, _INDEX(_POINTS)) as loop:
        for mirror, totals in enumerate(both):
            before = builder.load(totals)
            stretched = builder.add(
                choose("<", rotated(before, 1), rotated(before, -1)), stretching
            )
            now = choose("<", before, stretched)
            for rows in (range(_ROWS // 2), range(_ROWS // 2, _ROWS)):
                gaps = reduce(builder.add, [gap(mirror, row, loop.index) for row in rows])
                now = builder.add(now, builder.zext(gaps, _SHORTS))
            builder.store(now, totals)
    least = choose("<", *map(builder.load, both))
    for by in (32, 16, 8, 4, 2, 1):
        least = choose("<", least, rotated(least, by))
    return builder.extract_element(least, _INDEX(0))


def _typed(_: Any, our_rows: Any, its: Any, stretching: Any) -> Any:
    return types.uint16(our_rows, its, stretching), _generate


_least_cost: Any = intrinsic(_typed)
