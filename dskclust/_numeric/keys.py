"""Finding rows by their 64-bit hashes."""

import numpy as np

from dskclust._numeric.communities import largest_members
from dskclust._numeric.matrix import NOISE, Ints


def looked_up_by_key(sorted_keys: Ints, values: Ints, keys: Ints) -> Ints:
    """The value of each of the `keys`, or -1 for one that is not among the `sorted_keys`."""
    if not len(sorted_keys):
        return np.full(len(keys), NOISE, np.int32)
    places = np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)
    return np.where(sorted_keys[places] == keys, values[places], NOISE).astype(np.int32)


def commonest_by_key(keys: Ints, labels: Ints) -> Ints:
    """For each key, in order: its first row with its commonest label, or the lowest of equals."""
    pairs = np.column_stack([keys, labels.astype(keys.dtype)])
    _, firsts, counts = np.unique(pairs, axis=0, return_index=True, return_counts=True)
    return firsts[largest_members(np.unique(keys[firsts], return_inverse=True)[1], counts)]
