"""The lazy collection that every reader returns."""

from pathlib import PurePath

import pyarrow as pa
from dask.utils import format_bytes

from dskclust.io._blocks import DocumentBlocks
from dskclust.io._columns import Columns


class Documents:
    """A collection of documents that is read when first needed, and then only once.

    Make one with `read_documents` or `as_documents`.

    Attributes
    ----------
    size : int
        An estimate of the bytes of text and vectors.
    text_column : str or list of str
        The column that holds the text, or those that are joined.
    id_column, vector_column : str or None
        With no `id_column`, ids are row numbers from 0.
    dimension : int
        The length of the vectors, or 0.

    Examples
    --------
    >>> from dskclust.io import as_documents
    >>> documents = as_documents(["red fox", "grey wolf"])
    >>> documents
    <Documents from a list: about 16 B, text_column='text'>
    >>> documents.blocks().n_rows
    2
    """

    def __init__(self, source: str, columns: Columns, size: int) -> None:
        self._source = source
        self._columns = columns
        self._blocks: DocumentBlocks | None = None
        self.size = size
        self.text_column = columns.text[0] if len(columns.text) == 1 else list(columns.text)
        self.id_column = columns.id
        self.vector_column = columns.vector
        self.dimension = columns.dimension

    @property
    def name(self) -> str:
        """What to call the input in a report that others will read: it shows no folder."""
        return PurePath(self._source).name or self._source

    @property
    def fingerprint(self) -> str:
        """A digest that changes with the input or with any option."""
        raise NotImplementedError

    @property
    def only_table(self) -> pa.Table | None:
        """All documents, in the form of a block, if they are few and in memory already."""
        return None

    def blocks(self) -> DocumentBlocks:
        """Read all documents into staged blocks, on the active Dask scheduler."""
        # Blocks are gone if they were staged for a run that has since cleaned up.
        if self._blocks is None or not self._blocks.slots[0].exists():
            self._blocks = self._read()
        return self._blocks

    def _read(self) -> DocumentBlocks:
        raise NotImplementedError

    def __repr__(self) -> str:
        options = ("text_column", "id_column", "vector_column")
        chosen = [f"{key}={getattr(self, key)!r}" for key in options if getattr(self, key)]
        return (
            f"<Documents from {self._source}: about {format_bytes(self.size)}, {', '.join(chosen)}>"
        )
