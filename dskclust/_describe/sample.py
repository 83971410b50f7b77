"""Fetching the documents that were picked to stand for each leaf."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from dskclust._describe.rows import empty, truncated, with_data, with_norms
from dskclust._describe.tally import presence
from dskclust._numeric.matrix import Block, Floats, Ints, stack
from dskclust._runtime.blocks import register_sizes
from dskclust.io import ids_of

_TERMS_PER_DOCUMENT = 200
_HEAD, _TAIL = 500, 300


@dataclass(frozen=True)
class Sample:
    """Distinct documents as unit vectors and cut texts; once gathered, with their picks."""

    vectors: Block
    ids: list[str]
    texts: list[str]
    picks: Any = None


register_sizes(Sample)


def fetch_sample(block: Block, table: Any, rows: Ints, offset: int, idf: Floats) -> Sample:
    """Take `rows`, which are numbered through all blocks, from the block at `offset`."""
    vectors = presence(block[rows - offset])
    vectors = with_data(vectors, vectors.data * idf[vectors.indices])
    if sp.issparse(block):
        vectors = truncated(vectors, _TERMS_PER_DOCUMENT)
    ids, texts = rows.tolist(), [""] * len(rows)
    if table is not None:
        ids = ids_of(table, offset).take(rows - offset).to_pylist()
        texts = [_both_ends(text) for text in table["text"].take(rows - offset).to_pylist()]
    return Sample(with_norms(vectors), ["" if i is None else str(i) for i in ids], texts)


def gather_sample(picks: Any, n_features: int, *parts: Sample) -> Sample:
    """Put parts that are in order of row into the order of `picks`."""
    order = np.argsort(np.argsort(picks["row"]))
    vectors = stack([empty(0, n_features), *(part.vectors for part in parts)])
    ids = [value for part in parts for value in part.ids]
    texts = [text for part in parts for text in part.texts]
    return Sample(vectors[order], [ids[i] for i in order], [texts[i] for i in order], picks)


def _both_ends(text: str) -> str:
    """The start of a text says what it is about, and its end shows any signature."""
    return text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]} ... {text[-_TAIL:]}"
