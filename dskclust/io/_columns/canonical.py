"""The columns that make a document, and their canonical form."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dskclust.io._arrow import TEXT, as_text, byte_lengths, decoded, is_text, strings
from dskclust.io._columns.conversations import spoken
from dskclust.io._columns.date_format import DateCounts, read_times
from dskclust.io._files.decoding import MAX_DOCUMENT, TOO_LONG


class Batch(NamedTuple):
    """Some columns of a few rows. ``place(i)`` names the file and the line of row i."""

    columns: Sequence[pa.Array]
    place: Callable[[int], str]

    def error(self, row: int, problem: str) -> ValueError:
        return ValueError(f"{self.place(row)}: {problem}.")


@dataclass(frozen=True)
class Columns:
    """The source's names for the parts of a document, and the length of its vectors."""

    text: tuple[str, ...]
    id: str | None = None
    vector: str | None = None
    time: str | None = None
    group: tuple[str, ...] = ()
    time_format: str | None = None
    dimension: int = 0
    label: str | None = None
    role: str | None = None
    """The side of a conversation that counts."""

    @property
    def names(self) -> list[str]:
        names = (*self.text, self.id, self.vector, self.time, *self.group, self.label)
        return list(dict.fromkeys(name for name in names if name is not None))


def canonical(batch: Batch, columns: Columns, date_counts: DateCounts) -> pa.Table:
    """Turn the columns ``columns.names`` into those of a block.

    `time` holds every reading of each date, until `date_counts` is complete.
    """
    given = dict(zip(columns.names, batch.columns, strict=True))
    texts = {name: spoken(decoded(given[name]), columns.role, batch.error) for name in columns.text}
    table = {"text": _joined(batch, texts)}
    if columns.id is not None:
        table["id"] = decoded(given[columns.id])
    if columns.vector is not None:
        table["vector"] = _vectors(batch, given[columns.vector], columns)
    if columns.time is not None:
        _text(batch, given[columns.time][:1], columns.time)
        table["time"] = read_times(
            given[columns.time], columns.time_format, batch.place, date_counts
        )
    if columns.group:
        table["group"] = _memberships(batch, {name: given[name] for name in columns.group})
    if columns.label is not None:
        labels = _names(_text(batch, given[columns.label], columns.label))
        # As in scikit-learn, -1 is no label.
        table["label"] = pc.if_else(pc.equal(labels, "-1"), None, labels)
    return pa.table(table)


def vector_length(values: pa.Array) -> int:
    """The length of the first vector, or 0 if there is none."""
    for row in range(len(values)):
        try:
            vector = _as_lists(pa.concat_arrays([values[row : row + 1]]))[0].as_py()
        except pa.ArrowException:
            break
        if vector:
            return len(vector)
    return 0


def _joined(batch: Batch, parts: dict[str, pa.Array]) -> pa.Array:
    if not parts:
        return pa.repeat(pa.scalar("", TEXT), len(batch.columns[0]))
    if not any(is_text(part.type) or part.null_count == len(part) for part in parts.values()):
        name, part = next(iter(parts.items()))
        raise batch.error(0, f"the column {name!r} holds {part.type}, not text")
    text, *others = (_text(batch, part, name) for name, part in parts.items())
    if others:
        gap = pa.scalar("\n\n", TEXT)
        text = pc.utf8_trim(pc.binary_join_element_wise(text, *others, gap), "\n")
    if text.nbytes > MAX_DOCUMENT:
        _refuse(batch, byte_lengths(text) > MAX_DOCUMENT, TOO_LONG)
    return text


def _text(batch: Batch, values: pa.Array, name: str) -> pa.Array:
    try:
        return as_text(values)
    except pa.ArrowException:
        found = "bytes that are not UTF-8" if is_text(values.type) else f"{values.type}, not text"
        row = _first_failure(as_text, values)
        raise batch.error(row, f"the column {name!r} holds {found}") from None


def _memberships(batch: Batch, parts: dict[str, pa.Array]) -> pa.Array:
    """A line for each group of a row. Of several columns, each starts with a name and a tab."""
    columns = []
    for name, values in parts.items():
        prefix = f"{_tidy(name).lower()}\t" if len(parts) > 1 else ""
        # Every reader gives the items of a list as lines.
        columns.append(_names(_text(batch, values, name), prefix, are_tags=True))
    return pc.binary_join_element_wise(*columns, "\n")


def _names(texts: pa.Array, prefix: str = "", *, are_tags: bool = False) -> pa.Array:
    """Tidy each value, or each of its lines if those are tags. A blank is null, or the prefix."""
    encoded, names = texts.dictionary_encode(), []
    for value in encoded.dictionary.to_pylist():
        tags = sorted(set(map(_tidy, value.split("\n") if are_tags else [value])) - {""})
        names.append("\n".join(prefix + tag for tag in tags or [""]) or None)
    return strings(names).cast(pa.string()).take(encoded.indices)


def _tidy(name: str) -> str:
    """Names that differ only in spacing, or in how Unicode spells a letter, are one."""
    return " ".join(unicodedata.normalize("NFKC", name).split())


def _as_lists(values: pa.Array) -> pa.Array:
    """Take lists of numbers, or text such as "[0.1, 0.2]"."""
    if is_text(values.type):
        text = pc.utf8_trim(pc.replace_substring(as_text(values), ",", " "), "[](){} \t\r\n")
        is_blank = pc.equal(text, "")
        values = pc.ascii_split_whitespace(pc.if_else(is_blank, None, text))
    return values.cast(pa.large_list(pa.float32()), safe=False)


def _vectors(batch: Batch, values: pa.Array, columns: Columns) -> pa.Array:
    """A missing vector becomes zeros, so that its row is kept, like that of an empty text."""
    size = columns.dimension
    try:
        lists = _as_lists(values)
    except pa.ArrowException:
        row = _first_failure(_as_lists, values)
        raise batch.error(row, f"{columns.vector!r} is not a list of numbers") from None
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    problem = f"{columns.vector!r} must hold {size} numbers, as the first vector does"
    _refuse(batch, (lengths != size) & (lengths != 0), problem)
    dense = np.zeros((len(lists), size), np.float32)
    dense[lengths > 0] = lists.flatten().fill_null(np.nan).to_numpy().reshape(-1, size)
    _refuse(batch, ~np.isfinite(dense).all(axis=1), f"{columns.vector!r} holds NaN or infinity")
    return pa.FixedSizeListArray.from_arrays(pa.array(dense.ravel()), size)


def _refuse(batch: Batch, is_bad: Any, problem: str) -> None:
    if is_bad.any():
        raise batch.error(int(is_bad.argmax()), problem)


def _first_failure(convert: Callable[[pa.Array], Any], values: pa.Array) -> int:
    for row in range(len(values)):
        try:
            convert(pa.concat_arrays([values[row : row + 1]]))
        except pa.ArrowException:
            return row
    return 0
