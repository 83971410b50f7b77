"""Score fits with a user's categories, examples and corrections, and rewrite their tables.

python ci/benchmarks/categories.py DATA [--only names,five] [--sets bbc,banking77] [--seeds 0]

`--sets tuning` leaves out the sets that are set aside. With `--sets` or `--seeds`, the tables are
only printed. `--cache` keeps the vectors of the parts `names-embed` and `five-embed`, whose
tables are always only printed.
"""

import argparse
import json
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import corpora
import numpy as np
import pandas as pd
from embeddings import MODEL
from scoring import SEEDS, spread
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from tables import write_table

import dskclust as dc

TUNING = ("bbc", "stackoverflow", "banking77", "20newsgroups", "cuad_clauses")
SET_ASIDE = ("agnews", "hwu64", "pricerunner")
"""No default may be chosen by its score on these."""
EMBEDDED = ("bbc", "stackoverflow", "banking77", "agnews", "hwu64")
N_EXAMPLES, N_CORRECTIONS = 5, 200
PAGES = {
    "names": "benchmarks.md",
    **dict.fromkeys(["five", "fifth", "left-off", "corrections"], "developers/measurements.md"),
}


@dataclass
class Task:
    """Texts, the list of categories, and the name that each text should get."""

    texts: list[str]
    names: list[str]
    truth: np.ndarray
    cache: Path

    @classmethod
    def load(cls, data, name, cache):
        corpus = corpora.load(data, name)
        names = json.loads((data / "categories.json").read_text("utf-8"))[name]
        truth = np.array([names[label] for label in corpus.labels], dtype=object)
        return cls(corpus.texts, list(names.values()), truth, cache)

    def fit(self, seed, taught=None, *, names=None, embed=False, only=True):
        """A fit that is told the names, and the labels of the rows in the mask `taught`."""
        table = pd.DataFrame({"id": range(len(self.texts)), "text": self.texts})
        options = {"embed": MODEL, "embed_cache": self.cache} if embed else {}
        if taught is not None:
            table["label"], options["label_column"] = np.where(taught, self.truth, None), "label"
        categories = names or self.names
        return dc.cluster(
            table, categories=categories, only_categories=only, random_state=seed, **options
        )

    def accuracy(self, result, rows=slice(None)):
        given = result.table["name"].to_numpy()
        return dc.metrics.accuracy_report(self.truth[rows], given[rows]).accuracy

    def examples(self, seed, names=None):
        """A mask of a few random rows of each category."""
        shuffled = pd.Series(self.truth).sample(frac=1, random_state=seed)
        rank = shuffled.groupby(shuffled).cumcount().sort_index().to_numpy()
        return (rank < N_EXAMPLES) & np.isin(self.truth, names or self.names)

    def random_rows(self, seed, n_rows):
        return np.random.default_rng(seed).permutation(len(self.texts)) < n_rows

    @cached_property
    def tfidf(self):
        """What the peers get of the texts, and of the names."""
        vectorizer = TfidfVectorizer(sublinear_tf=True, min_df=2)
        return vectorizer.fit_transform(self.texts), vectorizer.transform(self.names)

    @cached_property
    def vectors(self):
        """The same with `embed`. They come from the fits' cache, so no text is embedded twice."""
        import dask

        from dskclust._embedding import Embedder, embed_blocks
        from dskclust.io import as_documents

        def embedded(texts):
            parts = embed_blocks(
                as_documents(texts).blocks(), Embedder.open(MODEL), str(self.cache)
            )
            return normalize(np.vstack(dask.compute(*parts)))

        return embedded(self.texts), embedded(self.names)

    def by_cosine(self, embed):
        """The accuracy of the nearest name. A text that shares no word with any gets the first."""
        cosines = cosine_similarity(*(self.vectors if embed else self.tfidf))
        return np.mean(np.array(self.names, dtype=object)[cosines.argmax(axis=1)] == self.truth)

    def by_classifier(self, classifier, taught, embed=False):
        rows, _ = self.vectors if embed else self.tfidf
        return classifier.fit(rows[taught], self.truth[taught]).score(
            rows[~taught], self.truth[~taught]
        )


def names_alone(task, seed, embed=False):
    return {
        "dskclust": task.accuracy(task.fit(seed, embed=embed)),
        "Cosine to the names": task.by_cosine(embed),
    }


def five_examples(task, seed, embed=False):
    taught, peer = task.examples(seed), LogisticRegression(C=10, max_iter=1000)
    return {
        "dskclust": task.accuracy(task.fit(seed, taught, embed=embed), ~taught),
        "Logistic regression": task.by_classifier(peer, taught, embed),
    }


def a_fifth(task, seed):
    taught = task.random_rows(seed, len(task.texts) // 5)
    return {
        "dskclust": task.accuracy(task.fit(seed, taught), ~taught),
        "Linear SVM": task.by_classifier(LinearSVC(random_state=seed), taught),
    }


def left_off(task, seed):
    names = [name for number, name in enumerate(task.names) if number % 3 != 2]
    taught, is_listed = task.examples(seed, names), np.isin(task.truth, names)
    result = task.fit(seed, taught, names=names, only=False)
    return {
        "Listed, right": task.accuracy(result, is_listed & ~taught),
        "Others, kept out": 1 - result.table["name"][~is_listed].isin(names).mean(),
    }


def corrections(task, seed):
    """Both gains are measured on the same rows: those that neither choice corrects."""
    before = task.fit(seed)
    choices = {
        "Gain by `review`": before.review(N_CORRECTIONS)["id"].to_numpy(dtype=int),
        "Gain at random": np.flatnonzero(task.random_rows(seed, N_CORRECTIONS)),
    }
    others = np.setdiff1d(range(len(task.texts)), np.concatenate(list(choices.values())))
    scores = {"Before": task.accuracy(before, others)}
    for title, rows in choices.items():
        after = before.correct(pd.DataFrame({"id": rows, "correction": task.truth[rows]}))
        scores[title] = task.accuracy(after, others) - scores["Before"]
    return scores


PARTS = {
    "names": names_alone,
    "five": five_examples,
    "names-embed": partial(names_alone, embed=True),
    "five-embed": partial(five_examples, embed=True),
    "fifth": a_fifth,
    "left-off": left_off,
    "corrections": corrections,
}


def measure(part, tasks, seeds):
    """A row for each set, and for the means. A mean's spread is that of each seed's mean."""
    runs = {}
    for name, task in tasks.items():
        runs[name] = pd.DataFrame([PARTS[part](task, seed) for seed in seeds])
        print(part, name, runs[name].mean().round(3).to_dict(), flush=True)
    means = {
        "Mean, tuning": [runs[name] for name in TUNING if name in runs],
        "Mean, set aside": [runs[name] for name in SET_ASIDE if name in runs],
        "**Mean**": list(runs.values()),
    }
    runs |= {title: sum(own) / len(own) for title, own in means.items() if own}
    return pd.DataFrame({name: own.apply(spread) for name, own in runs.items()}).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default=",".join(PARTS), help="Default: %(default)s")
    parser.add_argument("--sets")
    parser.add_argument("--seeds")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/dskclust-benchmarks")
    given = parser.parse_args()
    if unknown := set(given.only.split(",")) - set(PARTS):
        parser.error(f"--only has no part {min(unknown)}. It has {', '.join(PARTS)}.")
    pages = {} if given.sets or given.seeds else PAGES
    seeds = [int(seed) for seed in given.seeds.split(",")] if given.seeds else SEEDS
    sets = {None: TUNING + SET_ASIDE, "tuning": TUNING}.get(given.sets) or given.sets.split(",")
    tasks = {name: Task.load(given.data, name, given.cache) for name in sets}
    for part in given.only.split(","):
        own = {name: tasks[name] for name in sets if name in EMBEDDED or "embed" not in part}
        table = measure(part, own, seeds).rename_axis("Corpus")
        write_table(pages.get(part), f"categories-{part}", table)


if __name__ == "__main__":
    main()
