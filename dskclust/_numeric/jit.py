"""Compiling kernels, and keeping them on disk under a digest of all that they were built from."""

import hashlib
import logging
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast
from uuid import uuid4

import numba
import numpy as np
from llvmlite.binding import parse_assembly, parse_bitcode
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

F = TypeVar("F", bound=Callable[..., Any])
compile_log = logging.getLogger("dskclust.kernels")
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_config: Any = numba.config
_unannounced = threading.Lock()


def kernel(function: F) -> F:
    """Compile `function` on first use. It releases the GIL, so Dask supplies the threads."""
    return _compiled(function, _OPTIONS | {"_nrt": True})


def lean_kernel(function: F) -> F:
    """A `kernel` that makes no array, and so need not count references to any.

    Counting takes an atomic step for each array that is sliced, unpacked or passed on, which in
    a loop over rows can cost more than the work.
    """
    return _compiled(function, _OPTIONS | {"_nrt": False})


def _compiled(function: F, options: dict[str, Any]) -> F:
    dispatcher: Any = numba.njit(function, **options)
    # Numba would import every installed package that extends it, and no kernel uses one.
    dispatcher._compilation_chain_init_hook = lambda: None
    dispatcher._cache = _Cache(function, options)
    return cast(F, dispatcher)


def start_runtime() -> None:
    """Set up what all kernels share now, rather than when the first is called."""
    with global_compiler_lock:
        rtsys.initialize(cpu_target.target_context)


def announce(message: str) -> None:
    """Say why this run is slow, once in the life of the process."""
    if _unannounced.acquire(blocking=False):
        compile_log.info(message)


class _Cache(NullCache):
    """One file for each kernel, signature and processor.

    Numba's own cache misses a change to a callee or a constant in another file, and its index
    is not safe when nodes with different processors share a folder. Here a file's name fixes
    its content, so there is no index and no lock.
    """

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self._function, self._options = function, options

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first load all of its compiler, which takes a quarter of a second.
        rtsys.initialize(target_context)
        name = self._file_name(sig, target_context)
        for folder in self._folders():
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                bitcode, parts = pickle.loads((folder / name).read_bytes())
                result = CompileResult._rebuild(target_context, *parts)
                result.library._get_module_for_linking = cache(partial(parse_bitcode, bitcode))
                return result
        if any(map(_is_writable, self._folders())):
            announce("Compiling kernels for this machine, which makes this first run slower.")
        else:
            announce(
                "Compiling kernels, which slows every run: there is nowhere to keep them. "
                "Set NUMBA_CACHE_DIR to a folder of your own."
            )
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        folder = next(filter(_is_writable, self._folders()), None)
        # Dynamic globals are addresses in this process.
        if folder is None or data.library.has_dynamic_globals:
            return
        (name, kind, (code, bitcode)), *parts, environments = data._reduce()
        # Only a kernel that another is compiled with needs its bitcode, which is slow to read.
        library = name, kind, (code, _stub(data.fndesc))
        # Loading an environment imports its module, and those of numba's own helpers are empty.
        environments = tuple(each for each in environments if each.consts)
        draft = folder / f"{uuid4().hex}.part"
        try:
            draft.write_bytes(dumps((bitcode, (library, *parts, environments))))
            draft.replace(folder / self._file_name(sig, data.target_context))
        except OSError:
            draft.unlink(missing_ok=True)

    def _folders(self) -> list[Path]:
        if _config.CACHE_DIR:
            return [Path(_config.CACHE_DIR, "dskclust")]
        beside = Path(self._function.__code__.co_filename).with_name("__pycache__")
        return [beside, Path(user_cache_dir("dskclust", appauthor=False))]

    def _file_name(self, sig: Any, target_context: Any) -> str:
        tools = sys.version, numba.__version__, np.__version__, _config.BOUNDSCHECK, self._options
        processor = target_context.codegen().magic_tuple()
        key = repr((tools, processor, _type_names(sig), self._source))
        return f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"

    @cached_property
    def _source(self) -> list[Any]:
        return list(_ingredients(self._function, (), set()))


def _stub(function: Any) -> bytes:
    """Bitcode that tells numba no more than which of a kernel's entries are defined."""
    names = function.llvm_func_name, function.llvm_cpython_wrapper_name
    module = parse_assembly("".join(f'define void @"{name}"() {{ ret void }}\n' for name in names))
    return bytes(module.as_bitcode())


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False


def _type_names(types: Any) -> list[Any]:
    """The name of a named tuple's type leaves out the order of its fields."""
    return [
        (str(kind), getattr(kind, "fields", ()), _type_names(getattr(kind, "types", ())))
        for kind in types
    ]


def _ingredients(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
    """All code and constants that numba would compile into a kernel that mentions `value`.

    `names` are those in the mentioning code, and so include the attributes read from a module.
    """
    if isinstance(value, ModuleType):
        yield value.__name__
        if _is_ours(value.__name__):
            members = [vars(value)[name] for name in names if name in vars(value)]
            yield from _ingredients(members, tuple(n for n in names if n not in vars(value)), seen)
    elif isinstance(function := getattr(value, "__wrapped__", value), FunctionType):
        yield function.__module__, function.__qualname__
        if function not in seen and (not seen or _is_ours(function.__module__)):
            seen.add(function)
            yield from _function_ingredients(function, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames[: value.co_argcount]
        yield from _ingredients(value.co_consts, names, seen)
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", ())
        for item in value:
            yield from _ingredients(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    else:
        yield repr(value), getattr(value, "_fields", ())


def _function_ingredients(function: FunctionType, seen: set[Any]) -> Iterator[Any]:
    names = tuple(_names(function.__code__))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return _ingredients([function.__code__, function.__defaults__, used, cells], names, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_ours(module: str) -> bool:
    """The code of the others is covered by their versions."""
    return module.partition(".")[0] not in {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}
