"""The functions that open files: as documents, or as columns of a table."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from dskclust._parameters import option
from dskclust.io._arrow import common_type, decoded
from dskclust.io._columns.choosing import Request, choose_columns
from dskclust.io._columns.names import listed
from dskclust.io._documents import Documents
from dskclust.io._files.decoding import first_encoding
from dskclust.io._files.file import File
from dskclust.io._sources.file_table import FileTable
from dskclust.io._sources.files import FileDocuments
from dskclust.io.formats.mailbox import is_mail
from dskclust.io.formats.reader import WHOLE

logger = logging.getLogger("dskclust")


def read_documents(
    source: Any,
    *,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    vector_column: str | None = None,
    time_column: str | None = None,
    group_column: str | list[str] | None = None,
    label_column: str | None = None,
    time_format: str | None = None,
    encoding: str | None = None,
    role: str | None = None,
) -> Documents:
    """Open tables, or text, PDF, Word or HTML files, as a lazy collection of documents.

    Parameters
    ----------
    source : str, path or list of them
        Files, folders, globs or fsspec URLs. A text file that is named alone has one document to
        a line; otherwise each text file is a document.
    text_column : str or list of str, optional
        The column of text, or several to join. By default, the one with the most prose, after
        a title if there is one. Nested fields have dotted names.
    id_column : str, optional
        By default a column named id or another obvious key, else the names of text files, else
        row numbers from 0.
    vector_column : str, optional
        A column of embeddings, as lists of numbers.
    time_column : str, optional
        A column of dates, times, years or Unix times.
    group_column : str or list of str, optional
        A column that tells each document's group, or "file" or "folder" for the name of that.
    label_column : str, optional
        A column with the category of the rows that have one, and else blank.
    time_format : str, optional
        "day-first", "month-first", "year-first" or a `strptime` pattern, for ambiguous dates.
    encoding : str, optional
        By default it is detected. Name it if the letters come out wrong.
    role : str, optional
        Of conversations, read only the messages with this role, such as "user".

    Returns
    -------
    Documents

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "tickets.csv").write_text("ID;Body\\n007;Printer on fire")
    ...     read_documents(folder).head()
        id             text
    0  007  Printer on fire
    """
    names = text_column, id_column, vector_column, time_column, group_column
    request = Request(*names, time_format, label_column, role)
    return open_files(source, request, encoding)


def open_files(source: Any, request: Request, encoding: str | None) -> Documents:
    table = FileTable(source, request.wanted, encoding)
    if not is_mail(table.files[0]):
        _report_encoding(table.files[0])
    elif request.text_column is None and "text" in table.names:
        # It starts with the subject, which a guess would put before it again.
        request = replace(request, text_column="text")
    columns = choose_columns(table, request)
    # Some of the files may lack a title that was not asked for, or the repeats of a column.
    own = [name for name in columns.text if name.rpartition(".")[0] not in columns.text]
    text = own if request.text_column is not None else own[-1:]
    required = [*text, *(name for name in columns.names if name not in columns.text)]
    opener = replace(table.opener, required=required)
    return FileDocuments(table, opener, columns)


def _report_encoding(file: File) -> None:
    """Only Unicode can be recognised for certain, so any other encoding is named as a guess."""
    if file.encoding or file.kind in ("parquet", "arrow", "office", "excel"):
        return
    if (encoding := first_encoding(file)) and not encoding.lower().startswith("utf"):
        logger.warning(
            "%s is not valid UTF-8, and is read as %s. If letters come out wrong, name its %s.",
            *(file.name, encoding, option("encoding")),
        )


def column_names(source: Any, *, encoding: str | None = None) -> list[str]:
    """List the columns of the first file of `source`. See `read_columns` for an example."""
    return list(FileTable(source, [], encoding).names)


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
    files = FileTable(source, names, encoding)
    opener = replace(files.opener, required=names)
    batches = [b.columns for b in opener.batches([(file, WHOLE) for file in files.files], names)]
    if not batches:
        raise ValueError(f"{files.source} holds no rows.")
    table = {}
    for name, parts in zip(names, zip(*batches, strict=True), strict=True):
        arrays = list(map(decoded, parts))
        kind = common_type(array.type for array in arrays)
        table[name] = pa.chunked_array([array.cast(kind) for array in arrays])
    # As floats, long ids next to a null would lose their last digits.
    return pa.table(table).to_pandas(integer_object_nulls=True)
