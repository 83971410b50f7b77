"""The one home of numba's options."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` on first use. It releases the GIL, so Dask supplies the threads."""
    return _compiled(function)


def reordering_kernel(function: F) -> F:
    """Like `kernel`, but sums may be reordered, which lets dot products use SIMD."""
    return _compiled(function, fastmath={"reassoc", "nsz", "contract"})


def _compiled(function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(function, cache=True, **options))
    except RuntimeError:
        # Neither the install nor the home folder is writable: compile in each process.
        return cast(F, numba.njit(function, **options))
