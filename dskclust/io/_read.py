"""Reading files: choosing a reader for each, and sharing them out among tasks."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa
from dask.delayed import delayed

from dskclust._runtime import Slot, Stage, block_bytes
from dskclust._runtime.blocks import constant
from dskclust.io._blocks import (
    DocumentBlocks,
    Saved,
    block_target,
    collect_blocks,
    common_type,
    even_target,
    save_blocks,
)
from dskclust.io._columns import Columns, canonical, choose_columns, find_column, listed
from dskclust.io._csv import CsvReader, starts_with_header
from dskclust.io._documents import Documents
from dskclust.io._files import File, find_files
from dskclust.io._json import JsonReader
from dskclust.io._parquet import ParquetReader
from dskclust.io._reader import Batch, LinesReader, Reader, WholeFileReader, batched
from dskclust.io._sheets import ExcelReader
from dskclust.io._stream import Span

_READERS: dict[str | None, type[Reader]] = {
    "parquet": ParquetReader,
    "csv": CsvReader,
    "json": JsonReader,
    "excel": ExcelReader,
    "text": WholeFileReader,
}
_FILES_CHECKED_AT_ONCE = 16
_FILES_IN_A_TASK = 5000


def read_documents(
    source: Any,
    *,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    vector_column: str | None = None,
    encoding: str | None = None,
) -> Documents:
    """Open Parquet, CSV, JSON, xlsx or text files as a lazy collection of documents.

    Parameters
    ----------
    source : str, path or list of them
        Files, folders, globs or fsspec URLs. A text file that is named alone has one document to
        a line; otherwise each text file is a document.
    text_column : str or list of str, optional
        The column of text, or several to join. By default, the obvious one. Nested fields have
        dotted names.
    id_column : str, optional
        By default a column named id, else the names of text files, else row numbers from 0.
    vector_column : str, optional
        A column of embeddings, as lists of numbers.
    encoding : str, optional
        Needed for anything but UTF-8, UTF-16 and Windows-1252.

    Returns
    -------
    Documents

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "tickets.csv").write_text("ID;Body\\n007;Printer on fire")
    ...     read_documents(folder).blocks().slots[0].load().to_pylist()
    [{'text': 'Printer on fire', 'id': '007'}]
    """
    wanted = [*listed(text_column), *listed(id_column), *listed(vector_column)]
    files = _Files.find(source, wanted, encoding)
    first = files.first_reader()

    def sample(names: Sequence[str]) -> Sequence[pa.Array]:
        later = (batch for file in files.files[1:] for batch in files.batches(file, names))
        batch = next(chain(first.batches(names), later), None)
        if batch is None:
            raise ValueError(f"{files.name} holds no documents.")
        return batch.columns

    options = text_column, id_column, vector_column
    columns = choose_columns(first.names, sample, first.file.name, *options)
    return _FileDocuments(files, columns, first)


def column_names(source: Any, *, encoding: str | None = None) -> list[str]:
    """List the columns of the first file of `source`. See `read_columns` for an example."""
    return list(_Files.find(source, [], encoding).first_reader().names)


def read_columns(source: Any, columns: Sequence[str], *, encoding: str | None = None) -> Any:
    """Read some columns of a table, such as ids and labels, into a pandas DataFrame.

    `source` is as for `read_documents`. Values from CSV, JSON and xlsx are text, as written.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "truth.csv").write_text("id,label\\n007,NA")
    ...     column_names(folder), read_columns(folder, ["id", "label"]).values.tolist()
    (['id', 'label'], [['007', 'NA']])
    """
    names = list(dict.fromkeys(listed(columns)))
    files = _Files.find(source, names, encoding)
    batches = [batch.columns for file in files.files for batch in files.batches(file, names)]
    if not batches:
        raise ValueError(f"{files.name} holds no rows.")
    table = {}
    for name, parts in zip(names, zip(*batches, strict=True), strict=True):
        arrays = [p.dictionary_decode() if pa.types.is_dictionary(p.type) else p for p in parts]
        kind = common_type(array.type for array in arrays)
        table[name] = pa.chunked_array([array.cast(kind) for array in arrays])
    # As floats, long ids next to a null would lose their last digits.
    return pa.table(table).to_pandas(integer_object_nulls=True)


@dataclass(frozen=True)
class _Files:
    """The files of a source, and what it takes to open them."""

    name: str
    files: list[File]
    alone: bool
    wanted: Sequence[str]

    @classmethod
    def find(cls, source: Any, wanted: Sequence[str], encoding: str | None) -> "_Files":
        try:
            "a".encode("utf-8" if encoding is None else encoding)
        except (LookupError, TypeError):
            message = f"encoding must be a name such as 'utf-8' or 'cp1252', not {encoding!r}."
            raise ValueError(message) from None
        files, alone = find_files(source, encoding)
        more = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
        return cls(files[0].name + more, files, alone, wanted)

    def reader_type(self, file: File) -> type[Reader]:
        if file.kind is None:
            raise ValueError(
                f"{file.name}: cannot read {file.extension} files. "
                "Use .parquet, .csv, .tsv, .jsonl, .json, .xlsx or .txt."
            )
        if file.kind == "text" and self.alone:
            return CsvReader if starts_with_header(file, self.wanted) else LinesReader
        return _READERS[file.kind]

    def reader(self, file: File) -> Reader:
        return self.reader_type(file)(file, self.wanted)

    def first_reader(self) -> Reader:
        for reader in map(self.reader, self.files):
            if reader.names:
                return reader
        raise ValueError(f"{self.name} holds no documents.")

    def batches(self, file: File, names: Sequence[str], span: Span = None) -> Iterator[Batch]:
        reader = self.reader(file)
        return reader.batches(_own_names(reader, names), span) if reader.names else iter(())


def _own_names(reader: Reader, names: Sequence[str]) -> list[str]:
    return [find_column(name, reader.names, reader.file.name) for name in names]


class _Piece(NamedTuple):
    file: File
    span: Span
    size: float


@dataclass(frozen=True)
class _Work:
    """What one task reads, and the size of the blocks that it saves."""

    files: _Files
    pieces: list[_Piece]
    columns: Columns
    target: int
    most: int


class _FileDocuments(Documents):
    def __init__(self, files: _Files, columns: Columns, first: Reader) -> None:
        # Opening every one of many files here would be slow, so the rest are checked by tasks.
        readers = [first]
        for file in files.files[:_FILES_CHECKED_AT_ONCE]:
            if file is not first.file and file.kind != "excel":
                readers.append(files.reader(file))
        stored: dict[Any, list[tuple[float, int]]] = {}
        for reader in readers:
            if reader.names:
                ratio = reader.expansion(_own_names(reader, columns.names))
                stored.setdefault(_form(reader.file), []).append((ratio, reader.file.size + 1))
        ratios = {
            form: sum(ratio * size for ratio, size in pairs) / sum(size for _, size in pairs)
            for form, pairs in stored.items()
        }
        self._files = files
        self._sizes = [file.size * ratios.get(_form(file), 2.0) for file in files.files]
        super().__init__(files.name, columns, int(sum(self._sizes)))

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self._columns, self._files.alone)).encode())
        for file in self._files.files:
            url = file.fs.unstrip_protocol(file.path)
            digest.update(repr((url, file.relative, file.size, file.stamp, file.encoding)).encode())
        return digest.hexdigest()

    def _read(self) -> DocumentBlocks:
        stage, most = Stage("read"), block_bytes()
        target = block_target(self.size, most)
        work = [
            _Work(replace(self._files, files=[]), pieces, self._columns, target, most)
            for pieces in self._shares(target)
        ]
        slots = [stage.slot(i) for i in range(len(work))]
        tasks = [delayed(read_files)(constant(w, "files"), slots[i]) for i, w in enumerate(work)]
        return collect_blocks(slots, stage.compute(*tasks), self._source)

    def _shares(self, target: int) -> Iterator[list[_Piece]]:
        """Split large files and gather small ones, into the work of one task each."""
        share: list[_Piece] = []
        held = 0.0
        for file, size in zip(self._files.files, self._sizes, strict=True):
            spans: list[Span] = [None]
            if size >= 2 * target and file.kind != "excel":
                reader = self._files.reader(file)
                if reader.names:
                    spans = reader.spans(_own_names(reader, self._columns.names), 2 * target)
            for span in spans:
                piece = _Piece(file, span, size / len(spans))
                if share and (held + piece.size > target or len(share) == _FILES_IN_A_TASK):
                    yield share
                    share, held = [], 0.0
                share.append(piece)
                held += piece.size
        yield share


def _form(file: File) -> tuple[str | None, str | None]:
    return file.kind, file.compression


def read_files(work: _Work, slot: Slot) -> Saved:
    files, pieces, names = work.files, work.pieces, work.columns.names
    if all(files.reader_type(piece.file) is WholeFileReader for piece in pieces):
        batches = _text_files([piece.file for piece in pieces], names)
    else:
        batches = (batch for file, span, _ in pieces for batch in files.batches(file, names, span))
    tables = (canonical(batch, work.columns) for batch in batches)
    target = even_target(sum(piece.size for piece in pieces), work.target)
    return save_blocks(tables, slot, target, work.most)


def _text_files(files: list[File], names: Sequence[str]) -> Iterator[Batch]:
    """Put many files in each batch, as a table for each would cost more than reading it."""
    readers = [WholeFileReader(file) for file in files]
    names = _own_names(readers[0], names)
    records = (
        (i, values) for i, reader in enumerate(readers) for _, values in reader.records(names, None)
    )
    return batched(records, lambda i, problem: readers[i].error(1, problem))
