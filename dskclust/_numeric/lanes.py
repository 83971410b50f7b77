"""Adding weighted rows of a dense table, with the sums kept in registers.

Left to itself, LLVM vectorises only long loops, and these rows often have 16 or 32 columns.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from dskclust._numeric.bits import instruction
from dskclust._numeric.jit import inner_kernel
from dskclust._numeric.matrix import Floats, Ints

LANES = 16
_FUSED = ["contract"]
"""Lets LLVM multiply and add in one instruction."""


def padded(n_columns: int) -> int:
    return LANES * -(-n_columns // LANES)


@inner_kernel
def add_rows(total: Floats, table: Any, rows: Ints, weights: Floats, span: tuple) -> None:
    """``total[a:b] += weights[i:j] @ table[rows[i:j], a:b]``, where `span` is ``(i, j, a, b)``.

    The table is `padded`, and `a` and `b` are whole lanes.
    """
    start, stop, column, last = span
    while column + 4 * LANES <= last:
        _add_64(total, table, rows, weights, (start, stop, column))
        column += 4 * LANES
    if column + 2 * LANES <= last:
        _add_32(total, table, rows, weights, (start, stop, column))
        column += 2 * LANES
    if column < last:
        _add_16(total, table, rows, weights, (start, stop, column))


def _adder(n_lanes: int) -> Any:
    """`add_rows` for that many of the table's columns, from a given one."""
    floats, index = ir.VectorType(ir.FloatType(), n_lanes), ir.IntType(64)
    everywhere = ir.VectorType(ir.IntType(32), n_lanes)(None)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        total, table, rows, weights = (
            context.make_array(signature.args[i])(context, builder, values[i]) for i in range(4)
        )
        start, stop, column = cgutils.unpack_tuple(builder, values[4])

        def lanes(array: Any, place: Any) -> Any:
            vector = ir.VectorType(array.data.type.pointee, n_lanes)
            return builder.bitcast(builder.gep(array.data, [place]), vector.as_pointer())

        target, width = lanes(total, column), builder.extract_value(table.shape, 1)
        sums = cgutils.alloca_once_value(builder, builder.load(target, align=1))
        with cgutils.for_range(builder, stop, start) as loop:
            number = builder.load(builder.gep(rows.data, [loop.index]))
            place = builder.add(builder.mul(builder.zext(number, index), width), column)
            row = builder.load(lanes(table, place), align=1)
            row = row if row.type == floats else builder.uitofp(row, floats)
            weight = builder.load(builder.gep(weights.data, [loop.index]))
            weight = builder.insert_element(floats(None), weight, ir.IntType(32)(0))
            weight = builder.shuffle_vector(weight, weight, everywhere)
            product = builder.fmul(weight, row, flags=_FUSED)
            builder.store(builder.fadd(builder.load(sums), product, flags=_FUSED), sums)
        builder.store(builder.load(sums), target, align=1)

    @instruction
    def add(_: Any, total: Any, table: Any, rows: Any, weights: Any, span: Any) -> Any:
        return types.void(total, table, rows, weights, types.UniTuple(types.int64, 3)), generate

    return add


_add_16, _add_32, _add_64 = (_adder(n * LANES) for n in (1, 2, 4))
