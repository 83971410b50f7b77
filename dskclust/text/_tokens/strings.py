"""Arrow arrays of strings, which need no Python object for each string."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._store.schema.text import StringsRecord
from dskclust.io._arrow import TEXT as STRING
from dskclust.io._arrow import buffers
from dskclust.io._arrow import byte_lengths as byte_lengths
from dskclust.io._arrow import strings as encoded
from dskclust.text._tokens.number import hash_words, number_words
from dskclust.text._tokens.scan import Bytes, Positions, scannable
from dskclust.text._tokens.spans import spliced

_MAX_BYTES = 2**32 - 2**10
_HIGH_BYTES = np.array([2**64 - 2 ** (64 - 8 * n) for n in range(9)], np.uint64)


@dataclass(frozen=True, eq=False)
class Terms:
    """A vocabulary, stored as the UTF-8 bytes of all its terms and the offset of each.

    Examples
    --------
    >>> terms = Terms.of(["cat", "dog", "émeu"])
    >>> len(terms), terms.take([2, 0])
    (3, ['émeu', 'cat'])
    """

    data: NDArray[np.uint8]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, terms: Any) -> Self:
        """Store a list or an Arrow array of strings."""
        data, offsets = buffers(strings(terms))
        return cls(data.copy(), offsets)

    @classmethod
    def from_record(cls, record: StringsRecord) -> Self:
        terms = cls(record["data"].astype(np.uint8), record["offsets"].astype(np.int64))
        # Kernels trust these offsets.
        terms.to_arrow().validate(full=True)
        return terms

    def to_record(self) -> StringsRecord:
        return {"data": self.data, "offsets": self.offsets}

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def to_arrow(self) -> pa.Array:
        return from_buffers(self.data, self.offsets)

    def take(self, columns: Any) -> list[str]:
        """The terms of some columns."""
        return self.to_arrow().take(np.asarray(columns, np.int64)).to_pylist()


class Index:
    """Finds the positions of terms among distinct `terms`."""

    def __init__(self, terms: pa.Array) -> None:
        self.terms = terms

    @cached_property
    def positions(self) -> dict[str, int]:
        return {term: position for position, term in enumerate(self.terms.to_pylist())}

    def find(self, terms: pa.Array) -> NDArray[np.int32]:
        """The position of each term, or -1."""
        # A hash table is built for each search, which pays only when many terms are looked up.
        if len(terms) <= len(self.terms) // 50:
            return np.array([self.positions.get(term, -1) for term in terms.to_pylist()], np.int32)
        found = number_strings(pa.concat_arrays([self.terms, terms]))[0][len(self.terms) :]
        return np.where(found < len(self.terms), found.astype(np.int32), np.int32(-1))

    def __getstate__(self) -> dict[str, Any]:
        return {"terms": self.terms}


def strings(values: Iterable[str | None]) -> pa.Array:
    """One contiguous array of large strings, with nulls made empty."""
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    if isinstance(values, list | tuple):
        values = encoded(values)
    array = values.cast(STRING) if isinstance(values, pa.Array) else pa.array(values, STRING)
    return array.fill_null("") if array.null_count else array


def narrow_buffers(array: pa.Array) -> tuple[Bytes, Positions]:
    """Like `buffers`, with the offsets that kernels take."""
    data, offsets = buffers(array)
    if len(data) > _MAX_BYTES:
        raise ValueError(f"A block holds {len(data):,} bytes of text. Split it to under 4 GB.")
    return data, offsets.astype(np.uint32)


def number_strings(array: pa.Array) -> tuple[Positions, Positions]:
    """Number strings from 0 by first appearance. Also give the first string with each number."""
    data, offsets = narrow_buffers(array)
    text = scannable(data, lowercase=False)
    return number_words(text, offsets[:-1], offsets[1:], expected=min(len(array), 2**20))


def sorting_order(array: pa.Array) -> NDArray[np.int64]:
    """Sort by the first eight bytes as a number, and ties by Arrow, which is four times slower."""
    data, offsets = buffers(array)
    eights = np.ndarray(len(data) + 1, ">u8", scannable(data, lowercase=False), strides=(1,))
    keys = eights[offsets[:-1]] & _HIGH_BYTES[np.minimum(np.diff(offsets), 8)]
    order = np.argsort(keys)
    is_tie = np.diff(keys[order]) == 0
    tied = np.flatnonzero(np.append(is_tie, False) | np.append(False, is_tie))
    order[tied] = order[tied][pc.sort_indices(array.take(order[tied])).to_numpy()]
    return order


def hash_strings(array: pa.Array) -> NDArray[np.uint64]:
    data, offsets = narrow_buffers(array)
    return hash_words(scannable(data, lowercase=False), offsets[:-1], offsets[1:])


def from_buffers(data: NDArray[np.uint8], offsets: NDArray[np.int64]) -> pa.Array:
    return pa.Array.from_buffers(
        STRING, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    )


def has_digit(terms: pa.Array) -> NDArray[np.bool_]:
    """A regular expression takes several times as long, and this runs on every block's words."""
    data, offsets = buffers(terms)
    digits = np.flatnonzero((data >= ord("0")) & (data <= ord("9")))
    found = np.zeros(len(terms), np.bool_)
    found[np.searchsorted(offsets, digits, "right") - 1] = True
    return found


def matching(terms: pa.Array, pattern: str, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Flag the terms that match a regular expression, which is tried only `among` a few."""
    found = among.copy()
    found[among] = np.asarray(pc.match_substring_regex(terms.filter(among), pattern))
    return found


def beyond_ascii(array: pa.Array) -> NDArray[np.bool_]:
    return ~np.asarray(pc.string_is_ascii(array))


def change_where(array: pa.Array, where: Any, change: Callable[[pa.Array], Any]) -> pa.Array:
    """Replace the strings that the NumPy mask `where` selects by ``change(those strings)``."""
    if not where.any():
        return array
    # Arrow's `replace_with_mask` takes several times as long, and this runs on all the text.
    new = strings(change(array.filter(where)))
    (data, offsets), rows = buffers(array), np.flatnonzero(where)
    data, growth = spliced(data, offsets[rows], offsets[rows + 1], *buffers(new))
    shifts = np.repeat(growth, np.diff(rows, prepend=-1, append=len(array)))
    return from_buffers(data, offsets + shifts)
