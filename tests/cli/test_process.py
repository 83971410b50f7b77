import subprocess
import sys

SCRIPT = """
import sys, tempfile
from dskclust._cli.process import import_numpy, run_and_exit

def command():
    global folder
    import_numpy()
    import numpy as np, scipy.sparse
    print("numpy.testing" in sys.modules, np.testing.assert_equal.__name__, end="")
    folder = tempfile.TemporaryDirectory(dir=sys.argv[1])
    return {status}

run_and_exit(command)
"""


def run(status, folder):
    command = [sys.executable, "-c", SCRIPT.format(status=status), folder]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_quick_exit_keeps_the_status_the_output_and_the_cleaning_up(tmp_path):
    done = run(3, tmp_path)
    assert (done.returncode, done.stdout) == (3, "False assert_equal")
    assert not list(tmp_path.iterdir())


def test_an_unforeseen_error_is_shown(tmp_path):
    done = run("1 / 0", tmp_path)
    assert done.returncode == 1
    assert "ZeroDivisionError" in done.stderr
