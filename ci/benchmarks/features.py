"""Time every feature beside a plain fit, as a command, a call, and a method of an estimator."""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import chdir
from copy import copy
from functools import partial
from pathlib import Path

import corpora
import numpy as np
import pandas as pd
from processes import DSKCLUST
from tables import write_table

import dskclust as dc

PAGE = "benchmarks.md"
FIT, LABELLED, PREDICT = "`fit`", "`fit --label-column`", "`predict`"
UPDATE, FIT_TENTH = "`update` with as many again", "`fit` of a tenth as many"
UPDATE_TENTH = "`update` with that tenth"
N_CATEGORIES, LABELLED_SHARE = 50, 0.05
MERGES = [[number, number + 1] for number in range(0, 200, 2)]
MERGE_OPTIONS = [f"--merge={first},{second}" for first, second in MERGES]
FIRST, SECOND, TENTH = "first.parquet", "second.parquet", "tenth.parquet"


def fit(source=FIRST, **options):
    return dc.cluster(source, output="out/fit", **options)


# Each feature as a command and as a call. Both start from the files of `prepare`.
FEATURES = {
    FIT: (f"fit {FIRST} -o out/fit", fit),
    "`fit` with times and groups": (
        f"fit {FIRST} --time-column day --group-column team -o out/fit",
        lambda: fit(time_column="day", group_column="team"),
    ),
    "`fit --categories`": (
        f"fit {FIRST} --categories categories.csv -o out/fit",
        lambda: fit(categories="categories.csv"),
    ),
    LABELLED: (
        f"fit {FIRST} --label-column reason -o out/fit",
        lambda: fit(label_column="reason"),
    ),
    "`fit --like`": (f"fit {SECOND} --like model -o out/fit", lambda: fit(SECOND, like="model")),
    "`fit --passages`": (f"fit {FIRST} --passages -o out/fit", lambda: fit(passages=True)),
    UPDATE: (
        f"update model {SECOND} -o out/next",
        lambda: dc.load("model").update(SECOND, output="out/next"),
    ),
    FIT_TENTH: (f"fit {TENTH} -o out/fit", lambda: fit(TENTH)),
    UPDATE_TENTH: (
        f"update model {TENTH} -o out/next",
        lambda: dc.load("model").update(TENTH, output="out/next"),
    ),
    PREDICT: (
        f"predict model {SECOND} -o out/labels.parquet",
        lambda: dc.load("model").assign_to("out/labels.parquet", SECOND),
    ),
    "`review`": (
        f"review model {FIRST} -o out/review.xlsx",
        lambda: dc.load("model").review(source=FIRST, output="out/review.xlsx"),
    ),
    "`correct`": (
        f"correct model {FIRST} --from corrections.csv -o out/next",
        lambda: dc.load("model").correct("corrections.csv", source=FIRST, output="out/next"),
    ),
    "`edit`, one merge": (
        f"edit fine {MERGE_OPTIONS[0]} -o out/next",
        lambda: dc.load("fine").merge(MERGES[0]).save("out/next"),
    ),
    "`edit`, 100 merges": (
        f"edit fine {' '.join(MERGE_OPTIONS)} -o out/next",
        lambda: dc.load("fine").merge(*MERGES).save("out/next"),
    ),
    "`cut`": (
        "cut fine --n-clusters 20 -o out/next",
        lambda: dc.load("fine").cut(20).save("out/next"),
    ),
    "`documents`": (
        f"documents model {FIRST} --cluster 0",
        lambda: dc.load("model").documents(0, 10, source=FIRST),
    ),
    "`search`": (
        f"search model game {FIRST}",
        lambda: dc.load("model").search("game", source=FIRST),
    ),
    "`export`": (
        f"export model {FIRST} -o out/rows.csv",
        lambda: dc.load("model").export("out/rows.csv", FIRST),
    ),
    "`duplicates`": (
        f"duplicates {FIRST} -o out/copies.parquet",
        lambda: dc.duplicates(FIRST, output="out/copies.parquet"),
    ),
    "`sample`": (
        f"sample model {FIRST} -n 1000 --balance -o out/rows.parquet",
        lambda: dc.load("model").sample("out/rows.parquet", FIRST, n=1000, balance=True),
    ),
}


def prepare(table):
    """Write two halves of a corpus to the current folder, with fits of the first."""
    table = table.sample(frac=1, random_state=0).reset_index(drop=True)
    names = table["label"].value_counts().index[:N_CATEGORIES]
    pd.DataFrame({"name": names}).to_csv("categories.csv", index=False)
    is_labelled = np.random.default_rng(0).random(len(table)) < LABELLED_SHARE
    table["reason"] = table["label"].where(is_labelled & table["label"].isin(names))
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(table.index % 365, "D")
    table, half = table.assign(day=days, team=table.index % 7), len(table) // 2
    table[:half][["id", "text", "reason", "day", "team"]].to_parquet(FIRST)
    table[half:][["id", "text"]].to_parquet(SECOND)
    table[half : half + half // 10][["id", "text"]].to_parquet(TENTH)
    dc.cluster(FIRST, n_clusters=2 * len(MERGES), output="fine")
    sheet = dc.cluster(FIRST, output="model").review(100)
    sheet.assign(correction=np.roll(sheet["topic"], 1)).to_csv("corrections.csv", index=False)


def commands():
    return {
        title: partial(subprocess.run, [*DSKCLUST, *line.split()], check=True, capture_output=True)
        for title, (line, _) in FEATURES.items()
    }


def calls():
    return {title: call for title, (_, call) in FEATURES.items()}


def estimator_calls():
    """The features that an estimator has, on term counts that are made beforehand."""
    vectorizer = dc.load("model").vectorizer.set_params(lazy=False)
    tables = [pd.read_parquet(file) for file in (FIRST, SECOND, TENTH)]
    first, second, tenth = (vectorizer.transform(table["text"]) for table in tables)
    fitted, classes = dc.DSNN().fit(first), pd.factorize(tables[0]["reason"])[0]
    return {
        FIT: lambda: dc.DSNN().fit(first),
        LABELLED: lambda: dc.DSNN(use_y=True).fit(first, classes),
        UPDATE: lambda: copy(fitted).update(second),
        FIT_TENTH: lambda: dc.DSNN().fit(tenth),
        UPDATE_TENTH: lambda: copy(fitted).update(tenth),
        PREDICT: lambda: fitted.predict(second),
    }


def timed(jobs, repeats):
    """The median seconds of each job. They take turns, so that a slow minute slows them all."""
    titles, seconds = [*jobs] * repeats, []
    for title in titles:
        shutil.rmtree("out", ignore_errors=True)
        Path("out").mkdir()
        start = time.perf_counter()
        jobs[title]()
        seconds.append(time.perf_counter() - start)
    return pd.Series(seconds, titles).groupby(level=0, sort=False).median()


def inputs(folder):
    """A small and a large corpus, both of which were set aside."""
    headlines = pd.read_parquet(folder / "wide" / "huffpost.parquet")
    posts = pd.read_parquet(folder / "forums")
    return headlines.sample(8_000, random_state=0), posts[~corpora.tuning_half(posts["label"])]


def main(folder, only, repeats):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    titles = [title for title in FEATURES if title == FIT or any(word in title for word in only)]
    interfaces = {"Python": calls, "estimator": estimator_calls, "command": commands}
    columns = {}
    for number, table in enumerate(inputs(folder)):
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            prepare(table)
            for interface, make_jobs in interfaces.items():
                jobs = {title: job for title, job in make_jobs().items() if title in titles}
                if number == 0 and interface != "command":
                    # The first calls load their kernels.
                    timed(jobs, 1)
                seconds = timed(jobs, repeats)
                ratios = (seconds / seconds[FIT]).map("{:.2f}".format)
                ratios[FIT] = f"1 = {seconds[FIT]:.2f} s"
                columns[f"{len(table) // 2:,} texts, {interface}"] = ratios
    table = pd.DataFrame(columns, titles).rename_axis("Time ÷ that of a fit")
    write_table(PAGE if len(titles) == len(FEATURES) else None, "features", table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).resolve())
    parser.add_argument("--only", nargs="+", default=[""], help="words of the rows to print")
    parser.add_argument("--repeats", type=int, default=1, help="runs to take the median of")
    main(**vars(parser.parse_args()))
