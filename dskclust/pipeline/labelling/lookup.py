"""Finding the rows of an input in the history, to give each the label that was counted.

Whole batches, one after another, are found by position in one pass. That tells apart even the
copies of a text that have no ids. Any other rows are joined to the history by a hash.
"""

import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._numeric.matrix import Ints
from dskclust._runtime import Slot, Stage, lazy
from dskclust.io import Documents, checksums, key_columns, row_checksums
from dskclust.pipeline.labelling.history import Batch, History
from dskclust.pipeline.labelling.labeller import leaves_of
from dskclust.pipeline.model import TopicModel

UNSEEN, COUNTED, REPEATED = range(3)
"""A row's `state`. A repeat has the id and text of a document that another row stands for."""

Rows = NDArray[np.void]
"""A record for each input row. `place` is its number in the history, and `id` is a hash."""

_KEYS = [("id", "u8"), ("checksum", "u4"), ("length", "u4")]
_RECORD = np.dtype(
    [*_KEYS, ("state", "u1"), ("place", "i8"), ("subtopic", "i4"), ("confidence", "f4")]
)
_ROWS_AT_ONCE = 1_000_000
"""The rows that one pass over the history looks for."""
_LEAST_AGREEMENT = 0.5


def look_up(
    model: TopicModel, history: History, documents: Documents, is_staged: bool = False
) -> Rows:
    """What the history knows of each row. The records are mapped from a temporary file.

    Staged documents have their checksums already. Others are read without being staged.
    """
    rows, has_ids = _unseen_rows(documents, is_staged), documents.id_column is not None
    firsts = history.first_rows()

    @cache
    def predicted() -> Ints | None:
        if not model.leaves.can_predict:
            return None
        return np.concatenate(list(model.assign(model.open(documents, {})).ids_at("subtopic")))

    # The surest match goes first: one with checksums, and then a long one.
    start, left = 0, sorted(firsts, key=lambda batch: (not batch.has_checksums, -batch.n_rows))
    while batch := next((b for b in left if _lies_at(b, rows, start, has_ids, predicted)), None):
        for offset, table in _with_offsets(batch):
            at = np.arange(offset, offset + len(table))
            _take_labels(rows, start + at, table, COUNTED, firsts[batch] + at)
        start += batch.n_rows
        left.remove(batch)
    is_free = {batch: np.full(batch.n_rows, batch in left) for batch in firsts if start < len(rows)}
    for first in range(start, len(rows), _ROWS_AT_ONCE):
        for batch, free in is_free.items():
            if batch.has_checksums:
                _join(rows[first : first + _ROWS_AT_ONCE], batch, has_ids, free, firsts[batch])
    return rows


def _unseen_rows(documents: Documents, is_staged: bool) -> Rows:
    stage = Stage("look_up", "find the documents")
    if is_staged:
        columns = [*key_columns(documents.dimension), "length"]
        parts = [lazy(unseen_rows, block.lazy(columns)) for block in documents.blocks().slots]
        slots, _ = stage.store(parts)
    else:
        home = stage.slot("keys")
        slots = [home.child(key) for key in chain(*stage.gather(documents.map(save_rows, home)))]
    if not slots:
        raise ValueError(f"{documents.name} holds no documents.")
    with tempfile.TemporaryFile() as file:
        for slot in slots:
            file.write(slot.load().tobytes())
        file.flush()
        return np.memmap(file, _RECORD, "r+")


def save_rows(blocks: Iterator[pa.Table], task: int, home: Slot) -> list[str]:
    saved = []
    for number, block in enumerate(blocks):
        keys = block.append_column("checksum", pa.array(checksums(block["text"])))
        saved.append(f"{task}-{number}")
        rows = unseen_rows(keys.append_column("length", pc.binary_length(block["text"])))
        home.child(saved[-1]).save(rows)
    return saved


def unseen_rows(keys: pa.Table) -> Rows:
    rows = np.zeros(len(keys), _RECORD)
    rows["checksum"], rows["length"] = row_checksums(keys), keys["length"].to_numpy()
    if "id" in keys.column_names:
        rows["id"] = hashed(keys["id"])
    return rows


def _lies_at(
    batch: Batch, rows: Rows, start: int, has_ids: bool, predicted: Callable[[], Ints | None]
) -> bool:
    """Whether the rows from `start` on are those of the batch, in its order."""
    if start + batch.n_rows > len(rows):
        return False
    names, n_agreed = _shared_keys(batch, has_ids), 0
    for offset, table in _with_offsets(batch):
        span = slice(start + offset, start + offset + len(table))
        if not np.array_equal(_keys_of_table(table, names), _keys_of_rows(rows[span], names)):
            return False
        # With no checksums, the texts are taken for the same if most get the same labels again.
        leaves = None if batch.has_checksums else predicted()
        n_agreed += len(table) if leaves is None else (leaves[span] == leaves_of(table)).sum()
    return n_agreed >= _LEAST_AGREEMENT * batch.n_rows


def _join(rows: Rows, batch: Batch, has_ids: bool, is_free: NDArray[np.bool_], first: int) -> None:
    """Pair the rows with the batch's documents that no other row stands for, in order."""
    names = _shared_keys(batch, has_ids)
    keys = pd.Series(_keys_of_rows(rows, names))
    checksums = pd.Index(pd.unique(rows["checksum"]))
    for offset, table in _with_offsets(batch):
        # Hashing ids is slow, so the checksums first rule out most of a long history.
        near = np.flatnonzero(checksums.get_indexer(table["checksum"].to_numpy()) >= 0)
        if not len(near):
            continue
        known = pd.Series(_keys_of_table(table.take(near), names), near)
        waiting = keys[(rows["state"] != COUNTED) & keys.isin(known)]
        if "id" in names:
            at, found = _pairs(waiting, known.drop_duplicates(), ["key"])
            _take_labels(rows, at, table.take(found), REPEATED, first + offset + found)
        free = known[is_free[offset + near] & known.isin(waiting)]
        at, found = _pairs(waiting, free, ["key", "copy"])
        _take_labels(rows, at, table.take(found), COUNTED, first + offset + found)
        is_free[offset + found] = False


def _pairs(left: pd.Series, right: pd.Series, on: list[str]) -> tuple[Any, Any]:
    """The indices of equal keys. To match on `copy` pairs a key's nth copy with its nth."""
    first, second = (
        pd.DataFrame({"key": keys, "copy": keys.groupby(keys).cumcount(), "row": keys.index})
        for keys in (left, right)
    )
    both = first.merge(second, on=on)
    return both["row_x"].to_numpy(), both["row_y"].to_numpy()


def _take_labels(rows: Rows, at: Any, labels: pa.Table, state: int, places: Any) -> None:
    rows["state"][at], rows["place"][at] = state, places
    for name in ("subtopic", "confidence"):
        rows[name][at] = labels[name].to_numpy()


def _with_offsets(batch: Batch) -> Iterator[tuple[int, pa.Table]]:
    offset = 0
    for table in batch.read():
        yield offset, table
        offset += len(table)


def _shared_keys(batch: Batch, has_ids: bool) -> list[str]:
    names = [name for name, _ in _KEYS if name in batch.schema.names]
    return names if has_ids and batch.has_ids else names[1:]


def _keys_of_table(table: pa.Table, names: list[str]) -> NDArray[np.uint64]:
    rows = np.zeros(len(table), _KEYS)
    for name in names:
        rows[name] = hashed(table[name]) if name == "id" else table[name].to_numpy()
    return _keys_of_rows(rows, names)


def _keys_of_rows(rows: Rows, names: list[str]) -> NDArray[np.uint64]:
    keys = np.zeros(len(rows), np.uint64)
    for name in names:
        keys ^= rows[name].astype(np.uint64) << np.uint64(32 if name == "length" else 0)
    return keys


def hashed(ids: pa.ChunkedArray) -> NDArray[np.uint64]:
    """Hash ids as text, since their type depends on their file."""
    texts = ids.cast(pa.large_string()).fill_null("").to_numpy()
    return pd.util.hash_array(texts, categorize=False)
