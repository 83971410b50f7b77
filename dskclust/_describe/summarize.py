"""From the tally of all documents to their summary, by fetching and reading the tally's sample."""

from itertools import pairwise

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._describe.examples import choose_excerpts, measure_cohesion
from dskclust._describe.rows import empty, shortened, truncated, with_data
from dskclust._describe.sample import COLUMNS, fetch_sample, gather_sample
from dskclust._describe.summary import (
    MAX_GROUPS,
    Summary,
    Vocabulary,
    terms_per_center,
    terms_per_leaf,
)
from dskclust._describe.tally import Tally
from dskclust._describe.wording.reading import read_sample
from dskclust._describe.wording.words import Words
from dskclust._numeric.matrix import Block, Floats, Ints
from dskclust._numeric.rows import unit_rows
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks, constant
from dskclust.io import DocumentBlocks


def summarize(
    tally: Tally,
    counts: RowBlocks,
    *,
    documents: DocumentBlocks | None,
    words: Words | None,
    keep_text: bool = True,
) -> Summary:
    """Gather what describes each leaf, in memory that follows the leaves and not the documents.

    Parameters
    ----------
    tally
        The sum of `tally_block` over the blocks.
    counts
        Those blocks: term counts, or any other matrix.
    documents
        The texts and ids, in the same blocks. Without them, ids are row numbers.
    words
        What the columns are called. No words, no keywords.
    keep_text
        Whether documents' texts, and phrases from them, are kept.
    """
    n_leaves, words = len(tally.sizes), words or Words([])
    idf = _idf(tally) if counts.is_sparse else np.ones(counts.n_features, dtype=np.float32)
    weighted = with_data(tally.sums, tally.sums.data * idf[tally.sums.indices])
    directions = unit_rows(shortened(weighted, terms_per_center(n_leaves)))
    kept = _keyword_counts(tally.sums, idf * words.allowed(counts.n_features))
    columns = np.unique(kept.indices)
    names = words.names(columns)

    stage = Stage("describe")
    fetched = _fetch_tasks(counts, documents, tally.picks["row"], stage.share(idf, "idf"))
    sample = delayed(gather_sample)(stage.share(tally.picks, "picks"), len(idf), *fetched)
    terms = stage.share((kept, columns, names), "terms")
    excerpts, reading, cohesion = stage.compute(
        delayed(choose_excerpts)(sample, stage.share(directions, "centers"), keep_text),
        delayed(read_sample)(sample, terms, stage.share(words.vectorizer, "words"), keep_text),
        delayed(measure_cohesion)(sample, constant(tally.sizes)),
    )
    return Summary(
        sizes=tally.sizes,
        n_noise=tally.n_noise,
        counts=kept,
        negated=reading.negated,
        leaf_totals=tally.leaf_totals,
        term_totals=tally.term_totals.astype(np.float32),
        families=words.families(columns, len(idf)),
        centers=unit_rows(directions, lengths=tally.sizes * cohesion),
        vocabulary=Vocabulary(columns, names, reading.negated_names, reading.weights),
        phrases=reading.phrases,
        excerpts=excerpts,
        timeline=tally.timeline,
        groups=tally.groups and tally.groups.largest(MAX_GROUPS),
    )


def _idf(tally: Tally) -> Floats:
    return np.log1p(tally.sizes.sum() / np.maximum(tally.term_totals, 1)).astype(np.float32)


def _keyword_counts(sums: Block, weights: Floats) -> Block:
    if not weights.any():
        return empty(*sums.shape)
    scores = sums.data * weights.astype(np.float32)[sums.indices]
    return truncated(sums, terms_per_leaf(sums.shape[0]), scores)


def _fetch_tasks(
    counts: RowBlocks, documents: DocumentBlocks | None, rows: Ints, idf: Delayed
) -> list[Delayed]:
    """A task for each block that holds any of `rows`."""
    rows, offsets, task, tasks = np.sort(rows), counts.offsets, delayed(fetch_sample), []
    edges = np.searchsorted(rows, [*offsets, counts.n_rows])
    for i, (start, stop) in enumerate(pairwise(edges)):
        if stop > start:
            table = None if documents is None else documents.slots[i].lazy(COLUMNS)
            tasks.append(task(counts.parts[i], table, rows[start:stop], offsets[i], idf))
    return tasks
