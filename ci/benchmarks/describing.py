"""CPU seconds to summarise, to write all tables and to search, by the number of leaves.

python ci/benchmarks/describing.py DATA

The leaves are arXiv's subjects, each split at random, under a balanced tree: a hard case, in
which the leaves of a subject have the same words and compete for names.
"""

import io
import sys
import time
from pathlib import Path

import dask
import numpy as np
import pandas as pd
from names import summarize_counts, vectorize
from tables import markdown

from dskclust._describe import describe, write_csv
from dskclust._describe.tables.search import Search
from dskclust._numeric import tree
from dskclust._numeric.levels import Levels

QUERY = "detecting exoplanet atmospheres with transit spectroscopy"


def balanced_levels(n_leaves):
    nodes, pairs = list(range(n_leaves)), []
    while len(nodes) > 1:
        joined = list(zip(nodes[::2], nodes[1::2], strict=False))
        first = n_leaves + len(pairs)
        nodes = [*range(first, first + len(joined)), *nodes[2 * len(joined) :]]
        pairs += joined
    linkage = tree.from_merges(np.array(pairs), np.arange(len(pairs), dtype=float))
    return Levels.above(linkage, tree.cut(linkage, n_clusters=100), np.ones(n_leaves))


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def write_tables(summary, levels):
    for table in describe(summary, levels).files().values():
        write_csv(table, io.BytesIO())


def main(folder):
    documents, vectorizer, counts = vectorize(folder / "arxiv")
    subjects = pd.read_parquet(folder / "arxiv", columns=["label"])["label"].factorize()[0]
    places = np.argsort(np.lexsort((np.random.default_rng(0).random(len(subjects)), subjects)))
    rows, query = [], vectorizer.transform_block([QUERY])
    for n in (200, 200, 2000, 20_000):
        levels, leaves = balanced_levels(n), (places * n // len(places)).astype(np.int32)
        given = documents, vectorizer, counts, leaves, np.ones(len(leaves), np.float32), n
        summary, summarising = timed(summarize_counts, *given)
        writing = timed(write_tables, summary, levels)[1]
        description = describe(summary, levels)
        names = {level: description.names(level) for level in ("theme", "cluster", "subtopic")}
        searching = timed(Search(summary, levels, names).ranked, query, 10)[1]
        rows.append([n, summarising, writing, searching])
    columns = ["Leaves", "Summary and map", "Tables", "Search"]
    # The first round loaded the kernels.
    print(markdown(pd.DataFrame(rows[1:], columns=columns)))


if __name__ == "__main__":
    with dask.config.set(scheduler="sync"):
        main(Path(sys.argv[1]))
