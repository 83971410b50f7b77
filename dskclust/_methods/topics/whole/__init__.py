"""The topics of a collection that is small enough for one neighbour graph."""

from dskclust._methods.topics.whole.draft import draft_whole

__all__ = ["draft_whole"]
