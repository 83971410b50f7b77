"""Compiling kernels, and keeping them in numba's cache under a digest of their source."""

import hashlib
import logging
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])
compile_log = logging.getLogger("dskclust.kernels")
# No kernel is called from C, so none needs the wrapper for that, which is slow to compile.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_IMPORT = re.compile(r"^from (\S+) import (\([^)]*\)|.*)", re.MULTILINE)
_UNUSED_BY_KERNELS = ("dskclust._runtime", "dskclust._store", "dskclust.io")
_unannounced = threading.Lock()


def kernel(function: F) -> F:
    """Compile `function` on first use. It releases the GIL, so Dask supplies the threads."""
    return _compiled(function, counts_references=True)


def lean_kernel(function: F) -> F:
    """A `kernel` that makes no array, and so need not count references to any.

    Counting takes an atomic step for each array that is sliced, unpacked or passed on, which in
    a loop over rows can cost more than the work.
    """
    return _compiled(function, counts_references=False)


def inner_kernel(function: F) -> F:
    """A `lean_kernel` that only other kernels call.

    It compiles sooner, since it needs no entry from Python and no cache file of its own. But it
    is compiled twice if both an inner kernel and another kind call it.
    """
    return cast(F, register_jitable(_nrt=False, **_OPTIONS)(function))


def _compiled(function: F, counts_references: bool) -> F:
    options: dict[str, Any] = _OPTIONS | {"_nrt": counts_references}
    dispatcher: Any = numba.njit(function, **options)
    dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


class Request(NamedTuple):
    """The first call of a kernel, ``module:name``, with arguments of some types."""

    kernel: str
    types: tuple[Any, ...]
    must_compile: bool


_watchers: list[Callable[[Request], None]] = []


@contextmanager
def watching(watcher: Callable[[Request], None]) -> Iterator[None]:
    """Tell `watcher` of each request to the cache, from any thread, one at a time."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def announce(message: str) -> None:
    """Say why this run is slow, once in the life of the process."""
    if _unannounced.acquire(blocking=False):
        compile_log.info(message)


class _Cache(NullCache):
    """Numba's cache, with files of their own for each version, signature and processor.

    Plain ``cache=True`` misses a change to a callee or a constant in another file. It also lists
    all signatures and processors in one index, which processes that compile at once can mix up.
    """

    def __init__(self, function: Any) -> None:
        self._function, self._digest = function, _source_digest(function.__module__)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            files = self._files(sig, target_context)
        except RuntimeError:  # Numba found no folder that it can write to.
            announce(
                "Compiling code, which slows every run: there is nowhere to keep it. "
                "Set NUMBA_CACHE_DIR to a folder of your own."
            )
            return None
        # Numba would first import all that it needs to compile, for a tenth of a small fit's time.
        # Code that is already compiled needs only the runtime.
        rtsys.initialize(target_context)
        compiled = None
        with suppress(OSError):
            compiled = files._load_overload(sig, target_context)
        if compiled is None:
            announce("Compiling code for this machine, which makes this first run slower.")
        name = f"{self._function.__module__}:{self._function.__name__}"
        for watcher in list(_watchers):
            watcher(Request(name, sig, must_compile=compiled is None))
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        # A full or read-only disk must not stop the run.
        with suppress(RuntimeError, OSError):
            self._files(sig, data.target_context).save_overload(sig, data)

    def _files(self, sig: Any, target_context: Any) -> Any:
        """Numba names the files after the function, so it gets a copy with the key in its name."""
        target = target_context.codegen().magic_tuple(), vars(numba.config)["BOUNDSCHECK"]
        versions = self._digest, sys.version, numba.__version__, np.__version__
        key = hashlib.sha256(repr((versions, target, _type_names(sig))).encode()).hexdigest()
        renamed = FunctionType(self._function.__code__, {}, closure=self._function.__closure__)
        renamed.__qualname__ = f"{self._function.__name__}-{key[:24]}"
        return FunctionCache(renamed)


def _type_names(types: Any) -> list[Any]:
    """With the fields of named tuples, whose order the name of their type leaves out."""
    return [
        (str(kind), getattr(kind, "fields", ()), _type_names(getattr(kind, "types", ())))
        for kind in types
    ]


def _source_digest(module: str) -> str:
    """A digest of a module, and of all that it imports from its own package, however indirectly."""
    modules = [module]
    for name in modules:
        modules += sorted(_imports(name).difference(modules))
    return hashlib.sha256("".join(map(_source, modules)).encode()).hexdigest()


@cache
def _imports(module: str) -> set[str]:
    """The modules of its own package that `module` names in a ``from ... import``."""
    return {
        candidate
        for origin, names in _IMPORT.findall(_source(module))
        if origin.partition(".")[0] == module.partition(".")[0]
        for candidate in (origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", names)))
        if candidate in sys.modules and not candidate.startswith(_UNUSED_BY_KERNELS)
    }


@cache
def _source(module: str) -> str:
    return Path(str(sys.modules[module].__file__)).read_text(encoding="utf-8")
