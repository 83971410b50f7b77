"""25 million short documents against a tenth of them, within 2 GB of memory.

    python ci/benchmarks/millions.py DATA SCRATCH [--documents 25000000]

Each text is spliced from three runs of six words, from posts of one forum. SCRATCH needs 12 GB.
"""

import argparse
from pathlib import Path

import pandas as pd
from processes import DSKCLUST, measure
from spliced import splice, text_bytes
from tables import write_table


def main(data, scratch, documents):
    runs, rows = [], []
    for size in documents // 10, documents:
        paths = splice(data / "forums", scratch / f"posts-{size}", size, words_per_part=6)
        options = "-o", scratch / "out", "--overwrite", "--memory-limit", "2GB"
        runs.append(run := measure(*DSKCLUST, "fit", *paths, *options))
        print(run.log, flush=True)
        rows.append(
            {
                "Documents": size,
                "Text, MB": round(text_bytes(paths) / 1e6),
                "Seconds": round(run.seconds),
                "Against a tenth": f"{run.seconds / runs[0].seconds:.1f}x",
                "CPU seconds": round(run.cpu_seconds),
                "Peak MB": round(run.megabytes),
            }
        )
    write_table("memory.md", "millions", pd.DataFrame(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--documents", type=int, default=25_000_000)
    main(**vars(parser.parse_args()))
