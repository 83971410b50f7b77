"""Fetching the documents that were picked to stand for each leaf."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._describe.rows import truncated, with_data
from dskclust._describe.tally import presence
from dskclust._describe.trends import Times
from dskclust._numeric.matrix import Block, Floats
from dskclust._numeric.rows import per_entry, unit_rows
from dskclust._runtime.blocks import register_sizes

COLUMNS = ["id", "text", "time", "group"]
_TERMS_PER_DOCUMENT = 200
_HEAD, _TAIL = 2000, 300


@dataclass(frozen=True)
class Sample:
    """Distinct documents as unit vectors and texts. `picks` are their rows of `Tally.picks`."""

    vectors: Block
    ids: list[str]
    texts: list[str]
    times: Times
    groups: list[str]
    picks: NDArray[np.void]


register_sizes(Sample)


def fetch_sample(
    block: Block, table: Any, picks: NDArray[np.void], offset: int, idf: Floats
) -> Sample:
    """Take the `picks` from the block whose first row has the number `offset`."""
    rows = picks["row"]
    vectors = presence(block[rows - offset])
    vectors = with_data(vectors, vectors.data * per_entry(vectors, idf))
    if sp.issparse(block):
        vectors = truncated(vectors, _TERMS_PER_DOCUMENT)
    names = [] if table is None else table.column_names
    wanted = rows - offset
    found = {name: table[name].take(wanted).to_pylist() for name in COLUMNS if name in names}
    missing = [None] * len(rows)
    return Sample(
        vectors=unit_rows(vectors),
        ids=["" if value is None else str(value) for value in found.get("id", rows.tolist())],
        texts=[both_ends(text or "", _HEAD, _TAIL) for text in found.get("text", missing)],
        times=np.array(found.get("time", missing), "M8[s]"),
        groups=[group or "" for group in found.get("group", missing)],
        picks=picks,
    )


def both_ends(text: str, head: int, tail: int) -> str:
    """The start of a text says what it is about, and its end shows any signature."""
    return text if len(text) <= head + tail else f"{text[:head]} […] {text[-tail:]}"
