"""Generated documents with known leaves, and their summaries."""

from itertools import pairwise

import dask
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from dskclust import TfidfVectorizer
from dskclust._describe import Words, add_tallies, describe, tally_block
from dskclust._describe.summarize import summarize
from dskclust._numeric import tree
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import as_block
from dskclust._runtime import Stage, constant
from dskclust._runtime.blocks import RowBlocks
from dskclust.io import DocumentBlocks

SKY = ["galaxy", "orbit", "telescope", "comet", "nebula", "quasar", "dark matter", "planet"]
ROCKETS = ["rocket", "launch", "booster", "orbit", "payload", "capsule", "planet", "thruster"]
FOOD = ["flour", "butter", "oven", "sugar", "olive oil", "dough", "yeast", "garlic"]
SPORT = ["goal", "striker", "referee", "penalty", "league", "keeper", "corner", "coach"]
FILLER = ["writes", "article", "the", "of", "people", "thing", "because", "really", "today"]
TOPICS = [SKY, ROCKETS, FOOD, SPORT]


def generate(topics=TOPICS, n=40, *, filler=FILLER, separator=", ", seed=0):
    """`n` texts for each topic, and their leaves."""
    rng, texts = np.random.default_rng(seed), []
    for topic in topics:
        for _ in range(n):
            words = [*rng.choice(topic, 5), *rng.choice(filler, 4)]
            texts.append(separator.join(rng.permutation(words)))
    return texts, np.repeat(np.arange(len(topics)), n)


def summary_of_matrix(X, leaves, n_leaves=None, *, edges=(), table=None, words=None, **options):
    """Summarise in blocks that are cut at the rows in `edges`."""
    stage, spans = Stage("test"), list(pairwise([0, *edges, len(leaves)]))
    X, leaves = as_block(X), np.asarray(leaves, dtype=np.int32)
    lengths = [stop - start for start, stop in spans]
    parts = [stage.share(X[start:stop], f"X{i}") for i, (start, stop) in enumerate(spans)]
    tables, documents = [None] * len(spans), None
    if table is not None:
        tables = [table[a:b].append_column("length", _lengths(table[a:b])) for a, b in spans]
        documents = DocumentBlocks([HeldBlock(part) for part in tables], lengths)
    n_leaves = leaves.max() + 1 if n_leaves is None else n_leaves
    tallies = [
        tally_block(X[a:b], (leaves[a:b], np.ones(b - a, np.float32)), a, n_leaves, part)
        for (a, b), part in zip(spans, tables, strict=True)
    ]
    counts = RowBlocks(parts, lengths, X.shape[1], sp.issparse(X))
    return summarize(add_tallies(*tallies), counts, documents=documents, words=words, **options)


def _lengths(table):
    return pc.binary_length(table["text"])


class HeldBlock:
    def __init__(self, table):
        self.table = table

    def lazy(self, columns):
        return constant(self.table)


def fitted_vectorizer(texts, **settings):
    with dask.config.set(scheduler="sync"):
        return TfidfVectorizer(use_idf=False, norm=None, **settings).fit(texts)


def summary_of(texts, leaves, n_leaves=None, *, columns=None, vectorizer=None, **options):
    vectorizer = vectorizer or fitted_vectorizer(texts)
    table = pa.table({"text": pa.array(texts, pa.large_string())} | (columns or {}))
    return summary_of_matrix(
        vectorizer.transform_block(texts),
        leaves,
        n_leaves,
        table=table,
        words=Words.of(vectorizer.core_),
        **options,
    )


def described(summary, n_clusters=None, names=None):
    """Describe under a Ward tree of the leaves' centres, cut at the leaves by default."""
    n, sizes = len(summary.sizes), np.maximum(summary.sizes, 1)
    if not n:
        return describe(summary, Levels(np.zeros((0, 4)), *np.zeros((2, 0), np.int32)))
    linkage = tree.agglomerate(as_block(sp.diags_array(1 / sizes) @ summary.centers), sizes, "ward")
    clusters = tree.cut(linkage, n_clusters=n_clusters or n)
    return describe(summary, Levels.above(linkage, clusters, sizes), names)
