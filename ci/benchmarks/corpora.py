"""Labelled corpora for the benchmarks, from a data folder laid out as in docs/benchmarks.md."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

SUITE = (
    "M5",
    "20newsgroups",
    "bbc",
    "agnews",
    "stackoverflow",
    "searchsnippets",
    "reuters_r8",
    "banking77",
    "classic",
    "la12",
)
M5_GROUPS = (
    "comp.graphics",
    "rec.motorcycles",
    "rec.sport.baseball",
    "sci.space",
    "talk.politics.mideast",
)


@dataclass
class Corpus:
    """True labels, with either texts or a matrix of term counts."""

    name: str
    labels: np.ndarray
    texts: list[str] | None = None
    matrix: sp.csr_array | None = None

    @property
    def n_classes(self):
        return len(set(self.labels))

    @cached_property
    def counts(self):
        """The counts that peers get: English stop words, ``min_df=2``, ``max_df=0.5``."""
        from sklearn.feature_extraction.text import CountVectorizer

        if self.texts is None:
            return self.matrix
        vectorizer = CountVectorizer(stop_words="english", min_df=2, max_df=0.5)
        return sp.csr_array(vectorizer.fit_transform(self.texts))

    def subset(self, name, rows):
        if self.texts is None:
            return Corpus(name, self.labels[rows], matrix=self.matrix[rows])
        return Corpus(name, self.labels[rows], [self.texts[row] for row in rows])


def load(folder, name):
    folder = Path(folder)
    if name == "M5":
        whole = load(folder, "20newsgroups")
        return whole.subset(name, np.flatnonzero(np.isin(whole.labels, M5_GROUPS)))
    counts = folder / "counts" / f"{name}.npz"
    if counts.exists():
        labels = np.array(counts.with_suffix(".labels.txt").read_text().splitlines())
        return Corpus(name, labels, matrix=sp.csr_array(sp.load_npz(counts)))
    path = folder / name if (folder / name).is_dir() else folder / "text" / f"{name}.parquet"
    table = pd.read_parquet(path, columns=["text", "label"])
    return Corpus(name, table["label"].to_numpy(dtype=str), table["text"].tolist())
