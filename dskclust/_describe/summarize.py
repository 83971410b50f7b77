"""Two passes over the blocks: one sums every leaf and picks its sample, one fetches the sample."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._describe.examples import choose_examples, measure_cohesion
from dskclust._describe.phrases import find_phrases
from dskclust._describe.rows import empty, truncated, with_data, with_norms
from dskclust._describe.sample import fetch_sample, gather_sample
from dskclust._describe.summary import Summary, Vocabulary, shortened, terms_per_leaf
from dskclust._describe.tally import Tally, add_tallies, tally_leaves
from dskclust._numeric.matrix import Block, Floats, Ints
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks, constant
from dskclust._runtime.reduce import tree_reduce
from dskclust.io import DocumentBlocks


def summarize(
    counts: RowBlocks,
    assignments: Sequence[Delayed],
    n_leaves: int,
    *,
    documents: DocumentBlocks | None,
    terms: Sequence[str] | None,
    keyword_mask: Any = None,
    keep_text: bool = True,
) -> Summary:
    """Gather what describes each leaf, in memory that follows the leaves and not the documents.

    Parameters
    ----------
    counts
        Term counts, or any other matrix.
    assignments
        For each block of `counts`, its rows' leaves (-1 for none) and confidences.
    documents
        The texts and ids, in the same blocks. Without them, ids are row numbers.
    terms, keyword_mask
        The columns' names, and which of them may be keywords. No names, no keywords.
    keep_text
        Whether snippets of the example documents are kept.
    """
    task = delayed(tally_leaves)
    blocks = zip(counts.parts, assignments, counts.offsets, strict=True)
    tallies = [task(*block, n_leaves) for block in blocks]
    (tally,) = Stage("describe").compute(tree_reduce(tallies, add_tallies, split_every=4))
    idf = _idf(tally) if counts.is_sparse else np.ones(counts.n_features, dtype=np.float32)
    weighted = with_data(tally.sums, tally.sums.data * idf[tally.sums.indices])
    directions = with_norms(shortened(weighted))
    kept = _keyword_counts(tally.sums, weighted.data, terms, keyword_mask)
    columns = np.unique(kept.indices)
    names = [] if terms is None else [str(terms[column]) for column in columns.tolist()]

    stage = Stage("describe")
    fetched = _fetch_tasks(counts, documents, tally.picks["row"], stage.share(idf, "idf"))
    sample = delayed(gather_sample)(stage.share(tally.picks, "picks"), len(idf), *fetched)
    (examples, points), (phrases, weights), cohesion = stage.compute(
        delayed(choose_examples)(sample, stage.share(directions, "centers"), keep_text),
        delayed(find_phrases)(sample, stage.share((kept[:, columns], names), "terms")),
        delayed(measure_cohesion)(sample, constant(tally.sizes)),
    )
    return Summary(
        sizes=tally.sizes,
        n_noise=tally.n_noise,
        counts=kept,
        leaf_totals=tally.leaf_totals,
        term_totals=tally.term_totals.astype(np.float32),
        centers=with_norms(directions, tally.sizes * cohesion),
        vocabulary=Vocabulary(columns, names, weights),
        phrases=replace(phrases, terms=columns[phrases.terms]),
        examples=examples,
        points=points,
    )


def _idf(tally: Tally) -> Floats:
    return np.log1p(tally.sizes.sum() / np.maximum(tally.term_totals, 1)).astype(np.float32)


def _keyword_counts(sums: Block, scores: Floats, terms: Any, mask: Any) -> Block:
    if terms is None:
        return empty(*sums.shape)
    if mask is not None:
        scores = scores * np.asarray(mask, dtype=bool)[sums.indices]
    return truncated(sums, terms_per_leaf(sums.shape[0]), scores)


def _fetch_tasks(
    counts: RowBlocks, documents: DocumentBlocks | None, rows: Ints, idf: Delayed
) -> list[Delayed]:
    """A task for each block that holds any of `rows`."""
    rows, offsets, task, tasks = np.sort(rows), counts.offsets, delayed(fetch_sample), []
    edges = np.searchsorted(rows, [*offsets, counts.n_rows])
    for i, (start, stop) in enumerate(pairwise(edges)):
        if stop > start:
            table = None if documents is None else documents.slots[i].lazy()
            tasks.append(task(counts.parts[i], table, rows[start:stop], offsets[i], idf))
    return tasks
