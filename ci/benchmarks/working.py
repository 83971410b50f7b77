"""How quick it is to work with a finished fit: edits, searches and exports, against `predict`.

python ci/benchmarks/working.py DATA

Each command runs in a new process, on `forums/` and on its first half, to show what memory does.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import dskclust as dc

QUERIES = ["nsa surveillance leaks", "my cat will not eat", "first road bike", "python homework"]


def measured(*arguments):
    """Wall seconds, CPU seconds and peak MB of one command."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "dskclust", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def commands(out, files):
    def to(name):
        return "-o", out.with_name(name), "--overwrite", "-q"

    return {
        "edit: rename": ("edit", out, "--rename", "3=Mine", *to("edited")),
        "edit: merge, split": ("edit", out, "--merge", "1,2", "--split", "1", *to("edited")),
        "predict": ("predict", out, *files, *to("labels.parquet")),
        "search documents": ("search", out, QUERIES[0], *files, "-q"),
        "a topic's documents": ("documents", out, *files, "--cluster", "0"),
        **{
            f"export .{ending}": ("export", out, *files, *to(f"topics.{ending}"))
            for ending in ("parquet", "csv", "xlsx")
        },
    }


def topic_search(out):
    result, times = dc.load(out), []
    for query in QUERIES * 5:
        start = time.perf_counter()
        result.search_topics(query)
        times.append(1000 * (time.perf_counter() - start))
    print(
        f"search_topics among {len(result.subtopics):,} subtopics: the first {times[0]:.0f} ms, "
        f"then {statistics.median(times[1:]):.1f} ms (at most {max(times[1:]):.1f})"
    )


def main(data, *options):
    files, rows = sorted(Path(data, "forums").glob("*.parquet")), {}
    with tempfile.TemporaryDirectory() as scratch:
        for size, part in (("half", files[: len(files) // 2]), ("whole", files)):
            out = Path(scratch, size)
            measured("fit", *part, "--time-column", "date", "-o", out, "-q", *options)
            for name, arguments in commands(out, part).items():
                figures = zip(("s", "CPU s", "MB"), measured(*arguments), strict=True)
                rows.setdefault(name, {}).update({(size, unit): x for unit, x in figures})
        print(pd.DataFrame(rows).T.round(1).to_string())
        topic_search(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
