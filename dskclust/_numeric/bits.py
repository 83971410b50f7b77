"""Instructions on 64 bits, or on 64 numbers at once, for use in kernels.

LLVM does not find these by itself. They are portable IR: it picks the instructions.
"""

import sys
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 64

# Callers leave out an intrinsic's first parameter, which type checkers cannot follow.
instruction: Callable[[Any], Callable[..., Any]] = intrinsic


def _lanes(context: Any, builder: Any, kind: Any, value: Any, start: Any) -> Any:
    """``value[start : start + LANES]`` of an array, or a scalar in every lane."""
    vector = ir.VectorType(context.get_data_type(getattr(kind, "dtype", kind)), LANES)
    if isinstance(kind, types.Array):
        address = builder.gep(context.make_array(kind)(context, builder, value).data, [start])
        return builder.load(builder.bitcast(address, vector.as_pointer()), align=4)
    first = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _comparing(operator: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = (
            _lanes(context, builder, signature.args[i], args[i], args[2]) for i in (0, 1)
        )
        return builder.bitcast(builder.fcmp_ordered(operator, left, right), ir.IntType(LANES))

    return generate


@instruction
def above(_: Any, scores: Any, floors: Any, start: Any) -> Any:
    """One bit for each of the 64 scores from `start`: is it above its floor, or the one floor?"""

    floors = floors if isinstance(floors, types.Array) else types.float32
    return types.int64(scores, floors, types.int64), _comparing(">")


@instruction
def largest(_: Any, scores: Any, start: Any) -> Any:
    """The largest of the 64 scores from `start`, none of which is NaN."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        top = _lanes(context, builder, scores, *args)
        while half := top.type.count // 2:
            kind = ir.VectorType(ir.IntType(32), half)
            left, right = (
                builder.shuffle_vector(top, top, kind(list(range(i, i + half)))) for i in (0, half)
            )
            top = builder.select(builder.fcmp_ordered(">", left, right), left, right)
        return builder.extract_element(top, ir.IntType(32)(0))

    return types.float32(scores, types.int64), generate


@instruction
def below(_: Any, scores: Any, ceiling: Any, start: Any) -> Any:
    """One bit for each of the 64 scores from `start`: is it below the ceiling?"""
    return types.int64(scores, types.float32, types.int64), _comparing("<")


@instruction
def rank_among(_: Any, values: Any, n: Any, start: Any, ranks: Any) -> Any:
    """For each of the 64 `values` from `start`, write how many of the first `n` are smaller.

    Both arrays hold 32-bit integers below 2**31.
    """

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        source, target = (context.make_array(values)(context, builder, args[i]) for i in (0, 3))
        own = _lanes(context, builder, values, args[0], args[2])
        counts = cgutils.alloca_once_value(builder, own.type(None))
        with cgutils.for_range(builder, args[1]) as loop:
            other = builder.load(builder.gep(source.data, [loop.index]))
            others = _lanes(context, builder, values.dtype, other, None)
            is_smaller = builder.zext(builder.icmp_signed("<", others, own), own.type)
            builder.store(builder.add(builder.load(counts), is_smaller), counts)
        address = builder.bitcast(builder.gep(target.data, [args[2]]), own.type.as_pointer())
        builder.store(builder.load(counts), address, align=4)

    return types.void(values, types.uint64, types.uint64, values), generate


@instruction
def eight_bytes(_: Any, data: Any, start: Any) -> Any:
    """``data[start : start + 8]`` of contiguous bytes as one number, the first byte lowest."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = builder.gep(context.make_array(data)(context, builder, args[0]).data, [args[1]])
        value = builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)
        return value if sys.byteorder == "little" else builder.bswap(value)

    return types.uint64(data, types.uint64), generate


@instruction
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set, in the type of `bits`, or its width if it is 0."""
    return bits(bits), lambda _, b, __, args: b.cttz(args[0], ir.IntType(1)(0))


@instruction
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, b, __, args: b.ctpop(args[0])
