"""Compiling a first fit's kernels on the spare cores.

Numba compiles one kernel at a time in a process, and only when it is called. `usual_kernels.txt`
lists the kernels of a default fit, with their types, in the order of their first calls. Helper
processes compile them from the end of the list, so the fit finds the later ones in the cache.
`ci/usual_kernels.py` writes the list. An outdated line costs time, and cannot change a result.
"""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from numba import types

from dskclust._numeric import jit

USUAL = Path(__file__).with_name("usual_kernels.txt")
_NOTATION: dict[str, Any] = vars(types) | {
    "readonly": lambda array: array.copy(readonly=True),
    "plain": lambda *members: types.BaseTuple.from_types(members),
    "named": lambda name, *members: types.BaseTuple.from_types(members, resolve_name(name)),
}
"""Types are written as in numba's signatures, which lack words for these three."""


def usual_names() -> set[str]:
    return {line.partition(" ")[0] for line in _usual_lines()}


@contextmanager
def compiling_ahead(n_helpers: int) -> Iterator[None]:
    """Start the helpers if one of the usual kernels proves not to be compiled yet."""
    usual = usual_names()
    helpers: list[subprocess.Popen[bytes]] = []

    def start(request: jit.Request) -> None:
        if request.must_compile and request.kernel in usual and not helpers:
            lines = _usual_lines()[::-1]
            # Without helpers, the fit compiles everything itself.
            with suppress(OSError):
                helpers.extend(_helper(lines[i::n_helpers]) for i in range(n_helpers))

    try:
        with jit.watching(start):
            yield
    finally:
        for helper in helpers:
            # Numba renames each file into place, so none is left half written.
            helper.kill()
            helper.wait()


def _usual_lines() -> list[str]:
    return USUAL.read_text(encoding="utf-8").splitlines()


def _helper(lines: Sequence[str]) -> subprocess.Popen[bytes]:
    own = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    silent: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    command = [sys.executable, "-P", "-m", __name__, *lines]
    return subprocess.Popen(command, env=os.environ | own, **silent)


def compile_line(line: str) -> None:
    name, _, signature = line.partition(" ")
    resolve_name(name).compile(tuple(eval(f"[{signature}]", _NOTATION)))


if __name__ == "__main__":
    # Compiling makes millions of objects, which frequent collections would scan again and again.
    gc.set_threshold(200_000, 20, 100)
    for given in sys.argv[1:]:
        with suppress(Exception):
            compile_line(given)
