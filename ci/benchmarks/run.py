"""Rewrite the manual's tables of quality, which do not need an idle machine.

python ci/benchmarks/run.py DATA
"""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = (
    *("quality", "large", "made_up", "planted", "reuse", "refits", "passages", "categories"),
    *("ablation", "names", "tfidf", "shapes", "kmeans", "dsnn_paper", "rachet_paper"),
)

if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    commands = [[f"ci/benchmarks/{name}.py"] for name in SCRIPTS] + [["-m", "ci.benchmarks.terms"]]
    # Each gets a new process, so that none inherits another's memory or threads.
    for command in commands:
        subprocess.run([sys.executable, *command, folder], check=True, cwd=ROOT)
