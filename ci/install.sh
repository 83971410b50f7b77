#!/usr/bin/env bash
# Install dskclust outside the checkout, with the lowest stated version of each dependency: from a
# built wheel and then from a git URL (which takes the last commit). Run the demo each time, on
# threads and then on worker processes. Then run the tests against what was installed.
# Arguments replace the tests to run. PYTHON names the interpreter.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH PYTHONDONTWRITEBYTECODE
export NUMBA_CACHE_DIR=$scratch/kernels

"${PYTHON:-python3}" -m venv venv

pip() {
    venv/bin/python -m pip --quiet --disable-pip-version-check "$@"
}

# uv installs the dependencies in seconds, where pip takes minutes.
install_lowest() {
    venv/bin/uv pip install --quiet --python venv/bin/python --constraint lowest.txt "$@"
}

run_demo() {
    venv/bin/dskclust demo --quiet -o "$@"
    venv/bin/python - "$1" <<'PYTHON'
import sys
from importlib.resources import files
from pathlib import Path

import dskclust as dc

assert Path(dc.__file__).resolve().is_relative_to(Path.cwd()), dc.__file__
assert (files("dskclust") / "py.typed").is_file()
result = dc.load(sys.argv[1])
assert len(result.labels) > 1000 and result.n_clusters > 1, result
assert result.predict(["the scheduler sends a task to a worker"])[0] >= 0
assert Path(sys.argv[1], "report.html").stat().st_size > 10_000
print(f"{sys.argv[1]}: {result}")
PYTHON
}

pip install uv
pip wheel --no-deps --wheel-dir dist "$checkout"
venv/bin/python "$checkout/ci/lowest.py" > lowest.txt
install_lowest dist/dskclust-*.whl
run_demo from-wheel

# The first install showed that the declared dependencies are enough, so they can stay.
pip uninstall --yes dskclust
rm -rf venv/lib/python*/site-packages/dskclust
pip install "git+file://$checkout"
run_demo from-git --workers 2

# The tests come without the source beside them, and their tools only now, as those could hide a
# missing dependency. By default they are those that lean most on the libraries: reading, exporting,
# the history and the commands. Give `tests` for all.
install_lowest "$(echo dist/dskclust-*.whl)[test]"
cp -r "$checkout"/{tests,docs,examples,ci,*.md,LICENSE,pyproject.toml} .
usual=(tests/io tests/cli/test_errors.py tests/pipeline/test_{export,workbook,history}.py)
venv/bin/python -m pytest --quiet "${@:-${usual[@]}}"
