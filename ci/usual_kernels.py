"""Print the kernels that a default fit calls, for the helpers that compile them ahead.

After adding a kernel or changing one's arguments, run:

    python ci/usual_kernels.py --write
"""

import sys
import tempfile
from pathlib import Path

from numba import types
from numba.core import event

import dskclust as dc
from dskclust._cli.demo import docstrings
from dskclust._numeric import ahead, jit


class Depth(event.Listener):
    """Kernels that are asked for while another compiles are part of that one."""

    depth = 0

    def on_start(self, _):
        self.depth += 1

    def on_end(self, _):
        self.depth -= 1


def spelled(kind) -> str:
    if isinstance(kind, types.Array):
        axes = [":"] * kind.ndim
        if kind.layout != "A":
            axes[-1 if kind.layout == "C" else 0] = "::1"
        array = f"{kind.dtype!r}[{', '.join(axes)}]"
        return array if kind.mutable else f"readonly({array})"
    if isinstance(kind, types.BaseNamedTuple):
        name = f"{kind.instance_class.__module__}:{kind.instance_class.__name__}"
        return f"named({name!r}, {listed(kind)})"
    return f"plain({listed(kind)})" if isinstance(kind, types.BaseTuple) else repr(kind)


def listed(kinds) -> str:
    return ", ".join(map(spelled, kinds))


def lines_of_a_fit() -> list[str]:
    lines, compiling = [], Depth()

    def note(request: jit.Request) -> None:
        if not compiling.depth:
            lines.append(f"{request.kernel} {listed(request.types)}\n")

    with (
        tempfile.TemporaryDirectory() as folder,
        event.install_listener("numba:compile", compiling),
        jit.watching(note),
    ):
        dc.cluster(docstrings(), output=Path(folder, "out"))
    return lines


if __name__ == "__main__":
    text = "".join(lines_of_a_fit())
    if "--write" in sys.argv:
        ahead.USUAL.write_text(text, encoding="utf-8")
    else:
        print(text, end="")
