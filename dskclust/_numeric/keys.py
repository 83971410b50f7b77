"""Finding rows by their 64-bit hashes."""

import numpy as np

from dskclust._numeric.matrix import NOISE, Ints


def looked_up_by_key(sorted_keys: Ints, values: Ints, keys: Ints) -> Ints:
    """The value of each of the `keys`, or -1 for one that is not among the `sorted_keys`."""
    if not len(sorted_keys):
        return np.full(len(keys), NOISE, np.int32)
    places = np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)
    return np.where(sorted_keys[places] == keys, values[places], NOISE).astype(np.int32)
