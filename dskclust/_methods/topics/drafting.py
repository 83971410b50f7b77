"""The leaves and levels of a tree, by the way that suits the size of the collection."""

from dskclust._methods.topics.partitions import Partitions
from dskclust._methods.topics.plan import Draft
from dskclust._methods.topics.regional import draft_regional
from dskclust._methods.topics.whole import draft_whole


def draft_topics(parts: Partitions) -> Draft:
    return draft_whole(parts.parts, parts.plan) if parts.is_whole else draft_regional(parts)
