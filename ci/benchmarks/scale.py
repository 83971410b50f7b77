"""Millions of documents on two worker processes, within a memory budget of 2 GB."""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from processes import DSKCLUST, measure, side_by_side
from sklearn.metrics import normalized_mutual_info_score
from tables import write_table

PAGE = "benchmarks.md"
COPIES = 10
BUDGET = "--workers", 2, "--memory-limit", "2GB", "--overwrite"
MASTER = re.compile(r"^(?:cluster|group) the sample +([\d.]+) s$", re.MULTILINE)


def recombine(source, folder):
    """Write files of distinct texts, each joined from thirds of three texts of one category."""
    table = pd.read_parquet(source, columns=["text", "label"])
    thirds = [
        [" ".join(w[len(w) * i // 3 : len(w) * (i + 1) // 3]) for i in range(3)]
        for w in map(str.split, table["text"])
    ]
    members = table.groupby("label").indices.values()
    folder.mkdir(parents=True)
    for number in range(COPIES):
        rng, donors = np.random.default_rng(number), np.empty((len(table), 3), int)
        for rows in members:
            donors[rows] = rng.choice(rows, (len(rows), 3))
        texts = [f"{thirds[a][0]} {thirds[b][1]} {thirds[c][2]}" for a, b, c in donors.tolist()]
        ids = number * len(table) + np.arange(len(table))
        part = pd.DataFrame({"id": ids, "text": texts, "label": table["label"]})
        part.to_parquet(folder / f"part-{number}.parquet", row_group_size=25_000)


def large(folder, scratch):
    data, out = scratch / "recombined", scratch / "out"
    if not data.exists():
        recombine(folder / "arxiv", data)
    runs = {
        "D-SNN, a tenth": ("fit", data / "part-0.parquet", "--n-clusters", 172),
        "RACHET": ("fit", data, "--n-clusters", 172, "--method", "rachet"),
        "D-SNN, 2,000 clusters": ("fit", data, "--n-clusters", 2000),
        "D-SNN, one worker": ("fit", data, "--n-clusters", 172, "--workers", 1),
        "D-SNN": ("fit", data, "--n-clusters", 172),
        "`predict`": ("predict", out / "model", data),
    }
    rows = []
    for title, arguments in runs.items():
        fitting = arguments[0] == "fit"
        labels = (out if fitting else scratch) / "labels.parquet"
        run = measure(
            *DSKCLUST, arguments[0], *BUDGET, *arguments[1:], "-o", out if fitting else labels
        )
        truth = pd.read_parquet(arguments[1 if fitting else 2], columns=["label"])["label"]
        found = pd.read_parquet(labels)["cluster"]
        serial = run.own_cpu_seconds + sum(map(float, MASTER.findall(run.log)))
        rows.append(
            {
                "Run": title,
                "Documents": len(found),
                "Seconds": round(run.seconds),
                "Peak MB": round(run.megabytes),
                "CPU seconds": round(run.cpu_seconds),
                "Serial share": f"{serial / run.cpu_seconds:.1%}",
                "NMI": normalized_mutual_info_score(truth.factorize()[0], found),
            }
        )
        print(rows[-1], flush=True)
    write_table(PAGE, "large", pd.DataFrame(rows))


def workers(folder, scratch):
    fit = (
        *DSKCLUST,
        "fit",
        folder / "arxiv",
        "--n-clusters",
        172,
        "-o",
        scratch / "out",
        "--overwrite",
    )
    runs = side_by_side(*((*fit, "--quiet", "--workers", count) for count in (1, 2)))
    rows = [
        [count, f"{run.seconds:.1f}", f"{runs[0].seconds / run.seconds:.2f}x"]
        for count, run in zip((1, 2), runs, strict=True)
    ]
    write_table(PAGE, "workers", pd.DataFrame(rows, columns=["Workers", "Seconds", "Speed-up"]))


PARTS = {"large": large, "workers": workers}


def main(folder, scratch=None, parts=tuple(PARTS)):
    with tempfile.TemporaryDirectory() as temporary:
        for part in parts:
            PARTS[part](Path(folder), Path(scratch or temporary))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--scratch", help="a folder in which to keep the large corpus")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    main(**vars(parser.parse_args()))
