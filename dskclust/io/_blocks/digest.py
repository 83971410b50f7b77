"""A digest of documents that is the same in any file format, split or block size."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from dskclust.io._arrow import buffers

_BASE, _MODULUS = 0x9E3779B97F4A7C15, 2**64


@dataclass(frozen=True)
class Digest:
    """Tells apart collections whose texts, vectors or order differ. It is not cryptographic.

    It is a polynomial of the rows' checksums, so the digests of adjacent parts add up. `total` is
    their plain sum, which no order changes.

    Examples
    --------
    >>> from dskclust.io import as_documents
    >>> def digest(*texts):
    ...     return as_documents(texts).blocks().digest
    >>> digest("fox") + digest("owl") == digest("fox", "owl") != digest("owl", "fox")
    True
    """

    n_rows: int = 0
    value: int = 0
    total: int = 0

    @classmethod
    def of(cls, table: pa.Table) -> Self:
        """Digest a table in the form of a block."""
        is_summed = "checksum" in table.column_names
        sums = table["checksum"].to_numpy() if is_summed else checksums(table["text"])
        if "vector" in table.column_names:
            sums = _with_vectors(sums, table)
        powers = np.full(len(table), _BASE, np.uint64).cumprod()
        return cls(len(table), int(sums @ powers), int(sums.sum(dtype=np.uint64)))

    def __add__(self, later: "Digest") -> "Digest":
        shifted = later.value * pow(_BASE, self.n_rows, _MODULUS)
        value = (self.value + shifted) % _MODULUS
        return Digest(self.n_rows + later.n_rows, value, self.total + later.total)

    def __str__(self) -> str:
        return f"{self.n_rows}-{self.value:016x}"


def key_columns(dimension: int) -> list[str]:
    """What to load of a block for its ids and its `row_checksums`."""
    return ["id", "checksum", "vector"] if dimension else ["id", "checksum"]


def row_checksums(table: pa.Table) -> NDArray[np.uint32]:
    """The checksum of each text, or of the vector where there is no text.

    A text that is embedded again may differ in its vector's last bits, and is the same document.
    """
    sums = table["checksum"].combine_chunks().to_numpy()
    if "vector" not in table.column_names or sums.all():
        return sums
    return np.where(sums == 0, _with_vectors(sums, table), sums)


def _with_vectors(sums: NDArray[np.uint32], table: pa.Table) -> NDArray[np.uint32]:
    rows = table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
    pairs = zip(rows, sums.tolist(), strict=True)
    return np.array([crc32(row.data, crc) for row, crc in pairs], np.uint32)


def checksums(texts: pa.ChunkedArray) -> NDArray[np.uint32]:
    sums = []
    for part in texts.chunks:
        data, offsets = buffers(part)
        view = data.data
        sums += [crc32(view[start:stop]) for start, stop in pairwise(offsets.tolist())]
    return np.array(sums, np.uint32)
