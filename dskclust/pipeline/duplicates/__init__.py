"""Exact and near copies among all documents. Start at `find_groups` in `groups.py`."""

from dskclust.pipeline.duplicates.groups import Groups, find_groups, first_copies, group_keys
from dskclust.pipeline.duplicates.table import duplicates, write_duplicates

__all__ = ["Groups", "duplicates", "find_groups", "first_copies", "group_keys", "write_duplicates"]
