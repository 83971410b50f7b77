"""From the matrix that the user gave to the weights that clusters are made of."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import Block, Floats, Ints, as_block, csr
from dskclust._numeric.rows import document_frequency, smooth_idf, unit_rows

# How far a ratio of float32 weights may be from a whole number and still be taken for a count.
_TOLERANCE = 2e-3


@dataclass(frozen=True)
class Survey:
    """Exact counts over a set of rows, which therefore merge to the same in any order."""

    n_filled: int
    frequency: Ints
    signed: bool
    whole: bool

    @classmethod
    def of(cls, block: Block) -> Self:
        rows = as_csr(block)
        return cls(
            int(np.count_nonzero(np.diff(rows.indptr))),
            document_frequency(rows).astype(np.int32),
            bool(rows.data.min(initial=0) < 0),
            bool((rows.data == np.rint(rows.data)).all()),
        )

    @classmethod
    def merge(cls, *parts: "Survey") -> Self:
        return cls(
            sum(part.n_filled for part in parts),
            np.sum([part.frequency for part in parts], axis=0),
            any(part.signed for part in parts),
            all(part.whole for part in parts),
        )

    @property
    def holds_terms(self) -> bool:
        """Whether the rows look like term weights, and not like embeddings or coordinates."""
        density = self.frequency.sum() / max(1, self.n_filled * len(self.frequency))
        return not self.signed and (self.whole or bool(density < 0.5))


@dataclass(frozen=True)
class Weighting:
    """Turns rows into points: log counts for terms, directions for anything else.

    `idf` is what the input is thought to have been multiplied by; it is empty for counts.
    `columns` plays down the terms that most documents hold, such as those of a signature.
    """

    terms: bool
    idf: Floats
    columns: Floats

    @classmethod
    def of(cls, survey: Survey) -> Self:
        weighted = survey.holds_terms and not survey.whole
        idf = smooth_idf(survey.frequency, survey.n_filled)[: None if weighted else 0]
        return cls(survey.holds_terms, idf, np.ones(len(survey.frequency), np.float32))

    def damped(self, distinct: Survey) -> Self:
        if not self.terms:
            return self
        # The added rows keep a handful of documents from making all their terms common.
        share = distinct.frequency / (distinct.n_filled + 10)
        return replace(self, columns=np.clip(2 - 2 * share, 0.01, 1).astype(np.float32))

    def widened(self, n_features: int) -> Self:
        """The same weighting for counts over a vocabulary that has grown."""
        extra = n_features - len(self.columns)
        return replace(self, columns=np.pad(self.columns, (0, extra), constant_values=1))

    def raw(self, block: Block) -> sp.csr_array:
        """The part of the weighting that needs no knowledge of which rows are copies."""
        rows = as_csr(block)
        if not self.terms:
            return rows
        data = np.abs(rows.data)
        if len(self.idf):
            _recover_counts(rows.indptr, rows.indices, self.idf.astype(np.float32), data)
        else:
            np.log(np.maximum(data, 1, out=data), out=data)
            data += 1
        return csr(data, rows.indices, rows.indptr, rows.shape[1])

    def points(self, raw: sp.csr_array, lengths: Floats | None = None) -> sp.csr_array:
        return unit_rows(raw, self.columns, lengths)


def as_csr(block: Block) -> sp.csr_array:
    return block if sp.issparse(block) else as_block(sp.csr_array(block))


@kernel
def _recover_counts(indptr: Ints, indices: Ints, idf: Floats, data: Floats) -> None:
    """Undo each row's scaling and idf. Rows that then prove to be counts get their logarithm."""
    for row in range(len(indptr) - 1):
        values = data[indptr[row] : indptr[row + 1]]
        counts = _scale_to_least(values)
        if not counts:
            for at in range(len(values)):
                values[at] /= idf[indices[indptr[row] + at]]
            counts = _scale_to_least(values)
        for at in range(len(values)):
            # Anything else is sublinear already, or unknown: only rein in its extremes.
            value = np.rint(values[at]) if counts else values[at]
            values[at] = 1 + np.log(value) if counts else min(value, 4 + np.log(value))


@kernel
def _scale_to_least(values: Floats) -> bool:
    """Divide by the least value, and tell whether that leaves whole numbers."""
    least, whole = np.inf, True
    for value in values:
        least = min(least, value)
    for at in range(len(values)):
        values[at] = min(values[at] / least, 1e9)
        whole &= abs(values[at] - np.rint(values[at])) < _TOLERANCE
    return whole
