"""Choosing the text, id and vector columns, and putting them in canonical form."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dskclust.io._reader import Batch
from dskclust.io._stream import MAX_DOCUMENT, TOO_LONG

logger = logging.getLogger("dskclust")

TEXT = pa.large_string()
TEXT_NAMES = frozenset(
    {"text", "body", "content", "contents", "document", "abstract", "message", "description"}
    | {"article", "review", "comment", "sentence", "tweet"}
)


@dataclass(frozen=True)
class Columns:
    """The source's names for the parts of a document, and the length of its vectors."""

    text: tuple[str, ...]
    id: str | None = None
    vector: str | None = None
    dimension: int = 0

    @property
    def names(self) -> list[str]:
        return [name for name in (*self.text, self.id, self.vector) if name is not None]


def plain(name: Any) -> str:
    return str(name).strip().casefold()


def listed(names: Any) -> list[str]:
    """Turn no name, one name or several into a list."""
    if names is None:
        return []
    return [str(name) for name in names] if isinstance(names, list | tuple) else [str(names)]


def find_column(name: str, names: Sequence[str], source: str) -> str:
    """Match a name exactly, else in any letter case."""
    found = [n for n in names if n == name] or [n for n in names if plain(n) == plain(name)]
    if not found:
        raise ValueError(f"{source} has no column {name!r}. Its columns are {_listing(names)}.")
    if len(found) > 1:
        raise ValueError(f"{source} has {len(found)} columns named {name!r}. Rename all but one.")
    return found[0]


def choose_columns(
    names: Sequence[str],
    sample: Callable[[Sequence[str]], Sequence[pa.Array]],
    source: str,
    text_column: Any,
    id_column: Any,
    vector_column: Any,
) -> Columns:
    """Check the names given and choose the rest. `sample` gives the top of some columns."""
    if id_column is None and "id" in map(plain, names):
        id_column = "id"
    id_name, vector = (
        None if name is None else find_column(str(name), names, source)
        for name in (id_column, vector_column)
    )
    text = [find_column(name, names, source) for name in listed(text_column)]
    others = [name for name in names if name not in (id_name, vector)]
    # Vectors need no text, which gives them only their keywords.
    if not text and (vector is None or _has_text(others, sample)):
        text = [find_column(_obvious_text(others, sample, source), names, source)]
        if len(others) > 1 or plain(text[0]) != "text":
            logger.info("Taking the text from the column %r.", text[0])
    if vector is None:
        return Columns(tuple(text), id_name)
    lengths = [n for values in sample([vector]) for n in _first_length(values)]
    if not lengths:
        raise ValueError(f"{source}: the column {vector!r} must hold lists of numbers.")
    return Columns(tuple(text), id_name, vector, lengths[0])


def canonical(batch: Batch, columns: Columns) -> pa.Table:
    """Turn the columns ``columns.names`` into `text`, `id` and `vector`."""
    given = batch.columns[: len(columns.text)]
    if given and not any(is_text(part.type) or part.null_count == len(part) for part in given):
        raise batch.error(0, f"the column {columns.text[0]!r} holds {given[0].type}, not text")
    texts = [_text(batch, i, name) for i, name in enumerate(columns.text)]
    text = texts[0] if texts else pa.repeat(pa.scalar("", TEXT), len(batch.columns[0]))
    if len(texts) > 1:
        text = pc.utf8_trim(pc.binary_join_element_wise(*texts, pa.scalar("\n\n", TEXT)), "\n")
    if text.nbytes > MAX_DOCUMENT:
        _refuse(batch, pc.binary_length(text).to_numpy() > MAX_DOCUMENT, TOO_LONG)
    table = {"text": text}
    if columns.id is not None:
        table["id"] = _decoded(batch.columns[len(texts)])
    if columns.vector is not None:
        table["vector"] = _vectors(batch, columns)
    return pa.table(table)


def is_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind) or _is_list(kind):
        return is_text(kind.value_type)
    return kind in (TEXT, pa.string(), pa.string_view(), pa.binary(), pa.large_binary())


def _listing(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:30])
    return shown + (f" and {len(names) - 30} more" if len(names) > 30 else "")


def _has_text(names: Sequence[str], sample: Callable[[Sequence[str]], Sequence[pa.Array]]) -> bool:
    return "text" in map(plain, names) or bool(names and any(map(_count_words, sample(names))))


def _obvious_text(
    names: Sequence[str], sample: Callable[[Sequence[str]], Sequence[pa.Array]], source: str
) -> str:
    """Take the column named text, else one that holds far more words than any other."""
    if "text" in map(plain, names):
        return "text"
    arrays = sample(names) if names else []
    words = {name: _count_words(values) for name, values in zip(names, arrays, strict=False)}
    ranked = sorted(filter(words.__getitem__, words), key=words.__getitem__, reverse=True)
    if not ranked:
        found = f" among {_listing(names)}" if names else ""
        raise ValueError(f"{source} has no column of text{found}.")
    best = ranked[0]
    if len(best.split()) > 4 or len(best) > 40:
        # Taking a first row for the header would lose a document.
        raise ValueError(
            f"{source} seems to have no header, as it starts with {best[:60]!r}. "
            "Add one, or if that is a column's name, give it as the text column."
        )
    if len(ranked) > 1 and plain(best) not in TEXT_NAMES and words[best] < 3 * words[ranked[1]]:
        raise ValueError(f"{source}: name the text column. The candidates are {_listing(ranked)}.")
    return best


def _count_words(values: pa.Array) -> int:
    if not is_text(values.type):
        return 0
    try:
        text = _as_text(values[:200])
    except pa.ArrowInvalid:
        return 0
    # In scripts that have no spaces, a word is about two characters.
    word = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{2}|\pL\pL\S*|\pL "
    return pc.sum(pc.count_substring_regex(text, word)).as_py() or 0


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _decoded(values: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        return _decoded(values.dictionary).take(values.indices)
    return values.cast(TEXT) if values.type in (pa.string(), pa.string_view()) else values


def _as_text(values: pa.Array) -> pa.Array:
    if _is_list(values.type):
        lists = values.cast(pa.large_list(TEXT))
        parts = pa.LargeListArray.from_arrays(lists.offsets, lists.values.fill_null(""))
        values = pc.binary_join(parts, pa.scalar("\n", TEXT))
    text = _decoded(values).cast(TEXT)
    # Parquet does not check that its strings are UTF-8, and the tokenizer relies on it.
    text.validate(full=True)
    return text.fill_null("") if text.null_count else text


def _text(batch: Batch, index: int, name: str) -> pa.Array:
    values = batch.columns[index]
    try:
        return _as_text(values)
    except pa.ArrowException:
        found = "bytes that are not UTF-8" if is_text(values.type) else f"{values.type}, not text"
        row = _first_failure(_as_text, values)
        raise batch.error(row, f"the column {name!r} holds {found}") from None


def _as_lists(values: pa.Array) -> pa.Array:
    """Take lists of numbers, or text such as "[0.1, 0.2]"."""
    if is_text(values.type):
        text = pc.utf8_trim(pc.replace_substring(_as_text(values), ",", " "), "[](){} \t\r\n")
        values = pc.ascii_split_whitespace(pc.if_else(pc.equal(text, ""), None, text))
    return values.cast(pa.large_list(pa.float32()), safe=False)


def _first_length(values: pa.Array) -> list[int]:
    for row in range(len(values)):
        try:
            vector = _as_lists(pa.concat_arrays([values[row : row + 1]]))[0].as_py()
        except pa.ArrowException:
            break
        if vector:
            return [len(vector)]
    return []


def _vectors(batch: Batch, columns: Columns) -> pa.Array:
    """A missing vector becomes zeros, so that its row is kept, like that of an empty text."""
    values, size = batch.columns[-1], columns.dimension
    try:
        lists = _as_lists(values)
    except pa.ArrowException:
        row = _first_failure(_as_lists, values)
        raise batch.error(row, f"{columns.vector!r} is not a list of numbers") from None
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    problem = f"{columns.vector!r} must hold {size} numbers, as the first vector does"
    _refuse(batch, (lengths != size) & (lengths != 0), problem)
    dense = np.zeros((len(lists), size), np.float32)
    dense[lengths > 0] = lists.flatten().to_numpy(zero_copy_only=False).reshape(-1, size)
    _refuse(batch, ~np.isfinite(dense).all(axis=1), f"{columns.vector!r} holds NaN or infinity")
    return pa.FixedSizeListArray.from_arrays(dense.ravel(), size)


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
