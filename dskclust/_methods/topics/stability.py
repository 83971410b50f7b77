"""How the leaves' documents fell in the fit's other runs, which stand in for other seeds."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.leaves import Leaves
from dskclust._numeric.communities import contingency
from dskclust._numeric.levels import Repeats
from dskclust._numeric.matrix import NOISE, Ints, as_block


def compare_with_runs(leaves: Leaves, *levels: Sequence[Ints]) -> Repeats:
    """Count the documents that each leaf shares with each group of each run.

    Each of the `levels` lists the points' labels in several runs. The shortest list sets how many
    runs are used.
    """
    runs = list(zip(*levels, strict=False))
    seen = (leaves.labels != NOISE) & np.all([run[0] != NOISE for run in runs], axis=0)
    labels, copies = leaves.labels[seen], leaves.collection.copies[seen]
    n_leaves = len(leaves.sums)
    overlaps = [
        as_block(sp.hstack([contingency(labels, each[seen], copies, n_leaves) for each in run]))
        for run in runs
    ]
    return Repeats(np.bincount(labels, copies, n_leaves).astype(np.float64), overlaps)
