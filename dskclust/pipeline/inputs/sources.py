"""What the pipeline is given: documents, or a matrix."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import scipy.sparse as sp
from dask.base import tokenize

from dskclust._parameters import option
from dskclust.io import (
    Block,
    Documents,
    RememberedRole,
    as_documents,
    is_matrix_file,
    passages_of,
    read_matrix_and_base,
    read_terms,
)
from dskclust.text.passages import cut_passages

_FOR_LEARNING = ("time_column", "group_column", "label_column")
COLUMNS = ("text_column", "id_column", "vector_column", *_FOR_LEARNING)


@dataclass(frozen=True)
class Source:
    """Documents, or else a matrix. Its file may give its `terms`, and its first column's index.

    If the documents are passages, they were `cut_from` whole ones.
    """

    name: str
    documents: Documents | None = None
    matrix: Any = None
    terms: list[str] | None = None
    zero_based: bool | None = None
    cut_from: Documents | None = None

    @classmethod
    def open(
        cls, source: Any, columns: Mapping[str, Any], width: int = 0, zero_based: bool | None = None
    ) -> "Source":
        """Open the input and check its columns. Only a matrix file is read at once.

        An svmlight file records neither its `width` nor its first index, so a model gives them.
        """
        if not is_matrix(source):
            documents = as_documents(source, **columns)
            return cls(documents.name, documents)
        if given := [name for name, value in columns.items() if value is not None]:
            raise ValueError(f"{option(given[0])} is for documents, not a matrix. Leave it out.")
        if not is_paths(source):
            return cls("a matrix", matrix=source)
        file = _first(source)
        terms = read_terms(file)
        width = max(width, len(terms or []))
        matrix, zero_based = read_matrix_and_base(file, min_columns=width, zero_based=zero_based)
        # A URL may hold a signature, which must not reach the report.
        name = Path(str(file).partition("?")[0]).name
        if terms is not None and len(terms) != matrix.shape[1]:
            raise ValueError(
                f"{name} has {matrix.shape[1]:,} columns, but its .clabel names {len(terms):,}."
            )
        return cls(name, None, matrix, terms, zero_based)

    def in_passages(self) -> "Source":
        """Cut the documents, and stage their passages as documents of their own."""
        assert self.documents is not None
        passages = passages_of(self.documents, cut_passages)
        return replace(self, documents=passages, cut_from=self.documents)

    @property
    def blocks(self) -> Sequence[Block]:
        """The staged blocks of the documents. This reads them."""
        assert self.documents is not None
        return self.documents.blocks().slots

    def release(self) -> None:
        """A result remembers its source, and must not keep the text of files in memory."""
        if self.documents:
            self.documents.release()

    @property
    def fingerprint(self) -> str:
        return self.documents.fingerprint if self.documents else tokenize(self.matrix)

    @property
    def index(self) -> Any:
        """The index of the pandas object that held the documents, if one did."""
        return None if self.documents is None else self.documents.index

    @property
    def has_ids(self) -> bool:
        return self.documents is not None and self.documents.id_column is not None

    @property
    def digest(self) -> str | None:
        """A digest of the texts that depends on their order. This reads them."""
        return None if self.documents is None else str(self.documents.blocks().digest)

    @property
    def content(self) -> str:
        """A digest of the matrix, or of the texts in any order. This reads them."""
        if self.documents is not None:
            digest = self.documents.blocks().digest
            return f"{digest.n_rows}+{digest.total:x}"
        if not sp.issparse(self.matrix):
            return tokenize(self.matrix)
        # The token of a sparse matrix differs from that of its copy.
        rows = self.matrix.tocsr()
        return tokenize(rows.data, rows.indices, rows.indptr)

    @property
    def size(self) -> int:
        return self.documents.size if self.documents else 0

    @property
    def columns(self) -> dict[str, Any]:
        names = (*COLUMNS, "time_format", "role") if self.documents else ()
        return {name: getattr(self.documents, name) for name in names}

    @property
    def kind(self) -> str:
        """What a model must have been fitted on to take this, in words."""
        return "a matrix" if self.documents is None else kind_of(self.documents.dimension)


def kind_of(dimension: int) -> str:
    return f"vectors of {dimension} numbers" if dimension else "text alone"


def is_paths(source: Any) -> bool:
    """One string is a path. A list of strings is texts, and a list of `Path` objects is paths."""
    return isinstance(source, str) or isinstance(_first(source), os.PathLike)


def is_matrix(source: Any) -> bool:
    if is_paths(source):
        is_one = not isinstance(source, list | tuple) or len(source) == 1
        return is_one and is_matrix_file(_first(source))
    return getattr(source, "ndim", 1) == 2 and not hasattr(source, "columns")


def columns_in(source: Any) -> list[Any]:
    """The names of the columns of a table in memory, or none."""
    if isinstance(first := _first(source), Mapping):
        return list(first)
    if hasattr(type(source), "collect_schema"):
        return list(source.collect_schema())
    if hasattr(type(source), "column_names"):
        return list(source.column_names)
    return list(getattr(source, "columns", []))


def with_usual_columns(
    asked: Mapping[str, Any], usual: Mapping[str, Any], found: Iterable[Any], *, dated: bool
) -> dict[str, Any]:
    """Fill in a fit's columns, where the input has them and no others were asked for.

    Times, groups and labels are read only if `dated`: a prediction depends on none of them.
    """
    columns, present = dict(asked), set(map(_plain, found))
    for key in COLUMNS:
        name = usual.get(key)
        if name and columns.get(key) is None and (dated or key not in _FOR_LEARNING):
            if isinstance(name, list):
                own = [each for each in name if _plain(each) in present]
                # Groups are named by their columns only if there are several, so take all or none.
                columns[key] = None if key == "group_column" and own != name else own or None
            elif _plain(name) in present:
                columns[key] = name
    if columns.get("time_column") is not None and columns.get("time_format") is None:
        columns["time_format"] = usual.get("time_format")
    if columns.get("role") is None and usual.get("role"):
        columns["role"] = RememberedRole(usual["role"])
    return columns


def _plain(name: Any) -> str:
    return str(name).strip().casefold()


def _first(source: Any) -> Any:
    return source[0] if isinstance(source, list | tuple) and source else source
