"""What the pipeline is given, as documents or as a matrix, and the features made from it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from dask.base import tokenize
from dask.delayed import delayed

from dskclust._methods import Method, holds_counts
from dskclust._numeric.matrix import Floats
from dskclust._runtime.blocks import RowBlocks, to_dask_array
from dskclust._runtime.matrices import as_row_blocks as row_blocks
from dskclust.estimators.transformer import TfidfTransformer
from dskclust.estimators.vectorizer import TfidfVectorizer
from dskclust.io import (
    DocumentBlocks,
    Documents,
    as_documents,
    is_matrix_file,
    read_matrix,
    read_terms,
)
from dskclust.text import EmptyVocabularyError

_MAX_TERMS = 200_000
_FEW_DOCUMENTS = 100
_PLAIN_COUNTS = {"use_idf": False, "norm": None, "sublinear_tf": False, "weighting": "standard"}


@dataclass(frozen=True)
class Source:
    """Documents, or else a matrix with the names of its columns, if known."""

    name: str
    documents: Documents | None = None
    matrix: Any = None
    terms: list[str] | None = None

    @classmethod
    def open(cls, source: Any, min_columns: int = 0, /, **columns: Any) -> "Source":
        """Check what is cheap to check. Only a matrix file is read at once."""
        file = matrix_file(source) if is_paths(source) else None
        if file is None and (getattr(source, "ndim", 1) != 2 or hasattr(source, "columns")):
            documents = as_documents(source, **columns)
            return cls(documents.name, documents)
        if given := [option for option, value in columns.items() if value is not None]:
            raise ValueError(f"{given[0]} is for documents, not for a matrix. Leave it out.")
        if file is None:
            return cls("a matrix", matrix=source)
        terms = read_terms(file)
        matrix = read_matrix(file, min_columns=max(min_columns, len(terms or [])))
        # A URL may hold a signature, which must not reach the report.
        name = Path(file).name.partition("?")[0]
        if terms is not None and len(terms) != matrix.shape[1]:
            raise ValueError(
                f"{name} has {matrix.shape[1]:,} columns, but its .clabel names {len(terms):,}."
            )
        return cls(name, matrix=matrix, terms=terms)

    @property
    def fingerprint(self) -> str:
        return self.documents.fingerprint if self.documents else tokenize(self.matrix)

    @property
    def size(self) -> int:
        return self.documents.size if self.documents else 0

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


def matrix_file(paths: Any) -> Any:
    """The path, if `paths` names one file and that holds a matrix."""
    first, *others = paths if isinstance(paths, list | tuple) and paths else [paths]
    return first if not others and is_matrix_file(first) else None


def fit_features(source: Source, vectorizer: Any, method: Method) -> tuple[Any, Features]:
    """Fit the vectorizer: the user's, else one that suits the method and the input."""
    if source.documents is None:
        # Coordinates, embeddings and weights that are finished must stay as they are.
        as_given = method.takes != "tfidf"
        if as_given or not holds_counts(row_blocks(source.matrix), method.holds):
            return None, Features.of(source, source.matrix)
        transformer = TfidfTransformer()
        return transformer, Features.of(source, transformer.fit_transform(source.matrix))
    n_documents = source.documents.blocks().n_rows
    # A word in only one document links it to no other, but among a few it may be all there is.
    few = n_documents < _FEW_DOCUMENTS
    usual = [TfidfVectorizer(min_df=n, max_features=_MAX_TERMS) for n in ([1] if few else [2, 1])]
    if source.documents.vector_column:
        # Vectors need no text, but descriptions need a column to count.
        usual.append(TfidfVectorizer(vocabulary=[" "]))
    for candidate in usual if vectorizer is None else [vectorizer]:
        if method.takes == "counts" or source.documents.vector_column:
            candidate.set_params(**_PLAIN_COUNTS)
        try:
            return candidate, Features.of(source, candidate.fit_transform(source.documents))
        except EmptyVocabularyError:
            if vectorizer is not None:
                raise
    column = source.documents.text_column
    raise ValueError(f"The {column!r} of {source.name} is empty, or only stop words and numbers.")


def apply_features(source: Source, vectorizer: Any) -> Features:
    given = source.documents or source.matrix
    return Features.of(source, given if vectorizer is None else vectorizer.transform(given))


def _vectors(blocks: DocumentBlocks) -> Any:
    width = blocks.slots[0].load()["vector"].type.list_size
    parts = [delayed(read_vectors)(slot.lazy()) for slot in blocks.slots]
    return to_dask_array(parts, blocks.lengths, np.empty((0, 0), np.float32), width, "vectors")


def read_vectors(table: pa.Table) -> Floats:
    return table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
