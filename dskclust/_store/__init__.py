"""What is written to disk: the saved format, and outputs that appear whole or not at all."""

from dskclust._store.atomic import StrPath, check_target, recover, replacing
from dskclust._store.format import FILES, Savable, read_header, read_record, write_record

__all__ = [
    "FILES",
    "Savable",
    "StrPath",
    "check_target",
    "read_header",
    "read_record",
    "recover",
    "replacing",
    "write_record",
]
