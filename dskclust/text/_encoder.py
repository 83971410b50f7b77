"""The tasks that a vectorizer runs on each block."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._runtime import Slot
from dskclust.text._analyzer import Analyzer, LocalCounts
from dskclust.text._count import column_totals
from dskclust.text._strings import Index, strings
from dskclust.text._vocabulary import Tally
from dskclust.text._weights import Weighting


@dataclass(frozen=True)
class Columns:
    """What fitting learnt. It holds no user code, so that it can be staged with plain pickle."""

    index: Index
    languages: Sequence[str]
    idf: NDArray[np.float64] | None


@dataclass(frozen=True)
class Encoder:
    """A vectorizer's settings, which are small enough to go in every task."""

    analyzer: Analyzer
    weighting: Weighting
    binary: bool

    def finish(self, block: LocalCounts, columns: Columns) -> sp.csr_array:
        found, n_columns = columns.index.find(block.terms), len(columns.index.terms)
        counts = self.analyzer.select(block, columns.languages, found, n_columns)
        if counts.nnz > n_columns:
            # Transposing twice is a counting sort, and much quicker than sorting each row.
            counts = counts.tocsc().tocsr()
        counts.sort_indices()
        if self.binary:
            counts.data[:] = 1
        return self.weighting.apply(counts, columns.idf)

    def count_terms(self, documents: pa.Table, slot: Slot) -> tuple[int, NDArray[np.int64]]:
        """Stage the counts. Return the number of terms, and the evidence for each language."""
        block = self.analyzer.count(strings(documents["text"]))
        slot.save(block)
        return len(block.terms), self.analyzer.count_languages(block)

    def tally_terms(self, slot: Slot, languages: Sequence[str]) -> Tally:
        block: LocalCounts = slot.load()
        n_terms = len(block.terms)
        counts = self.analyzer.select(block, languages, np.arange(n_terms, dtype=np.int32), n_terms)
        totals = column_totals(counts)
        return Tally(block.terms, totals[:, [0, 0]] if self.binary else totals)

    def weigh_terms(self, slot: Slot, columns: Columns) -> sp.csr_array:
        return self.finish(slot.load(), columns)

    def vectorize(self, texts: Any, columns: Columns) -> sp.csr_array:
        texts = texts["text"] if isinstance(texts, pa.Table) else texts
        return self.finish(self.analyzer.count(strings(texts)), columns)
