"""The default method: a tree of topics."""
