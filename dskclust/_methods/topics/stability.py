"""How the leaves' documents fell in the fit's other runs, which stand in for other seeds."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.leaves import Leaves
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
        as_block(sp.hstack([_overlap(labels, n_leaves, copies, level[seen]) for level in run]))
        for run in runs
    ]
    return Repeats(np.bincount(labels, copies, n_leaves).astype(np.float64), overlaps)


def _overlap(leaves: Ints, n_leaves: int, copies: Ints, run: Ints) -> sp.csr_array:
    """Leaves by the run's groups: the documents in both."""
    placed = run != NOISE
    entries = copies[placed], (leaves[placed], run[placed])
    return sp.csr_array(entries, shape=(n_leaves, run.max(initial=0) + 1))
