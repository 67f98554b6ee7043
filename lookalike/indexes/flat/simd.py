"""This module spells out the innermost loop of every search in LLVM vectors.

Left to itself, the compiler keeps the running sums in memory and is several times slower.
"""

from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lookalike.indexes.blocks import CACHE_LINE
from lookalike.indexes.flat.tiles import LANES

_INDEX, _INT = ir.IntType(64), ir.IntType(32)
_TILES, _TILE, _START, _QUERIES, _FIRST, _OUT = range(6)
_FUSED = ("contract",)


def squared_distances_to(group: int) -> Any:
    """Make `f(tiles, tile, start, queries, first, out)`, for compiled code to call.

    For `group` queries q from `first` on, it sets
    out[q, :] = sum over d of (tiles[tile, start + d, :] - queries[q, d]) ** 2.
    A group shares each load, and the next tile is fetched from memory meanwhile.
    """
    width = min(LANES, _sums_in_registers() // group)  # So many lanes are summed at a time.

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def array(position: int) -> Any:
            return context.make_array(signature.args[position])(
                context, builder, arguments[position]
            )

        def address(position: int, *indices: Any) -> Any:
            kind = signature.args[position]
            return cgutils.get_item_pointer(context, builder, kind, array(position), indices)

        element = context.get_data_type(signature.args[_TILES].dtype)
        stored, floats = ir.VectorType(element, width), ir.VectorType(ir.FloatType(), width)
        queries = [builder.add(arguments[_FIRST], _INDEX(offset)) for offset in range(group)]
        dimensions = builder.extract_value(array(_QUERIES).shape, 1)
        for lane in map(_INDEX, range(0, LANES, width)):
            totals = [cgutils.alloca_once_value(builder, floats(None)) for _ in queries]
            with cgutils.for_range(builder, dimensions) as loop:
                dimension = builder.add(arguments[_START], loop.index)
                ahead = address(_TILES, builder.add(arguments[_TILE], _INDEX(1)), dimension, lane)
                _prefetch(builder, ahead, width * context.get_abi_sizeof(element))
                row = address(_TILES, arguments[_TILE], dimension, lane)
                values = builder.load(builder.bitcast(row, stored.as_pointer()), align=1)
                if stored != floats:
                    values = builder.sitofp(values, floats)
                for query, total in zip(queries, totals, strict=True):
                    target = builder.load(address(_QUERIES, query, loop.index))
                    difference = builder.fsub(values, broadcast(builder, target, width))
                    square = builder.fmul(difference, difference, flags=_FUSED)
                    builder.store(builder.fadd(builder.load(total), square, flags=_FUSED), total)
            for query, total in zip(queries, totals, strict=True):
                result = builder.bitcast(address(_OUT, query, lane), floats.as_pointer())
                builder.store(builder.load(total), result, align=1)

    def typed(_: Any, tiles: Any, _tile: Any, _start: Any, queries: Any, _q: Any, out: Any) -> Any:
        return types.void(tiles, types.int64, types.int64, queries, types.int64, out), generate

    return intrinsic(typed)


def _sums_in_registers() -> int:
    """Return how many floats fill half of the vector registers that Numba compiles for."""
    configured = vars(numba.config)["CPU_FEATURES"]
    features = binding.get_host_cpu_features().flatten() if configured is None else configured
    return 256 if "+avx512f" in features else 64


def broadcast(builder: Any, value: Any, lanes: int) -> Any:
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
