"""From the tally of all documents to their summary, by fetching and reading the tally's sample."""

from typing import Any

import numpy as np
from dask.delayed import delayed

from dskclust._describe.examples import choose_excerpts, estimate_centers
from dskclust._describe.rows import (
    concatenate_rows,
    shortened,
    take_rows,
    truncated,
    with_data,
)
from dskclust._describe.sample import COLUMNS, Sample, fetch_sample
from dskclust._describe.summary import (
    Summary,
    inverse_frequency,
    terms_per_center,
    terms_per_leaf,
)
from dskclust._describe.tally import Tally
from dskclust._describe.wording.reading import count_spellings, read_sample, texts_to_read
from dskclust._describe.wording.words import Words
from dskclust._numeric.matrix import Block, Floats
from dskclust._numeric.rows import per_entry, unit_rows
from dskclust._runtime import Stage, constant
from dskclust._runtime.blocks import RowBlocks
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
    sums, shared_words = stage.share((tally.sums, idf), "sums"), stage.share(words, "words")
    kept, directions = delayed(_heaviest_terms, nout=2)(sums, shared_words)
    texts = delayed(texts_to_read)(sample, len(census.sizes), shared_words)
    fields = {
        "counts": kept,
        "families": delayed(Words.families)(shared_words, kept),
        "centers": delayed(estimate_centers)(sample, directions, constant(census.n_rows)),
        "excerpts": delayed(choose_excerpts)(sample, directions, keep_text, draws_map),
    }
    if words.vectorizer and not keep_text:
        fields["spellings"] = delayed(count_spellings)(sample, kept, shared_words)
    read, found = stage.compute(delayed(read_sample)(texts, kept, shared_words, keep_text), fields)
    return Summary(
        **vars(census.trimmed()),
        **read._asdict(),
        **found,
        leaf_totals=tally.leaf_totals,
        term_totals=tally.term_totals.astype(np.float32),
    )


def _heaviest_terms(sums_and_idf: tuple[Block, Floats], words: Words) -> tuple[Block, Block]:
    """Each leaf's counts of its best candidates for keywords, and the direction of its centre."""
    sums, idf = sums_and_idf
    weighted, n_leaves = sums.data * per_entry(sums, idf), sums.shape[0]
    scores = weighted * per_entry(sums, words.allowed(len(idf)).astype(np.float32))
    centers = shortened(with_data(sums, weighted), terms_per_center(n_leaves))
    return truncated(sums, terms_per_leaf(n_leaves), scores), unit_rows(centers)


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
