"""Reading documents, tables of labels and count matrices.

A source becomes `Documents` in these steps, each in a package of its own:

1. `_files` finds the files, opens them and decodes their text.
2. `formats` parses one file into batches of columns.
3. `_columns` chooses the text, id, date and other columns, and converts their values.
4. `_blocks` cuts the rows into blocks, which stay in memory or are saved in the work folder.

`_sources` runs the steps, for files and for data in memory.
"""

from dskclust.io._arrow import common_type, strings
from dskclust.io._blocks.block import Block, DocumentBlocks, ids_of
from dskclust.io._blocks.digest import Digest, checksums, key_columns, row_checksums
from dskclust.io._columns.conversations import RememberedRole
from dskclust.io._documents import Documents, RowPart
from dskclust.io._read import column_names, read_columns, read_documents
from dskclust.io._sources.memory import as_documents
from dskclust.io._sources.passages import passage_table, passages_of
from dskclust.io._sources.subsets import draw_documents, subset_of
from dskclust.io.formats.matrix import is_matrix_file, read_matrix, read_matrix_and_base, read_terms

__all__ = [
    "Block",
    "Digest",
    "DocumentBlocks",
    "Documents",
    "RememberedRole",
    "RowPart",
    "as_documents",
    "checksums",
    "column_names",
    "common_type",
    "draw_documents",
    "ids_of",
    "is_matrix_file",
    "key_columns",
    "passage_table",
    "passages_of",
    "read_columns",
    "read_documents",
    "read_matrix",
    "read_matrix_and_base",
    "read_terms",
    "row_checksums",
    "strings",
    "subset_of",
]
