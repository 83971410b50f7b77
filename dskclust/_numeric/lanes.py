"""Adding weighted rows of a dense table, sixteen columns at a time.

Left to itself, LLVM vectorises only long loops, and these rows often have 16 or 32 columns.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from dskclust._numeric.bits import instruction
from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import Floats, Ints

LANES = 16


def padded(n_columns: int) -> int:
    return LANES * -(-n_columns // LANES)


@kernel
def add_rows(total: Floats, table: Any, rows: Ints, weights: Floats, span: tuple) -> None:
    """``total[a:b] += weights[i:j] @ table[rows[i:j], a:b]``, where `span` is ``(i, j, a, b)``.

    The table is `padded`, and `a` and `b` are whole lanes.
    """
    width, (at, stop, first, last) = table.shape[1], span
    while at + 4 <= stop:
        i, j, k, m = np.uint64(at), np.uint64(at + 1), np.uint64(at + 2), np.uint64(at + 3)
        offsets = rows[i] * width, rows[j] * width, rows[k] * width, rows[m] * width
        factors = weights[i], weights[j], weights[k], weights[m]
        for column in range(first, last, LANES):
            _add_lanes(total, table, column, offsets, factors)
        at += 4
    for rest in range(at, stop):
        for column in range(first, last, LANES):
            _add_lanes(total, table, column, (rows[rest] * width,), (weights[rest],))


@instruction
def _add_lanes(typing: Any, total: Any, table: Any, column: Any, offsets: Any, factors: Any) -> Any:
    floats = ir.VectorType(ir.FloatType(), LANES)
    first = ir.Constant(ir.VectorType(ir.IntType(32), LANES), [0] * LANES)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def lanes(kind: Any, array: Any, place: Any) -> Any:
            data = context.make_array(kind)(context, builder, array).data
            vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
            return builder.bitcast(builder.gep(data, [place]), vector.as_pointer())

        target = lanes(total, values[0], values[2])
        sums = builder.load(target, align=1)
        for n in range(offsets.count):
            place = builder.add(builder.extract_value(values[3], n), values[2])
            row = builder.load(lanes(table, values[1], place), align=1)
            row = builder.uitofp(row, floats) if table.dtype == types.uint8 else row
            factor = builder.extract_value(values[4], n)
            factor = builder.insert_element(ir.Constant(floats, None), factor, ir.IntType(32)(0))
            sums = builder.fadd(
                sums, builder.fmul(builder.shuffle_vector(factor, factor, first), row)
            )
        builder.store(sums, target, align=1)

    return types.void(total, table, column, offsets, factors), generate
