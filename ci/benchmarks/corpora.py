"""Labelled corpora for the benchmarks, from the folder that the manual's measurements describe."""

from dataclasses import dataclass, replace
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
WIDE_TUNED = (
    "hwu64",
    "m10",
    "congress_bills",
    "cuad_clauses",
    "medquad",
    "exams_tr",
    "masakhanews_so",
    "tr41",
)
WIDE_ASIDE = (
    "tweet89",
    "huffpost",
    "pricerunner",
    "loghub",
    "iflytek_zh",
    "chatbot_intents_ru",
    "click_ko",
    "tr45",
)
"""No default may be chosen by its score on these."""
TUNING = (*SUITE, *WIDE_TUNED, "masakhanews_fr", "thucnews_zh", "arxiv")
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

    @property
    def source(self):
        """What dskclust gets."""
        return self.matrix if self.texts is None else self.texts

    @cached_property
    def counts(self):
        """The counts that peers get: words, or pairs of characters in Chinese and Korean."""
        from sklearn.feature_extraction.text import CountVectorizer

        if self.texts is None:
            return self.matrix
        if self.name.endswith(("_zh", "_ko")):
            terms = {"analyzer": "char_wb", "ngram_range": (2, 2)}
        else:
            terms = {"stop_words": "english"}
        vectorizer = CountVectorizer(min_df=2, max_df=0.5, **terms)
        return sp.csr_array(vectorizer.fit_transform(self.texts))

    def subset(self, name, rows):
        if self.texts is None:
            return Corpus(name, self.labels[rows], matrix=self.matrix[rows])
        return Corpus(name, self.labels[rows], [self.texts[row] for row in rows])

    def sample(self, n_documents, seed=0):
        """Up to this many documents, in random order."""
        rows = np.random.default_rng(seed).permutation(len(self.labels))[:n_documents]
        return self.subset(self.name, rows)

    def of_classes(self, classes):
        return self.subset(self.name, np.flatnonzero(np.isin(self.labels, classes)))


def load(folder, name):
    folder = Path(folder)
    if name == "M5":
        return replace(load(folder, "20newsgroups").of_classes(M5_GROUPS), name=name)
    is_wide = name in WIDE_TUNED + WIDE_ASIDE
    counts = folder / ("wide" if is_wide else "counts") / f"{name}.npz"
    if counts.exists():
        labels = np.array(counts.with_suffix(".labels.txt").read_text().splitlines())
        return Corpus(name, labels, matrix=sp.csr_array(sp.load_npz(counts)))
    texts = folder / ("wide" if is_wide else "text") / f"{name}.parquet"
    table = pd.read_parquet(texts if texts.exists() else folder / name, columns=["text", "label"])
    return Corpus(name, table["label"].to_numpy(dtype=str), table["text"].tolist())


def tuning_half(labels):
    """Which rows' classes stand at even positions, sorted by name. The others are set aside."""
    return np.unique(labels, return_inverse=True)[1] % 2 == 0
