"""Time dskclust beside its peers, on an idle machine."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
import peers
from processes import DSKCLUST, measure
from sklearn.metrics import normalized_mutual_info_score
from tables import write_table

PAGE = "benchmarks.md"


def fit(source, output, *options):
    return *DSKCLUST, "fit", source, "-o", output, "--overwrite", "--quiet", *options


def timed(runs):
    """The median of a command's runs, with the range of their times."""
    median = sorted(runs)[len(runs) // 2]
    return median, f"{median.seconds:.2f} ({min(runs).seconds:.2f} to {max(runs).seconds:.2f})"


def compared(commands, repeats):
    """A row for each command. They take turns, so that a slow minute slows them all."""
    rounds = [[measure(*command) for command in commands.values()] for _ in range(repeats)]
    rows = {}
    for title, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        run, seconds = timed(runs)
        rows[title] = {"Seconds": seconds, "Peak MB": round(run.megabytes), "median": run.seconds}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Run")


def whole_process(folder, scratch, repeats):
    """From a file to labels, and for dskclust to a report too, in a new process."""
    tables = []
    for source in (folder / "arxiv", folder / "forums", folder / "text" / "20newsgroups.parquet"):
        truth = pd.read_parquet(source, columns=["label"])["label"]
        count, outputs = truth.nunique(), [scratch, scratch / "found", scratch / "given"]
        peer = sys.executable, peers.__file__, source, count, scratch / "labels.parquet"
        commands = {
            "scikit-learn, count given": peer,
            "dskclust": fit(source, outputs[1]),
            "dskclust, count given": fit(source, outputs[2], "--n-clusters", count),
        }
        table = compared(commands, repeats).reset_index()
        labels = [pd.read_parquet(output / "labels.parquet")["cluster"] for output in outputs]
        table.insert(0, "Corpus", source.stem)
        table.insert(
            3, "Speed-up", (table["median"][0] / table.pop("median")).map("{:.1f}x".format)
        )
        table["Clusters"] = [int(each.max()) + 1 for each in labels]
        table["NMI"] = [normalized_mutual_info_score(truth, each) for each in labels]
        tables.append(table)
    write_table(PAGE, "whole", pd.concat(tables))


def write_ratios(marker, commands, repeats):
    table = compared(commands, repeats)
    table.insert(
        1, "÷ the first", (table["median"] / table.pop("median").iloc[0]).map("{:.2f}".format)
    )
    write_table(PAGE, marker, table)


def start_up(folder, scratch, repeats):
    small = scratch / "small.parquet"
    pd.read_parquet(folder / "text" / "bbc.parquet").sample(100, random_state=0).to_parquet(small)
    command = fit(small, scratch / "out")
    commands = {
        '`python -c "import sklearn.cluster"`': (sys.executable, "-c", "import sklearn.cluster"),
        "`dskclust --help`": (*DSKCLUST, "--help"),
        "A fit of 100 documents": command,
        "The first such fit after installing, which compiles": (
            *("sh", "-c", f'NUMBA_CACHE_DIR=$(mktemp -d -p {scratch}) "$@"', "sh"),
            *command,
        ),
    }
    write_ratios("start", commands, repeats)


PARTS = {part.__name__: part for part in (whole_process, start_up)}


def main(folder, parts, repeats):
    # The first runs write the bytecode and the kernels, of a small fit and of one by regions.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    source = folder / "text" / "bbc.parquet"
    with tempfile.TemporaryDirectory() as scratch:
        measure(sys.executable, peers.__file__, source, 5, f"{scratch}/labels.parquet")
        for options in ((), ("--n-partitions", 2), ("--n-partitions", 2, "--n-clusters", 200)):
            measure(*fit(source, f"{scratch}/out", *options))
        for part in parts:
            PARTS[part](folder, Path(scratch), repeats)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=3)
    main(**vars(parser.parse_args()))
