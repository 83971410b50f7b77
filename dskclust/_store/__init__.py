"""What is written to disk: the saved format, and outputs that appear whole or not at all."""

from dskclust._store.atomic import check_target, replacing
from dskclust._store.format import FILES, Savable, read_object, save_object, write_object

__all__ = [
    "FILES",
    "Savable",
    "check_target",
    "read_object",
    "replacing",
    "save_object",
    "write_object",
]
