"""From the tally of all documents to their summary, by fetching and reading the tally's sample."""

from typing import Any

import numpy as np
from dask.delayed import delayed

from dskclust._describe.examples import choose_excerpts, measure_cohesion
from dskclust._describe.rows import (
    concatenate_rows,
    empty,
    shortened,
    take_rows,
    truncated,
    used_columns,
    with_data,
)
from dskclust._describe.sample import COLUMNS, Sample, fetch_sample
from dskclust._describe.summary import (
    Summary,
    Vocabulary,
    inverse_frequency,
    terms_per_center,
    terms_per_leaf,
)
from dskclust._describe.tally import Tally
from dskclust._describe.wording.reading import read_sample
from dskclust._describe.wording.words import Words
from dskclust._numeric.matrix import Block, Floats, Ints
from dskclust._numeric.rows import per_entry, unit_rows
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
    draws_map: bool = True,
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
        Whether documents' texts and ids, and phrases from the texts, are kept.
    draws_map
        False leaves all points in the middle, for `merge_summaries` to place.
    """
    census = tally.census
    words = words or Words([])
    idf = np.ones(counts.n_features, dtype=np.float32)
    if counts.is_sparse:
        idf = inverse_frequency(census.n_rows, tally.term_totals)
    stage = Stage("describe", repeated=True)
    sample = stage.share(_fetch(counts, documents, tally.picks, idf), "sample")
    kept, columns, names = _keyword_terms(tally.sums, idf, words)
    directions = _directions(tally.sums, idf)
    terms = stage.share((kept, columns, names), "terms")
    shared_words = stage.share(words, "words")
    excerpts, reading, cohesion, families = stage.compute(
        delayed(choose_excerpts)(sample, stage.share(directions, "centers"), keep_text, draws_map),
        delayed(read_sample)(sample, terms, shared_words, keep_text),
        delayed(measure_cohesion)(sample, constant(census.n_rows)),
        delayed(Words.families)(shared_words, constant(columns), len(idf)),
    )
    return Summary(
        **vars(census.trimmed()),
        counts=kept,
        negated=reading.negated,
        leaf_totals=tally.leaf_totals,
        term_totals=tally.term_totals.astype(np.float32),
        families=families,
        centers=unit_rows(directions, lengths=census.n_rows * cohesion),
        vocabulary=Vocabulary(columns, reading.names, reading.negated_names, reading.weights),
        phrases=reading.phrases,
        excerpts=excerpts,
        spellings=reading.spellings,
    )


def _directions(sums: Block, idf: Floats) -> Block:
    weighted = with_data(sums, sums.data * per_entry(sums, idf))
    return unit_rows(shortened(weighted, terms_per_center(sums.shape[0])))


def _keyword_terms(sums: Block, idf: Floats, words: Words) -> tuple[Block, Ints, list[str]]:
    """The counts of each leaf's heaviest terms, the columns that occur in them, and their names."""
    weights, kept = idf * words.allowed(len(idf)), empty(*sums.shape)
    if weights.any():
        scores = sums.data * per_entry(sums, weights)
        kept = truncated(sums, terms_per_leaf(sums.shape[0]), scores)
    columns = used_columns(kept)
    return kept, columns, words.names(columns)


def _fetch(counts: RowBlocks, documents: DocumentBlocks | None, picks: Any, idf: Floats) -> Sample:
    """Only the blocks that hold any of the `picks` are read."""
    order, offsets = np.argsort(picks["row"]), counts.offsets
    by_block = np.split(picks[order], np.searchsorted(picks["row"][order], offsets[1:]))
    used = [i for i, own in enumerate(by_block) if len(own)] or [0]
    tables = [None if documents is None else documents.slots[i].lazy(COLUMNS) for i in used]
    columns = [counts.parts[i] for i in used], tables, [by_block[i] for i in used]
    stage = Stage("fetch_sample", "describe")
    starts = [offsets[i] for i in used]
    sample = stage.reduce(fetch_sample, concatenate_rows, *columns, starts, idf=idf)
    return take_rows(sample, np.argsort(order))
