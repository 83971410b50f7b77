"""Fetching the documents that were picked to stand for each leaf."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._describe.excerpts import document_table
from dskclust._describe.rows import truncated
from dskclust._describe.tally import presence
from dskclust._numeric.matrix import Block, Floats, Ints
from dskclust._numeric.rows import per_entry, unit_rows
from dskclust._runtime.blocks import register_sizes
from dskclust.text._tokens.strings import change_where, strings

COLUMNS = ["id", "text", "time", "group", "start", "end"]
_TERMS_PER_DOCUMENT = 200
_HEAD, _TAIL = 2000, 300
_CONTEXT = 100


@dataclass(frozen=True)
class Sample:
    """Distinct documents: their rows of `Tally.picks`, unit vectors, and `document_table`."""

    picks: NDArray[np.void]
    vectors: Block
    documents: pa.Table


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
    columns: dict[str, Any] = {"id": pa.array(picks["row"])}
    if table is not None:
        columns |= {name: table[name].take(rows) for name in COLUMNS if name in table.column_names}
    if "text" in columns:
        columns["text"] = both_ends(columns["text"], _HEAD, _TAIL)
    if "start" in columns:
        columns["before"] = list(map(_last_words, _next_passages(table, rows, -1)))
        columns["after"] = list(map(_first_words, _next_passages(table, rows, 1)))
    columns["id"] = ["" if value is None else str(value) for value in columns["id"].to_pylist()]
    return Sample(picks, unit_rows(vectors, idf), document_table(len(rows), **columns))


def _next_passages(table: pa.Table, rows: Ints, step: int) -> list[str]:
    """The text one `step` on from each row, or "" if that is no passage of the same document."""
    others, places = (rows + step).clip(0, len(table) - 1), table.select(["id", "start", "end"])
    first, second = places.take(np.minimum(rows, others)), places.take(np.maximum(rows, others))
    # Two documents may have one id.
    follows = pc.less_equal(first["end"], second["start"])
    is_same = pc.and_(follows, pc.equal(first["id"], second["id"]).fill_null(True))
    return pc.if_else(
        is_same, pc.utf8_trim_whitespace(strings(table["text"].take(others))), ""
    ).to_pylist()


def _first_words(text: str) -> str:
    return re.sub(r"\s+\S{0,20}$", "", text[:_CONTEXT]) + "…" if len(text) > _CONTEXT else text


def _last_words(text: str) -> str:
    return "…" + re.sub(r"^\S{0,20}\s+", "", text[-_CONTEXT:]) if len(text) > _CONTEXT else text


def both_ends(texts: pa.ChunkedArray, head: int, tail: int) -> pa.Array:
    """The start of a text says what it is about, and its end shows any signature."""

    def ends(long: pa.Array) -> list[str]:
        return [f"{text[:head]} […] {text[-tail:]}" for text in long.to_pylist()]

    whole = strings(texts)
    return change_where(whole, pc.utf8_length(whole).to_numpy() > head + tail, ends)
