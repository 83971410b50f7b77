"""How many documents each leaf gives to the sample."""

from collections.abc import Callable, Sequence

import numpy as np

from dskclust._numeric.levels import LEVELS, Levels
from dskclust._numeric.matrix import Ints

Divide = Callable[[int, Ints], Ints]


def quotas(n: int, sizes: Ints, levels: Levels, balance: bool) -> Ints:
    """Divide `n`, which is at most the sum of `sizes`, among the leaves.

    The last of `sizes`, and of the result, is for the documents in no topic. They are no part of
    the tree, so a balanced sample takes them only when all topics have run out.
    """
    if balance:
        n_outliers = max(n - int(sizes[:-1].sum()), 0)
    else:
        n_outliers = int(in_proportion(n, np.array([sizes[:-1].sum(), sizes[-1]]))[1])
    tree = [levels.groups(level) for level in LEVELS]
    of_leaves = _down_the_tree(
        n - n_outliers, sizes[:-1], tree, evenly if balance else in_proportion
    )
    return np.append(of_leaves, n_outliers)


def _down_the_tree(n: int, sizes: Ints, tree: Sequence[Ints], divide: Divide) -> Ints:
    """Divide `n` among the topics of the first level in `tree`, and each share among its parts."""
    _, topics = np.unique(tree[0], return_inverse=True)
    shares = divide(n, np.bincount(topics, sizes).astype(np.int64))
    if len(tree) == 1:
        return shares[topics]
    found = np.zeros(len(sizes), np.int64)
    for topic in np.flatnonzero(shares):
        own = topics == topic
        below = [groups[own] for groups in tree[1:]]
        found[own] = _down_the_tree(int(shares[topic]), sizes[own], below, divide)
    return found


def in_proportion(n: int, sizes: Ints) -> Ints:
    """Round the exact shares down, and give what is left to the largest remainders."""
    shares, remainders = np.divmod(n * sizes, max(sizes.sum(), 1))
    shares[np.argsort(-remainders, stable=True)[: n - shares.sum()]] += 1
    return shares


def evenly(n: int, sizes: Ints) -> Ints:
    """Equal shares, where the larger topics make up for those that are too small."""
    shares = np.zeros(len(sizes), np.int64)
    for n_served, topic in enumerate(np.argsort(sizes, stable=True)):
        shares[topic] = min(sizes[topic], n // (len(sizes) - n_served))
        n -= int(shares[topic])
    return shares
