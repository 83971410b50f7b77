"""Fetching the documents that were picked to stand for each leaf."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._describe.excerpts import blank_documents
from dskclust._describe.rows import truncated
from dskclust._describe.tally import presence
from dskclust._numeric.matrix import Block, Floats, Ints
from dskclust._numeric.rows import per_entry, unit_rows
from dskclust._runtime.blocks import register_sizes

COLUMNS = ["id", "text", "time", "group", "start", "end"]
_TERMS_PER_DOCUMENT = 200
_HEAD, _TAIL = 2000, 300
_CONTEXT = 100


@dataclass(frozen=True)
class Sample:
    """Distinct documents: their rows of `Tally.picks`, their unit vectors, and their records."""

    picks: NDArray[np.void]
    vectors: Block
    documents: NDArray[np.void]


register_sizes(Sample)


def fetch_sample(
    block: Block, table: pa.Table | None, picks: NDArray[np.void], offset: int, idf: Floats
) -> Sample:
    """Take the `picks` from the block whose first row has the number `offset`."""
    rows = picks["row"] - offset
    vectors = presence(block[rows])
    if sp.issparse(block):
        vectors = truncated(
            vectors, _TERMS_PER_DOCUMENT, abs(vectors.data) * per_entry(vectors, idf)
        )
    documents = blank_documents(len(rows)) if table is None else _documents(table, rows)
    if table is None or "id" not in table.column_names:
        documents["id"] = picks["row"].astype(str)
    return Sample(picks, unit_rows(vectors, idf), documents)


def _documents(table: pa.Table, rows: Ints) -> NDArray[np.void]:
    documents = blank_documents(len(rows))
    for name in set(COLUMNS).intersection(table.column_names):
        values = table[name].take(rows)
        if name in ("id", "text", "group"):
            documents[name] = ["" if value is None else str(value) for value in values.to_pylist()]
        else:
            documents[name] = values.to_numpy()
    documents["text"] = [both_ends(text, _HEAD, _TAIL) for text in documents["text"]]
    if "start" in table.column_names:
        documents["before"] = list(map(_last_words, _next_passages(table, rows, -1)))
        documents["after"] = list(map(_first_words, _next_passages(table, rows, 1)))
    return documents


def _next_passages(table: pa.Table, rows: Ints, step: int) -> list[str]:
    """The text one `step` on from each row, or "" if that is no passage of the same document."""
    others, places = (rows + step).clip(0, len(table) - 1), table.select(["id", "start", "end"])
    first, second = places.take(np.minimum(rows, others)), places.take(np.maximum(rows, others))
    # Two documents may have one id.
    follows = pc.less_equal(first["end"], second["start"])
    is_same = pc.and_(follows, pc.equal(first["id"], second["id"]).fill_null(True))
    return [
        (text or "").strip()
        for text in pc.if_else(is_same, table["text"].take(others), "").to_pylist()
    ]


def _first_words(text: str) -> str:
    return re.sub(r"\s+\S{0,20}$", "", text[:_CONTEXT]) + "…" if len(text) > _CONTEXT else text


def _last_words(text: str) -> str:
    return "…" + re.sub(r"^\S{0,20}\s+", "", text[-_CONTEXT:]) if len(text) > _CONTEXT else text


def both_ends(text: str, head: int, tail: int) -> str:
    """The start of a text says what it is about, and its end shows any signature."""
    return text if len(text) <= head + tail else f"{text[:head]} […] {text[-tail:]}"
