"""The tasks of a fit. Text is tokenised once, and each block's counts are written once.

They are staged over the block's own terms. Once the vocabulary is known, a small table beside
them gives each term's column, and reading a block renumbers it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.matrix import Floats, csr
from dskclust._runtime import Slot, Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust.io import DocumentBlocks
from dskclust.text._analyzer import Analyzer
from dskclust.text._count import Entries, select_entries
from dskclust.text._tokens.strings import Index, byte_lengths, strings
from dskclust.text._vocabulary import Limits, WordTally, merge_vocabularies

_TALLY, _COLUMNS, _COVERAGE = "tally", "columns", "coverage"


@dataclass(frozen=True)
class StagedCounts:
    """For each block: where its counts are, its number of rows, and of distinct terms."""

    slots: Sequence[Slot]
    lengths: Sequence[int]
    sizes: Sequence[int]

    @classmethod
    def of(cls, blocks: DocumentBlocks, analyzer: Analyzer) -> "StagedCounts":
        stage = Stage("count_terms", "count terms")
        documents = [slot.lazy(["text"]) for slot in blocks.slots]
        slots = stage.slots(len(documents))
        sizes = stage.map(count_terms, documents, slots, analyzer=analyzer)
        return cls(slots, blocks.lengths, sizes)

    def tally(self, limits: Limits, known: pa.Array) -> WordTally:
        """The totals of the `known` terms and of others within `limits`, in sorted order."""
        tallies = [slot.child(_TALLY) for slot in self.slots]
        return merge_vocabularies(tallies, self.sizes, limits, known)

    def over(self, index: Index) -> RowBlocks:
        """The counts, with a column for each term of `index`, and how much of each text that is."""
        stage = Stage("number_terms", "number the terms")
        stage.map(number_terms, self.slots, index=index)
        parts = [lazy(load_counts, slot, len(index.terms)) for slot in self.slots]
        coverage = [slot.child(_COVERAGE).lazy() for slot in self.slots]
        return RowBlocks(parts, self.lengths, len(index.terms), is_sparse=True, coverage=coverage)


def count_terms(documents: pa.Table, slot: Slot, analyzer: Analyzer) -> int:
    tally, counts = analyzer.count(strings(documents["text"]))
    slot.save(Entries(counts.data, counts.indices, counts.indptr))
    slot.child(_TALLY).save(tally)
    return len(tally.terms)


def number_terms(slot: Slot, index: Index) -> None:
    terms = slot.child(_TALLY).load().terms
    slot.child(_COLUMNS).save(columns := index.find(terms))
    slot.child(_COVERAGE).save(_coverage(slot.load(), terms, columns))


def load_counts(slot: Slot, n_columns: int) -> sp.csr_array:
    return _in_columns(slot.load(), slot.child(_COLUMNS).load(), n_columns)


def count_known(documents: pa.Table, analyzer: Analyzer, index: Index) -> sp.csr_array:
    """Counts over a vocabulary that is already fitted."""
    return count_covered(documents["text"], analyzer, index)[0]


def count_covered(texts: pa.Array, analyzer: Analyzer, index: Index) -> tuple[sp.csr_array, Floats]:
    """As `count_known`, with the coverage of each text."""
    tally, counts = analyzer.count(strings(texts))
    entries, columns = Entries(counts.data, counts.indices, counts.indptr), index.find(tally.terms)
    return _in_columns(entries, columns, len(index.terms)), _coverage(entries, tally.terms, columns)


def _coverage(entries: Entries, terms: pa.Array, columns: NDArray[np.int32]) -> Floats:
    """The share of each row's terms that have a column, by their length."""
    rows, lengths = csr(*entries, len(columns)), byte_lengths(terms).astype(np.float32)
    return (rows @ (lengths * (columns >= 0))) / np.maximum(rows @ lengths, 1)


def _in_columns(entries: Entries, columns: NDArray[np.int32], n_columns: int) -> sp.csr_array:
    counts = select_entries(entries, columns, n_columns)
    # A block's terms are sorted, and so is a vocabulary that was neither given nor extended.
    if (np.diff(columns[columns >= 0]) < 0).any():
        counts.sort_indices()
    counts.has_canonical_format = True
    return counts
