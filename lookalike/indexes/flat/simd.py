"""This module spells out the innermost loop of every search in LLVM vectors.

Left to itself, the compiler keeps the running sums in memory and is several times slower.
LLVM splits these vectors to fit whichever registers the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lookalike.indexes.blocks import CACHE_LINE
from lookalike.indexes.flat.tiles import LANES

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INDEX, _INT = ir.IntType(64), ir.IntType(32)
_TILES, _TILE, _START, _QUERIES, _FIRST, _OUT = range(6)


def squared_distances_to(group: int) -> Any:
    """Make `f(tiles, tile, start, queries, first, out)`, for compiled code to call.

    For `group` queries q from `first` on, it sets
    out[q, :] = sum over d of (tiles[tile, start + d, :] - queries[q, d]) ** 2.
    A group shares each load, and the next tile is fetched from memory meanwhile.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def array(position: int) -> Any:
            return context.make_array(signature.args[position])(
                context, builder, arguments[position]
            )

        def address(position: int, *indices: Any) -> Any:
            kind = signature.args[position]
            return cgutils.get_item_pointer(context, builder, kind, array(position), indices)

        element = context.get_data_type(signature.args[_TILES].dtype)
        stored = ir.VectorType(element, LANES)
        queries = [builder.add(arguments[_FIRST], _INDEX(offset)) for offset in range(group)]
        totals = [cgutils.alloca_once_value(builder, _FLOATS(None)) for _ in queries]
        with cgutils.for_range(builder, builder.extract_value(array(_QUERIES).shape, 1)) as loop:
            dimension = builder.add(arguments[_START], loop.index)
            ahead = address(_TILES, builder.add(arguments[_TILE], _INDEX(1)), dimension, _INDEX(0))
            _prefetch(builder, ahead, LANES * context.get_abi_sizeof(element))
            row = address(_TILES, arguments[_TILE], dimension, _INDEX(0))
            values = builder.load(builder.bitcast(row, stored.as_pointer()), align=1)
            if stored != _FLOATS:
                values = builder.sitofp(values, _FLOATS)
            for query, total in zip(queries, totals, strict=True):
                target = broadcast(builder, builder.load(address(_QUERIES, query, loop.index)))
                difference = builder.fsub(values, target)
                square = builder.fmul(difference, difference, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), square, flags=["contract"]), total)
        for query, total in zip(queries, totals, strict=True):
            result = builder.bitcast(address(_OUT, query, _INDEX(0)), _FLOATS.as_pointer())
            builder.store(builder.load(total), result, align=1)

    def typed(_: Any, tiles: Any, _tile: Any, _start: Any, queries: Any, _q: Any, out: Any) -> Any:
        return types.void(tiles, types.int64, types.int64, queries, types.int64, out), generate

    return intrinsic(typed)


def broadcast(builder: Any, value: Any, lanes: int = LANES) -> Any:
    seeded = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _INDEX(0))
    return builder.shuffle_vector(seeded, seeded, ir.VectorType(_INT, lanes)(None))


def _prefetch(builder: Any, pointer: Any, size: int) -> None:
    """Emit a prefetch. It is only a hint, so it is harmless past the end of the array."""
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    read, second_level_cache, data = _INT(0), _INT(2), _INT(1)
    for offset in range(0, size, CACHE_LINE):
        line = builder.gep(builder.bitcast(pointer, cgutils.voidptr_t), [_INDEX(offset)])
        builder.call(prefetch, [line, read, second_level_cache, data])
