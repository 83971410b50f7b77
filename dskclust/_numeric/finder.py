"""Looking for short patterns at 64 places of a text at once, for use in kernels."""

import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from dskclust._numeric.bits import LANES, instruction

STEP = np.uint64(LANES)
"""The number of places that one call of a finder looks at."""

_BYTES = ir.VectorType(ir.IntType(8), LANES)
_ONE_BYTE = r"\[(?:\\.|[^]])+\]|\\.|."


def finder(*patterns: str) -> Callable[..., Any]:
    """Make ``find(data, start, stop)``: bit `i` of it is set if a pattern begins at `start + i`.

    A pattern is a regular expression of single bytes and classes, with no repeat or group. The
    bytes from `stop` on are not read, and count as 0. `data` must be contiguous.
    """

    @instruction
    def find(_: Any, data: Any, start: Any, stop: Any) -> Any:
        parsed = [list(map(_ranges, re.findall(_ONE_BYTE, each, re.DOTALL))) for each in patterns]
        longest = max(map(len, parsed))

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            address = context.make_array(data)(context, builder, args[0]).data
            shifted = _shifted(builder, address, args[1], args[2], longest)
            found = [
                reduce(builder.and_, [_among(builder, shifted[i], r) for i, r in enumerate(each)])
                for each in parsed
            ]
            return builder.bitcast(reduce(builder.or_, found), ir.IntType(LANES))

        return types.uint64(data, types.uint64, types.uint64), generate

    return find


def _ranges(pattern: str) -> list[list[int]]:
    """The first and last byte of each run of those that match."""
    matches = [bool(re.match(pattern, chr(byte), re.DOTALL)) for byte in range(256)]
    edges = np.flatnonzero(np.diff(matches, prepend=False, append=False))
    return (edges.reshape(-1, 2) - [0, 1]).tolist()


def _shifted(builder: Any, address: Any, start: Any, stop: Any, n: int) -> list[Any]:
    """The 64 bytes from `start`, those from the next place on, and so on, `n` times."""
    source, left = builder.gep(address, [start]), builder.sub(stop, start)
    needed = left.type(LANES + n - 1)
    is_short = builder.icmp_unsigned("<", left, needed)
    padded = cgutils.alloca_once(builder, _BYTES.element, size=needed.constant)
    with builder.if_then(is_short):
        cgutils.memset(builder, padded, needed, 0)
        cgutils.raw_memcpy(builder, padded, source, left, 1)
    source = builder.select(is_short, padded, source)
    places = (builder.gep(source, [left.type(shift)]) for shift in range(n))
    return [builder.load(builder.bitcast(at, _BYTES.as_pointer()), align=1) for at in places]


def _among(builder: Any, values: Any, ranges: list[list[int]]) -> Any:
    tests = [
        builder.icmp_unsigned(
            "<=", builder.sub(values, _BYTES([first] * LANES)), _BYTES([last - first] * LANES)
        )
        for first, last in ranges
    ]
    return reduce(builder.or_, tests)
