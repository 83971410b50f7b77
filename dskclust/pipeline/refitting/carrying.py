"""Giving the topics of a new fit the ids, names and notes of those that they continue."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from dskclust._describe import Summary
from dskclust._describe.wording.names import Caption
from dskclust._numeric.communities import same_groups
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import NOISE, Ints
from dskclust.pipeline.editing.regrouping import ByTopic, T
from dskclust.pipeline.editing.topics import Topics


def carried_topics(
    old: Topics, summary: Summary, levels: Levels, continued: Ints, overlaps: sp.csr_array
) -> Topics:
    """The first clusters of `levels` continue the old ones that are `continued`, in that order.

    Others get ids that no topic has had. Subtopics are numbered anew, and matched by `overlaps`,
    which counts the documents in each old leaf and new leaf.
    """
    clusters = np.full(levels.clusters.max() + 1, NOISE)
    clusters[: len(continued)] = continued
    themes, theme_of = np.full(levels.themes.max() + 1, NOISE), old.parents("cluster", "theme")
    for leaf in np.flatnonzero(levels.clusters < len(continued)):
        themes[levels.themes[leaf]] = theme_of[continued[levels.clusters[leaf]]]
    successors = {
        "cluster": {number: number for number in continued.tolist()},
        "theme": {number: number for number in themes[themes != NOISE].tolist()},
        "subtopic": same_groups(overlaps),
    }
    n_issued = {level: old.issued(level) for level in ("theme", "cluster")}
    for ids, level in ((themes, "theme"), (clusters, "cluster")):
        ids[ids == NOISE] = n_issued[level] + np.arange(np.count_nonzero(ids == NOISE))

    shown = {
        level: {i: Caption(each.name, None) for i, each in old.description.captions(level).items()}
        for level in n_issued
    }
    topics = Topics(
        summary,
        replace(
            levels,
            clusters=clusters[levels.clusters].astype(np.int32),
            themes=themes[levels.themes].astype(np.int32),
        ),
        replace(old.names, given=_handed_on(old.names.given, successors)),
        _handed_on(shown, successors),
        _handed_on(old.notes, successors),
        n_issued,
    )
    old.warn_of_losses(topics, "new fit")
    return topics


def _handed_on(values: ByTopic[T], successors: ByTopic[int]) -> dict[str, dict[int, T]]:
    return {
        level: {successors[level][i]: value for i, value in own.items() if i in successors[level]}
        for level, own in values.items()
    }
