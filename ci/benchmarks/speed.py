"""Time dskclust beside its peers, on an idle machine."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import corpora
import numpy as np
import pandas as pd
import peers
from processes import DSKCLUST, measure, side_by_side
from sklearn.metrics import normalized_mutual_info_score
from tables import write_table

import dskclust as dc

PAGE = "benchmarks.md"


def fit(source, output, *options):
    return *DSKCLUST, "fit", source, "-o", output, "--overwrite", "--quiet", *options


def median_seconds(function, repeats=3):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds))


def whole_process(folder, scratch):
    """From a file to labels, and for dskclust to a report too, in a new process."""
    rows = []
    for source in (folder / "arxiv", folder / "text" / "20newsgroups.parquet"):
        truth = pd.read_parquet(source, columns=["label"])["label"]
        count, out = truth.nunique(), scratch / "out"
        commands = {
            "scikit-learn": (
                DSKCLUST[0],
                peers.__file__,
                source,
                count,
                scratch / "labels.parquet",
            ),
            "dskclust": fit(source, scratch / "given", "--n-clusters", count),
            "dskclust, RACHET": fit(source, out, "--n-clusters", count, "--method", "rachet"),
            "dskclust, count found": fit(source, scratch / "found"),
        }
        runs = side_by_side(*commands.values())
        for title, run, result in zip(commands, runs, (".", "given", "out", "found"), strict=True):
            labels = pd.read_parquet(scratch / result / "labels.parquet")["cluster"]
            rows.append(
                {
                    "Set": source.stem,
                    "Tool": title,
                    "Seconds": f"{run.seconds:.1f}",
                    "Speed-up": f"{runs[0].seconds / run.seconds:.1f}x",
                    "Peak MB": round(run.megabytes),
                    "Clusters": int(labels.max()) + 1,
                    "NMI": normalized_mutual_info_score(truth, labels),
                }
            )
    write_table(PAGE, "whole", pd.DataFrame(rows))


def fit_only(folder, scratch):
    """From a matrix of counts to labels, on the sets of over 10,000 documents."""
    rows = []
    for corpus in (corpora.load(folder, name) for name in corpora.SUITE):
        if len(corpus.labels) > 10_000:
            X, count = corpus.counts, corpus.n_classes
            ours = median_seconds(lambda X=X, count=count: dc.DSNN(count).fit(X))
            theirs = median_seconds(lambda X=X, count=count: peers.sib(X, count, 0), 1)
            rows.append([corpus.name, f"{theirs:.1f}", f"{ours:.2f}", f"{theirs / ours:.1f}x"])
    write_table(PAGE, "fit", pd.DataFrame(rows, columns=["Set", "sIB (s)", "DSNN (s)", "Speed-up"]))


def interfaces(folder, scratch):
    """Each feature through each interface, on a small input and a large one."""
    table = {}
    for source in (folder / "text" / "bbc.parquet", folder / "arxiv"):
        texts = pd.read_parquet(source, columns=["text"])["text"].tolist()
        column = f"{source.stem}, {len(texts):,} documents (s)"
        table[column] = {
            title: f"{seconds:.2f}" for title, seconds in _timings(source, texts, scratch)
        }
    write_table(PAGE, "interfaces", pd.DataFrame(table).rename_axis("Call"))


def _timings(source, texts, scratch):
    out, repeats = scratch / "out", 3 if len(texts) < 10_000 else 1
    X = dc.TfidfVectorizer(min_df=2).fit_transform(texts).compute()
    model, result = dc.DSNN().fit(X), dc.cluster(source)
    calls = {
        "TfidfVectorizer().fit_transform(texts)": lambda: dc.TfidfVectorizer(
            min_df=2
        ).fit_transform(texts),
        "DSNN().fit(X)": lambda: dc.DSNN().fit(X),
        "RACHET().fit(X)": lambda: dc.RACHET().fit(X),
        "DSNN.predict(X)": lambda: model.predict(X),
        "cluster(texts)": lambda: dc.cluster(texts),
        "cluster(path)": lambda: dc.cluster(source),
        "Result.predict(path)": lambda: result.predict(source),
        "Result.save": lambda: result.cut(result.n_clusters).save(out, overwrite=True),
        "load": lambda: dc.load(out),
    }
    for title, call in calls.items():
        yield f"`{title}`", median_seconds(call, repeats)
    commands = {
        "fit": (source, "-o", out),
        "predict": (out / "model", source, "-o", scratch / "new.parquet"),
        "update": (out / "model", source, "-o", scratch / "updated"),
        "cut": (out, "--n-clusters", 2, "-o", scratch / "cut"),
    }
    for name, arguments in commands.items():
        yield f"`dskclust {name}`", measure(*DSKCLUST, name, *arguments, "--overwrite").seconds


def start_up(folder, scratch):
    command = fit(folder / "text" / "bbc.parquet", scratch / "out")
    later = measure(*command).seconds
    os.environ["NUMBA_CACHE_DIR"] = str(scratch / "no-kernels")
    first = measure(*command).seconds
    del os.environ["NUMBA_CACHE_DIR"]
    rows = [
        ["`dskclust --help`", f"{side_by_side((*DSKCLUST, '--help'))[0].seconds:.2f}"],
        ["Compiling, in the first fit after installing", f"{first - later:.0f}"],
    ]
    write_table(PAGE, "start", pd.DataFrame(rows, columns=["", "Seconds"]))


PARTS = {part.__name__: part for part in (whole_process, fit_only, interfaces, start_up)}


def main(folder, parts=tuple(PARTS)):
    with tempfile.TemporaryDirectory() as scratch:
        # Kernels are compiled beforehand; `start_up` measures that on its own.
        for method in ("dsnn", "rachet"):
            source = Path(folder) / "text" / "bbc.parquet"
            measure(*fit(source, f"{scratch}/out", "--method", method, "--n-partitions", 2))
        for part in parts:
            PARTS[part](Path(folder), Path(scratch))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    main(**vars(parser.parse_args()))
