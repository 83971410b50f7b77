#!/usr/bin/env bash
# Make .venv with all that the checks need, then lint, check types and layers, and run the tests.
# Arguments go to pytest. The report's browser tests are skipped unless chromium is on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."

[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
.venv/bin/python -m pip install --quiet --disable-pip-version-check --editable ".[test]"
export PATH=$PWD/.venv/bin:$PATH

ruff check .
ruff format --check .
mypy
lint-imports
pytest --quiet --numprocesses 2 --dist loadfile "$@"
