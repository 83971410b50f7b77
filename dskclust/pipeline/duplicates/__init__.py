"""Exact and near copies among all documents. Start at `find_copies` in `groups.py`."""
