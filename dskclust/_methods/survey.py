"""One pass over a matrix, which tells what it holds."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from dskclust._numeric.matrix import Block, Ints, as_csr
from dskclust._numeric.rows import document_frequency
from dskclust._parameters import option
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks, register_sizes

# A matrix with this share of entries other than 0 is full, and is taken for vectors. The counts
# of a handful of texts, over the few words that they have, may be fuller.
_FULL, _FULL_FOR_A_HANDFUL, _HANDFUL = 0.5, 0.75, 20


@dataclass(frozen=True)
class Survey:
    """Exact counts over a set of rows, which therefore merge to the same in any order."""

    n_filled: int
    frequency: Ints
    signed: bool
    whole: bool

    @property
    def n_entries(self) -> int:
        return int(self.frequency.sum())

    def contents(self, holds: str) -> Literal["counts", "weights", "vectors"]:
        """Term counts, term weights such as tf-idf, or vectors, given the caller's `holds`."""
        if holds == "auto":
            density = self.n_entries / max(1, self.n_filled * len(self.frequency))
            is_handful = self.whole and self.n_filled <= _HANDFUL
            is_full = density >= (_FULL_FOR_A_HANDFUL if is_handful else _FULL)
            holds = "vectors" if self.signed or is_full else "counts"
        if holds == "vectors":
            return "vectors"
        if self.signed:
            raise ValueError(
                f"X has negative values, which {option('holds', 'counts')} rules out. "
                f"For embeddings, give {option('holds', 'vectors')}."
            )
        return "counts" if self.whole else "weights"


register_sizes(Survey)


def holds_counts(blocks: RowBlocks, holds: str) -> bool:
    """Whether a matrix holds plain term counts."""
    return holds != "vectors" and survey_matrix(blocks).contents(holds) == "counts"


def survey_matrix(blocks: RowBlocks) -> Survey:
    return Stage("survey_matrix", "survey the matrix").reduce(
        survey_block, merge_surveys, blocks.parts
    )


def survey_block(block: Block) -> Survey:
    rows = as_csr(block)
    return Survey(
        int(np.count_nonzero(np.diff(rows.indptr))),
        document_frequency(rows).astype(np.int32),
        bool(rows.data.min(initial=0) < 0),
        bool((rows.data == np.rint(rows.data)).all()),
    )


def merge_surveys(*parts: Survey) -> Survey:
    return Survey(
        sum(part.n_filled for part in parts),
        np.sum([part.frequency for part in parts], axis=0),
        any(part.signed for part in parts),
        all(part.whole for part in parts),
    )
