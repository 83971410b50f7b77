import os
import subprocess
import sys

import pytest

SCRIPT = """
import logging
from concurrent.futures import ThreadPoolExecutor
from dskclust._numeric.jit import kernel

@kernel
def double(x):
    return 2 * x

logging.basicConfig(level="INFO")
print(*ThreadPoolExecutor(4).map(double, [1, 1.25, 1j, 2]))
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    env = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, tmp_path / "script.py"]
    return lambda **more: subprocess.Popen(command, env=env | more, **pipes)


def notices(process):
    output, errors = process.communicate()
    assert output == "2 2.5 2j 4\n", errors
    return errors.splitlines()


def test_processes_compile_at_once_and_say_so_only_the_first_time(start):
    said = [notices(process) for process in [start(), start()]]
    assert max(map(len, said)) == 1
    assert "Compiling code" in max(said)[0]
    assert not notices(start())


def test_kernels_run_with_nowhere_to_keep_them(start, tmp_path):
    # A file in a folder's place stops even root from writing there.
    (tmp_path / "__pycache__").touch()
    (notice,) = notices(start(HOME=str(tmp_path / "__pycache__")))
    assert "NUMBA_CACHE_DIR" in notice


CALLER = """
import logging
from package import callee
from package.callee import step
from dskclust._numeric.jit import kernel

@kernel
def run(x):
    return step(x) + callee.OFFSET

logging.basicConfig(level="INFO")
print(run(1))
"""
CALLEE = """
import numpy as np
from dskclust._numeric.jit import kernel
from package.constants import ENTRY
OFFSET, TABLE = {offset}, np.array([0, ENTRY])
@kernel
def step(x):
    return TABLE[x] {operator} 3
"""


def test_a_kernel_is_compiled_again_when_a_file_that_it_depends_on_changes(start, tmp_path):
    (package := tmp_path / "package").mkdir()
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)
    (tmp_path / "script.py").write_text("import package.unrelated, package.caller")
    parts = {"offset": 100, "entry": 5, "operator": "+", "unrelated": 0}
    for change, expected, compiles in [
        ({}, 108, True),
        ({"unrelated": 1}, 108, False),
        ({"operator": "*"}, 115, True),
        ({"offset": 200}, 215, True),
        ({"entry": 6}, 218, True),
    ]:
        parts |= change
        (package / "callee.py").write_text(CALLEE.format(**parts))
        (package / "constants.py").write_text(f"ENTRY = {parts['entry']}")
        (package / "unrelated.py").write_text(f"UNUSED = {parts['unrelated']}")
        output, errors = start(PYTHONDONTWRITEBYTECODE="1").communicate()
        assert (output, "Compiling" in errors) == (f"{expected}\n", compiles), errors
