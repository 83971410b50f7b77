"""A digest of documents that is the same in any file format, split or block size."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from dskclust.io._arrow import as_numpy

_BASE, _MODULUS = 0x9E3779B97F4A7C15, 2**64


@dataclass(frozen=True)
class Digest:
    """Tells apart collections whose texts, vectors or order differ. It is not cryptographic.

    It is a polynomial of the rows' checksums, so the digests of adjacent parts add up.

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

    @classmethod
    def of(cls, table: pa.Table, text_checksums: NDArray[np.uint32] | None = None) -> Self:
        """Digest a table in the form of a block."""
        sums: Any = checksums(table["text"]) if text_checksums is None else text_checksums
        if "vector" in table.column_names:
            rows = as_numpy(table["vector"].combine_chunks().flatten()).reshape(len(table), -1)
            sums = [crc32(row.data, crc) for row, crc in zip(rows, sums.tolist(), strict=True)]
        powers = np.full(len(table), _BASE, np.uint64).cumprod()
        return cls(len(table), int(np.array(sums, np.uint64) @ powers))

    def __add__(self, later: "Digest") -> "Digest":
        shifted = later.value * pow(_BASE, self.n_rows, _MODULUS)
        return Digest(self.n_rows + later.n_rows, (self.value + shifted) % _MODULUS)

    def __str__(self) -> str:
        return f"{self.n_rows}-{self.value:016x}"


def checksums(texts: pa.ChunkedArray) -> NDArray[np.uint32]:
    sums = []
    for part in texts.chunks:
        _, offsets, data = part.buffers()
        edges = np.frombuffer(offsets, np.int64, len(part) + 1, 8 * part.offset).tolist()
        view = memoryview(data or b"")
        sums += [crc32(view[start:stop]) for start, stop in pairwise(edges)]
    return np.array(sums, np.uint32)
