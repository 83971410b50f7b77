"""What the pipeline is given, as documents or as a matrix, and the features made from it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from dask.base import tokenize
from dask.delayed import delayed

from dskclust._core.matrix import Floats
from dskclust._tasks.blocks import RowBlocks, to_dask_array
from dskclust.estimators._input import row_blocks
from dskclust.io import (
    DocumentBlocks,
    Documents,
    as_documents,
    is_matrix_file,
    read_matrix,
    read_terms,
)
from dskclust.text import EmptyVocabularyError, TfidfTransformer, TfidfVectorizer

_MAX_TERMS = 200_000
_FEW_DOCUMENTS = 100


@dataclass(frozen=True)
class Source:
    """Documents, or else a matrix with the names of its columns, if known."""

    name: str
    documents: Documents | None = None
    matrix: Any = None
    terms: list[str] | None = None

    @classmethod
    def open(cls, source: Any, **columns: Any) -> "Source":
        """Check what is cheap to check, and read nothing else yet."""
        paths = source if isinstance(source, list) else [source]
        if is_paths(source) and len(paths) == 1 and is_matrix_file(paths[0]):
            matrix, terms = read_matrix(paths[0]), read_terms(paths[0])
            return cls(Path(paths[0]).name, matrix=matrix, terms=terms)
        if getattr(source, "ndim", 1) == 2 and not hasattr(source, "columns"):
            return cls("a matrix", matrix=source)
        documents = as_documents(source, **columns)
        return cls(documents.name, documents)

    @property
    def fingerprint(self) -> str:
        return self.documents.fingerprint if self.documents else tokenize(self.matrix)

    @property
    def columns(self) -> dict[str, Any]:
        names = ("text_column", "id_column", "vector_column")
        return {name: getattr(self.documents, name) for name in names} if self.documents else {}


@dataclass(frozen=True)
class Features:
    """`X` is clustered. `counts` gives the keywords; it is `X` too, unless that holds vectors."""

    X: Any
    counts: RowBlocks
    documents: DocumentBlocks | None

    @classmethod
    def of(cls, source: Source, counts: Any) -> "Features":
        if source.documents is None:
            return cls(counts, row_blocks(counts), None)
        blocks = source.documents.blocks()
        X = _vectors(blocks) if source.documents.vector_column else counts
        return cls(X, row_blocks(counts), blocks)


def is_paths(source: Any) -> bool:
    """One string is a path. A list of strings is texts, and a list of `Path` objects is paths."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    return isinstance(source, str) or isinstance(first, os.PathLike)


def fit_features(source: Source, vectorizer: Any, as_counts: bool) -> tuple[Any, Features]:
    """Fit the vectorizer: the user's, else one that suits the method and the input."""
    if source.documents is None:
        if as_counts or isinstance(source.matrix, np.ndarray):
            return None, Features.of(source, source.matrix)
        transformer = TfidfTransformer()
        return transformer, Features.of(source, transformer.fit_transform(source.matrix))
    if vectorizer is not None:
        return vectorizer, Features.of(source, vectorizer.fit_transform(source.documents))
    counting = as_counts or source.documents.vector_column
    options: dict[str, Any] = {"use_idf": False, "norm": None} if counting else {}
    # A word in only one document links it to no other, but among a few it may be all there is.
    few = source.documents.blocks().n_rows < _FEW_DOCUMENTS
    vectorizer = TfidfVectorizer(min_df=1 if few else 2, max_features=_MAX_TERMS, **options)
    try:
        counts = vectorizer.fit_transform(source.documents)
    except EmptyVocabularyError:
        counts = vectorizer.set_params(min_df=1).fit_transform(source.documents)
    return vectorizer, Features.of(source, counts)


def apply_features(source: Source, vectorizer: Any) -> Features:
    given = source.documents or source.matrix
    return Features.of(source, given if vectorizer is None else vectorizer.transform(given))


def _vectors(blocks: DocumentBlocks) -> Any:
    width = blocks.slots[0].load()["vector"].type.list_size
    parts = [delayed(read_vectors)(slot.lazy()) for slot in blocks.slots]
    return to_dask_array(parts, blocks.lengths, np.empty((0, 0), np.float32), width, "vectors")


def read_vectors(table: pa.Table) -> Floats:
    return table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
