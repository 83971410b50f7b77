"""The tree over groups."""

import numpy as np

from dskclust._methods.topics.space import Space
from dskclust._methods.topics.sums import Sums
from dskclust._numeric import tree
from dskclust._numeric.matrix import Floats

_APART = 0.9


def link(sums: Sums, space: Space, method: str = "average", n_apart: int = 0) -> Floats:
    """The tree over the groups. The last `n_apart` of them join it one by one at the very top."""
    n_linked = max(1, len(sums) - n_apart)
    linked = sums.take(np.arange(n_linked))
    # Without centring, every linkage but Ward's peels off odd leaves one at a time.
    weights, centered = np.maximum(linked.sizes, 1), method != "ward"
    linkage = tree.agglomerate(space.directions(linked), weights, method, centered=centered)
    pairs, apart = tree.children(linkage), np.arange(n_linked, len(sums))
    pairs[pairs >= n_linked] += len(apart)
    roots = np.where(apart > 1, len(sums) + apart - 2, 0)
    top = np.full(len(apart), 1.05 * linkage[:, 2].max(initial=1))
    return tree.from_merges(np.vstack([pairs, np.c_[roots, apart]]), np.r_[linkage[:, 2], top])


def natural_count(sums: Sums, space: Space, n_apart: int = 0) -> int:
    """How many groups of leaves have no more in common with each other than with the rest."""
    return 1 + int(np.count_nonzero(link(sums, space, n_apart=n_apart)[:, 2] > _APART))
