import os
import subprocess
import sys
from pathlib import Path

from dskclust._numeric import ahead

SCRIPT = """
import time
from pathlib import Path
from dskclust._numeric import ahead, jit
from mine import first, last

ahead.USUAL = Path("list.txt")
compiled = []
with ahead.compiling_ahead(1), jit.watching(compiled.append):
    first(1)
    for _ in range(1200):
        if any(Path("cache").rglob("*last-*.nbc")):
            break
        time.sleep(0.1)
    print(last(1.5), *(request.kernel for request in compiled if request.must_compile))
"""
KERNELS = """
from dskclust._numeric.jit import kernel

@kernel
def first(x):
    return x + 1

@kernel
def last(x):
    return x * 2
"""


def test_a_helper_compiles_the_later_kernels_and_skips_outdated_lines(tmp_path):
    (tmp_path / "mine.py").write_text(KERNELS)
    (tmp_path / "list.txt").write_text("mine:first int64\nmine:last float64\nmine:gone int64\n")
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    said = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=env)
    assert said.split() == [b"3.0", b"mine:first"]


def test_the_list_is_nearly_what_a_fit_calls():
    script = Path(__file__).parents[2] / "ci" / "usual_kernels.py"
    called = set(subprocess.check_output([sys.executable, script], text=True).splitlines())
    listed = set(ahead.USUAL.read_text().splitlines())
    assert len(called & listed) >= 0.9 * len(called | listed), f"Run python {script} --write"
    for line in called:
        ahead.compile_line(line)
