"""Fetching the documents that were picked to stand for each leaf."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._describe.excerpts import NO_SPAN
from dskclust._describe.rows import truncated, with_data
from dskclust._describe.tally import presence
from dskclust._describe.trends import Times
from dskclust._numeric.matrix import Block, Floats, Ints
from dskclust._numeric.rows import per_entry, unit_rows
from dskclust._runtime.blocks import register_sizes

COLUMNS = ["id", "text", "time", "group", "start", "end"]
_TERMS_PER_DOCUMENT = 200
_HEAD, _TAIL = 2000, 300
_CONTEXT = 100
_NO_TIME = np.datetime64("NaT", "s")


@dataclass(frozen=True)
class Sample:
    """Distinct documents as unit vectors and texts. `picks` are their rows of `Tally.picks`.

    A passage has its start and end in `spans`, and a little of the text `before` and `after` it.
    A whole document has `NO_SPAN` and no such text.
    """

    vectors: Block
    ids: list[str]
    texts: list[str]
    times: Times
    groups: list[str]
    picks: NDArray[np.void]
    spans: Ints
    before: list[str]
    after: list[str]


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
    listed = "id", "text", "group", "start", "end"
    found = {name: table[name].take(wanted).to_pylist() for name in listed if name in names}
    times = (
        table["time"].take(wanted).to_numpy() if "time" in names else np.full(len(rows), _NO_TIME)
    )
    missing = [None] * len(rows)
    spans = [found.get(name, [NO_SPAN] * len(rows)) for name in ("start", "end")]
    before = after = [""] * len(rows)
    if "start" in names:
        before = [_last_words(_next_passage(table, row, -1)) for row in wanted.tolist()]
        after = [_first_words(_next_passage(table, row, 1)) for row in wanted.tolist()]
    return Sample(
        vectors=unit_rows(vectors),
        ids=["" if value is None else str(value) for value in found.get("id", rows.tolist())],
        texts=[both_ends(text or "", _HEAD, _TAIL) for text in found.get("text", missing)],
        times=times.astype("M8[s]"),
        groups=[group or "" for group in found.get("group", missing)],
        picks=picks,
        spans=np.array(spans, np.int64).T,
        before=before,
        after=after,
    )


def _next_passage(table: Any, row: int, step: int) -> str:
    """The text one `step` on from a row, if that is a passage of the same document."""
    other = row + step
    if not 0 <= other < len(table):
        return ""
    first, second = sorted([row, other])
    # Two documents may have one id.
    follows = table["end"][first].as_py() <= table["start"][second].as_py()
    is_same = follows and table["id"][first] == table["id"][second]
    return (table["text"][other].as_py() or "").strip() if is_same else ""


def _first_words(text: str) -> str:
    return re.sub(r"\s+\S{0,20}$", "", text[:_CONTEXT]) + "…" if len(text) > _CONTEXT else text


def _last_words(text: str) -> str:
    return "…" + re.sub(r"^\S{0,20}\s+", "", text[-_CONTEXT:]) if len(text) > _CONTEXT else text


def both_ends(text: str, head: int, tail: int) -> str:
    """The start of a text says what it is about, and its end shows any signature."""
    return text if len(text) <= head + tail else f"{text[:head]} […] {text[-tail:]}"
