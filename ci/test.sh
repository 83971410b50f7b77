#!/usr/bin/env bash
# Make .venv with all that the checks need, then lint, check types and layers, and run the tests.
# Arguments go to pytest. The report's browser tests need chromium and firefox-esr on PATH, and
# are skipped without them.
set -euo pipefail
cd "$(dirname "$0")/.."

[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
.venv/bin/python -m pip install --quiet --disable-pip-version-check uv
.venv/bin/uv pip install --quiet --python .venv/bin/python --editable ".[test]"
export PATH=$PWD/.venv/bin:$PATH
# Tests start many processes, and each would compile every module again.
unset PYTHONDONTWRITEBYTECODE

ruff check .
ruff format --check .
mypy
lint-imports
pytest --quiet --numprocesses 2 --dist loadfile "$@"
