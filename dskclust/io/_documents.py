"""The lazy collection that every reader returns."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import pyarrow as pa
from dask.delayed import Delayed
from dask.utils import format_bytes

from dskclust._runtime import Slot, Stage, block_bytes, lazy
from dskclust.io._arrow import common_type, decoded
from dskclust.io._blocks.block import Block, DocumentBlocks, ids_of
from dskclust.io._blocks.staging import MAX_ROWS, Intake, blocks_of
from dskclust.io._columns.canonical import Batch, Columns, canonical
from dskclust.io._columns.date_format import DateCounts, TimeFormat, summed
from dskclust.io._columns.names import listing

logger = logging.getLogger("dskclust")

_MANY_BLANKS = 0.05


class RowPart:
    """Adjacent rows of a source, which any process can `read` as a few tables.

    It is a plain class, since Dask would search a dataclass or a tuple for tasks.
    """

    def __init__(self, n_rows: int, read: Callable[[], Iterator[pa.Table]]) -> None:
        self.n_rows, self.read = n_rows, read


class Documents:
    """A collection of documents that is read when first needed, and then only once.

    Make one with `read_documents` or `as_documents`.

    Attributes
    ----------
    size : int
        An estimate of the bytes of text and vectors.
    text_column : str or list of str
        The column that holds the text, or those that are joined.
    id_column, vector_column, time_column, label_column, time_format, role : str or None
    group_column : str, list of str or None
        With no `id_column`, ids are row numbers from 0.
    dimension : int
        The length of the vectors, or 0.
    index : pandas.Index or None
        The index of the pandas object that held the documents.

    Examples
    --------
    >>> from dskclust.io import as_documents
    >>> documents = as_documents(["red fox", "grey wolf"])
    >>> documents
    <Documents from a list: about 16 B, text_column='text'>
    >>> documents.head(1)
       id     text
    0   0  red fox
    """

    index: Any = None

    def __init__(self, source: str, columns: Columns, size: int) -> None:
        self._source = source
        self._columns = columns
        self._most_rows = MAX_ROWS
        self._blocks: DocumentBlocks | None = None
        self.size = size
        self.text_column = columns.text[0] if len(columns.text) == 1 else list(columns.text)
        self.id_column = columns.id
        self.vector_column = columns.vector
        self.time_column = columns.time
        self.group_column = (
            list(columns.group) if columns.group[1:] else next(iter(columns.group), None)
        )
        self.label_column = columns.label
        self.time_format = columns.time_format
        self.role = columns.role
        self.dimension = columns.dimension

    @property
    def name(self) -> str:
        """What to call the input in a report that others will read: it shows no folder."""
        return PurePath(self._source).name or self._source

    @property
    def fingerprint(self) -> str:
        """A token that changes with the input or with any option, and needs no reading."""
        raise NotImplementedError

    @property
    def only_table(self) -> pa.Table | None:
        """All documents, without times and groups, if they are few and in memory already."""
        return None

    def head(self, n: int = 5) -> Any:
        """Give the first `n` documents, as they will be clustered, in a pandas DataFrame."""
        date_counts: DateCounts = {}
        tables: list[pa.Table] = []
        for batch in self._batches(self._columns.names):
            left = max(n - sum(map(len, tables)), 0)
            tables.append(canonical(batch, self._columns, date_counts).slice(0, left))
            if len(tables[-1]) == left:
                # Read on if only a later date can show the format.
                with suppress(ValueError):
                    TimeFormat.settle(date_counts, self.time_format)
                    break
        if not tables:
            raise ValueError(f"{self._source} holds no documents.")
        table = pa.concat_tables(_alike(tables, common_schema(t.schema for t in tables)))
        found = {"id": ids_of(table, 0)} | {name: table[name] for name in table.column_names}
        if "time" in found:
            found["time"] = TimeFormat.settle(date_counts, self.time_format).times(found["time"])
        return pa.table(found).to_pandas(integer_object_nulls=True)

    def rows(self) -> Iterator[tuple[pa.Table, pa.Table]]:
        """Stream the source through this process, a few rows at a time.

        Each pair holds the same rows twice. First as the user wrote them, with all columns and in
        one schema throughout; then as documents, with `text`, `id` and `vector` as in a block.
        """
        return own_rows(self._batches, common_schema(self._schemas()), self._core_columns)

    def row_parts(self) -> list[RowPart]:
        """The user's own rows, as `rows` gives them, in parts that workers can read."""
        home = Stage("rows").slot("own")
        return [
            RowPart(len(own), partial(_staged_rows, home.child(number).save(own)))
            for number, (own, _) in enumerate(self.rows())
        ]

    def leave_room(self, n_bytes: int) -> None:
        """Limit a block's rows, so that vectors of `n_bytes` each also fit the block size."""
        if (rows := max(1, block_bytes() // n_bytes)) < self._most_rows:
            self._most_rows, self._blocks = rows, None

    def blocks(self) -> DocumentBlocks:
        """Read all documents into blocks, on the active Dask scheduler."""
        # Blocks are gone if they were staged for a run that has since cleaned up.
        if self._blocks is None or not self._blocks.is_current():
            self._blocks = self._read()
        return self._blocks

    def release(self) -> None:
        """Free the memory of blocks that can be read again from files."""

    def map(self, function: Callable[..., Any], *args: Any) -> list[Delayed]:
        """Make tasks, in input order, that call ``function(blocks, number, *args)``.

        `blocks` yields a task's tables, if any, with `text`, `id` and `vector`; the type of the
        ids may differ between them. Files that tasks can share out evenly are not staged.
        """
        blocks = self.blocks().slots
        return [
            lazy(map_block, function, block, number, *args) for number, block in enumerate(blocks)
        ]

    @property
    def _core_columns(self) -> Columns:
        return replace(self._columns, time=None, group=(), label=None)

    def _batches(self, names: Sequence[str]) -> Iterator[Batch]:
        """Stream some columns in this process."""
        raise NotImplementedError

    def _schemas(self) -> Iterable[pa.Schema]:
        """The user's columns in each part of the source."""
        raise NotImplementedError

    def _read(self) -> DocumentBlocks:
        raise NotImplementedError

    def _collect(self, intakes: Sequence[Intake], slots: Sequence[Slot]) -> DocumentBlocks:
        """Join what the tasks have read, with one type for all ids and one format for all dates."""
        if not any(intake.digests for intake in intakes):
            raise ValueError(f"{self._source} holds no documents.")
        times = None
        if self.time_column is not None:
            date_counts = summed(intake.date_counts for intake in intakes)
            times = TimeFormat.settle(date_counts, self.time_format)
            times.announce(date_counts, self.time_column)
        id_type = common_type(kind for intake in intakes for kind in intake.id_types)
        found = blocks_of(intakes, slots, id_type, times)
        blocks = DocumentBlocks(found, [b.length for b in found], times.order if times else None)
        self._warn_of_blanks(sum(intake.n_blank for intake in intakes), blocks)
        return blocks

    def _warn_of_blanks(self, n_blank: int, blocks: DocumentBlocks) -> None:
        if n_blank > _MANY_BLANKS * blocks.n_rows and self.vector_column is None:
            logger.warning(
                "%s of %s documents have no text: %s is blank or missing in %s.",
                *(f"{n_blank:,}", f"{blocks.n_rows:,}", listing(self._columns.text), self._source),
            )

    def __repr__(self) -> str:
        options = ("text_column", "id_column", "vector_column", "time_column", "group_column")
        chosen = [f"{key}={getattr(self, key)!r}" for key in options if getattr(self, key)]
        return (
            f"<Documents from {self._source}: about {format_bytes(self.size)}, {', '.join(chosen)}>"
        )


def map_block(function: Callable[..., Any], block: Block, number: int, *args: Any) -> Any:
    return function(iter([block.load(["text", "id", "vector"])]), number, *args)


def own_rows(
    batches: Callable[[Sequence[str]], Iterator[Batch]], schema: pa.Schema, columns: Columns
) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Each batch twice: with the user's columns in `schema`, and as documents."""
    names = list(dict.fromkeys([*columns.names, *schema.names]))
    for batch in batches(names):
        own = pa.table(dict(zip(names, map(decoded, batch.columns), strict=True)))
        core = Batch(batch.columns[: len(columns.names)], batch.place)
        yield _alike([own], schema)[0], canonical(core, columns, {})


def _staged_rows(slot: Slot) -> Iterator[pa.Table]:
    yield slot.load()


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """All columns of `schemas`, where names that differ only in letter case are one column."""
    spellings: dict[str, str] = {}
    kinds: dict[str, set[pa.DataType]] = {}
    for schema in schemas:
        names = set(schema.names)
        for field in schema:
            name = spellings.setdefault(field.name.casefold(), field.name)
            kind = decoded(pa.nulls(0, field.type)).type
            kinds.setdefault(field.name if name in names else name, set()).add(kind)
    return pa.schema([(name, common_type(types)) for name, types in kinds.items()])


def _alike(tables: list[pa.Table], schema: pa.Schema) -> list[pa.Table]:
    return [table.select(schema.names).cast(schema) for table in tables]
