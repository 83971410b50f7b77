"""Reading documents, tables of labels and count matrices."""

from dskclust.io._blocks import DocumentBlocks, ids_of
from dskclust.io._documents import Documents
from dskclust.io._matrix import is_matrix_file, read_matrix, read_terms
from dskclust.io._memory import as_documents
from dskclust.io._read import column_names, read_columns, read_documents

__all__ = [
    "DocumentBlocks",
    "Documents",
    "as_documents",
    "column_names",
    "ids_of",
    "is_matrix_file",
    "read_columns",
    "read_documents",
    "read_matrix",
    "read_terms",
]
