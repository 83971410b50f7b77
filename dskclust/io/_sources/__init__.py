"""The kinds of `Documents`: from files, from data in memory, and subsets of either."""
