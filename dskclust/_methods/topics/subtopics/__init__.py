"""The way from points to subtopics, which is the only step that depends on their number."""

from dskclust._methods.topics.groups import Subtopics
from dskclust._methods.topics.partitions import Partitions
from dskclust._methods.topics.subtopics.many_regions import subtopics_of_many_regions
from dskclust._methods.topics.subtopics.one_region import subtopics_of_one_region

__all__ = ["find_subtopics"]


def find_subtopics(parts: Partitions) -> Subtopics:
    if parts.fit_one_graph:
        return subtopics_of_one_region(parts)
    return subtopics_of_many_regions(parts)
