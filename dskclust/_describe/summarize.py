"""Two passes over the blocks: one sums every leaf and picks its sample, one fetches the sample."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import Delayed, delayed

from dskclust._core.matrix import Block, Floats, Ints, stack
from dskclust._describe.examples import Sample, choose_excerpts, cohesions
from dskclust._describe.phrases import find_phrases
from dskclust._describe.rows import empty, truncated, with_data, with_norms
from dskclust._describe.summary import Summary, Vocabulary, shortened, terms_per_leaf
from dskclust._describe.tally import Tally, add_tallies, presence, tally_leaves
from dskclust._stages import Stage
from dskclust._tasks.blocks import RowBlocks
from dskclust._tasks.reduce import tree_reduce
from dskclust.io import DocumentBlocks, ids_of

_TERMS_PER_DOCUMENT = 200
_HEAD, _TAIL = 500, 300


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
    sample = _fetched(counts, documents, tally.picks, idf)

    weighted = with_data(tally.sums, tally.sums.data * idf[tally.sums.indices])
    directions = with_norms(shortened(weighted))
    examples, points = choose_excerpts(sample, directions, keep_text)
    kept = _keyword_counts(tally.sums, weighted.data, terms, keyword_mask)
    columns = np.unique(kept.indices)
    names = [] if terms is None else [str(terms[column]) for column in columns.tolist()]
    phrases, weights = find_phrases(sample.texts, sample.picks["leaf"], kept, columns, names)
    return Summary(
        sizes=tally.sizes,
        n_noise=tally.n_noise,
        counts=kept,
        leaf_totals=tally.leaf_totals,
        term_totals=tally.term_totals.astype(np.float32),
        centers=with_norms(directions, tally.sizes * cohesions(sample, tally.sizes)),
        vocabulary=Vocabulary(columns, names, weights),
        phrases=phrases,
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


class _Fetched(NamedTuple):
    vectors: Block
    ids: list[str]
    texts: list[str]


def _fetched(
    counts: RowBlocks, documents: DocumentBlocks | None, picks: Any, idf: Floats
) -> Sample:
    if not len(picks):
        return Sample(picks, empty(0, counts.n_features), [], [])
    stage = Stage("describe")
    shared, rows, tasks = stage.share(idf), np.sort(picks["row"]), []
    edges = np.searchsorted(rows, [*counts.offsets, counts.n_rows])
    for i, (offset, (start, stop)) in enumerate(zip(counts.offsets, pairwise(edges), strict=True)):
        if stop > start:
            table = None if documents is None else documents.slots[i].lazy()
            wanted = rows[start:stop] - offset
            tasks.append(delayed(fetch_examples)(counts.parts[i], table, wanted, offset, shared))
    (parts,) = stage.compute(tasks)
    order = np.searchsorted(rows, picks["row"])
    ids = [value for part in parts for value in part.ids]
    texts = [text for part in parts for text in part.texts]
    vectors = stack([part.vectors for part in parts])[order]
    return Sample(picks, vectors, [ids[i] for i in order], [texts[i] for i in order])


def fetch_examples(block: Block, table: Any, rows: Ints, offset: int, idf: Floats) -> _Fetched:
    vectors = presence(block[rows])
    vectors = with_data(vectors, vectors.data * idf[vectors.indices])
    if not isinstance(block, np.ndarray):
        vectors = truncated(vectors, _TERMS_PER_DOCUMENT)
    ids, texts = (rows + offset).tolist(), [""] * len(rows)
    if table is not None:
        ids = ids_of(table, offset).take(rows).to_pylist()
        texts = [_both_ends(text) for text in table["text"].take(rows).to_pylist()]
    return _Fetched(with_norms(vectors), ["" if i is None else str(i) for i in ids], texts)


def _both_ends(text: str) -> str:
    """The start of a text says what it is about, and its end shows any signature."""
    return text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]} ... {text[-_TAIL:]}"
