"""Reading documents, tables of labels and count matrices."""

from dskclust.io._arrow import as_numpy, common_type, numbers, strings
from dskclust.io._blocks import Block, DocumentBlocks, ids_of
from dskclust.io._digest import Digest, key_columns, row_checksums
from dskclust.io._documents import Documents
from dskclust.io._draw import draw_documents
from dskclust.io._memory import as_documents
from dskclust.io._read import column_names, read_columns, read_documents
from dskclust.io._subset import subset_of
from dskclust.io.formats.matrix import is_matrix_file, read_matrix, read_matrix_and_base, read_terms

__all__ = [
    "Block",
    "Digest",
    "DocumentBlocks",
    "Documents",
    "as_documents",
    "as_numpy",
    "column_names",
    "common_type",
    "draw_documents",
    "ids_of",
    "is_matrix_file",
    "key_columns",
    "numbers",
    "read_columns",
    "read_documents",
    "read_matrix",
    "read_matrix_and_base",
    "read_terms",
    "row_checksums",
    "strings",
    "subset_of",
]
