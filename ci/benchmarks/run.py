"""Run dskclust beside its peers on a folder of corpora, and rewrite their tables in the docs.

python ci/benchmarks/run.py DATA
"""

import subprocess
import sys
from pathlib import Path

# Each gets a new process, so that none inherits another's memory or threads.
SCRIPTS = [
    ["quality.py"],
    ["large.py"],
    ["made_up.py"],
    ["planted.py"],
    ["reuse.py"],
    ["refits.py"],
    ["passages.py"],
    ["categories.py"],
    ["ablation.py"],
    ["speed.py"],
    ["tfidf.py", "speed"],
    ["neighbors.py"],
    ["rachet_paper.py", "--only", "defaults"],
]

if __name__ == "__main__":
    (folder,) = sys.argv[1:]
    for script, *options in SCRIPTS:
        subprocess.run(
            [sys.executable, Path(__file__).parent / script, folder, *options], check=True
        )
