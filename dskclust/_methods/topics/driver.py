"""The method, from top to bottom. docs/developers/algorithms.md tells the same in words."""

import numpy as np

from dskclust._methods.topics.clusters import choose_clusters
from dskclust._methods.topics.finishing import Draft
from dskclust._methods.topics.leaves import calibrate, subtopics_within
from dskclust._methods.topics.linking import link_nested
from dskclust._methods.topics.partitions import Partitions
from dskclust._methods.topics.stability import compare_with_runs
from dskclust._methods.topics.subtopics import find_subtopics
from dskclust._methods.topics.teaching.categories import known_clusters
from dskclust._methods.topics.teaching.continuing import continued_clusters
from dskclust._methods.topics.teaching.drafting import with_known_groups
from dskclust._methods.topics.teaching.lesson import Lesson
from dskclust._methods.topics.teaching.training import trained_on_fit
from dskclust._methods.topics.themes import choose_themes
from dskclust._numeric.communities import renumber
from dskclust._numeric.matrix import NOISE


def find_topics(parts: Partitions, lesson: Lesson | None = None) -> Draft:
    """Find the subtopics, clusters and themes of distinct documents.

    Only the first step depends on the size of the collection. A `lesson` holds what the user knows.
    """
    subtopics = find_subtopics(parts)
    clusters = choose_clusters(subtopics)
    if (granularity := parts.settings.granularity) != 1:
        # Finer clusters may need finer subtopics, so the search starts again.
        return find_topics(parts.with_count(round((clusters.labels.max() + 1) * granularity)))
    groups = clusters.labels
    if lesson is not None:
        around = known_clusters if lesson.earlier is None else continued_clusters
        groups = around(subtopics, clusters.labels, lesson)
    leaves = subtopics_within(renumber(groups), subtopics, are_known=lesson is not None)
    themes = choose_themes(leaves, clusters, subtopics)

    collection, theme_of_leaf = leaves.collection, themes.labels[leaves.clusters]
    draft = Draft(
        weighting=collection.weighting,
        sums=leaves.sums,
        clusters=leaves.clusters,
        themes=theme_of_leaf,
        linkage=link_nested(leaves.sums, collection.space, [leaves.clusters, theme_of_leaf]),
        anchors=collection.keys[collection.central_points(leaves.labels)],
        calibration=calibrate(leaves),
        repeats=compare_with_runs(leaves, subtopics.repeats, clusters.runs, themes.runs),
        core_keys=collection.keys[collection.is_core],
        bytes_sent=subtopics.bytes_sent,
    )
    if lesson is None:
        return draft
    draft = with_known_groups(draft, np.unique(groups[groups != NOISE]), lesson.known)
    return trained_on_fit(draft, leaves, lesson)
