#!/usr/bin/env bash
# Name a few topics with a real model on a real llama.cpp server. It needs micromamba, and a
# $PYTHON that has the extras `embed` and `llm`, and the package gguf.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
micromamba create --yes --quiet --prefix "$work/llama" -c conda-forge 'llama.cpp=*=cpu*'
"${PYTHON:-python3}" ci/llm.py "$work/llama/bin/llama-server" "$work"
