"""Which rows a person should label next: a random draw from the subtopics that are in doubt."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from dskclust._methods.topics.model import ProfileModel
from dskclust._methods.topics.partitions import row_keys
from dskclust._methods.topics.points import Keys, Mask
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks

_CANDIDATES = 50_000


class Rated(NamedTuple):
    """For some rows: their numbers, keys and profiles, and how sure the model is of them."""

    rows: Ints
    keys: Keys
    profiles: Ints
    doubt: Floats
    is_labelled: Mask

    def take(self, chosen: Ints | Mask) -> "Rated":
        return Rated._make(field[chosen] for field in self)


def rows_to_review(
    model: ProfileModel, blocks: RowBlocks, n: int, labels: Sequence[Delayed], seed: int
) -> Ints:
    """Best first. A subtopic gets the more places, the more of its rows are in doubt.

    Random rows fill them, in order of key: the model is mostly right about the typical ones, and
    the labels of the most doubtful ones mislead their neighbours.
    """
    common = {"model": model, "seed": seed, "share": max(_CANDIDATES, 4 * n) / blocks.n_rows}
    stage = Stage("review", "choose documents")
    parts = stage.map(rate_rows, blocks.parts, labels, blocks.offsets, **common)
    rated = Rated._make(map(np.concatenate, zip(*parts, strict=True)))
    labelled = rated.take(rated.is_labelled)
    rated = rated.take(np.unique(rated.keys, return_index=True)[1])
    rated = rated.take(~np.isin(rated.keys, labelled.keys, kind="sort"))
    rated = rated.take(np.argsort(rated.profiles, stable=True))

    own, n_profiles = rated.profiles, len(model.sums)
    ranks = np.arange(len(own)) - np.searchsorted(own, own)
    ranks += np.bincount(labelled.profiles, minlength=n_profiles)[own]
    # Places are shared out as seats are by Sainte-Laguë's method.
    priority = np.bincount(own, rated.doubt**2, n_profiles)[own] / (2 * ranks + 1)
    return rated.rows[np.argsort(-priority, stable=True)[:n]]


def rate_rows(
    block: Block, labels: Ints, offset: int, model: ProfileModel, seed: int, share: float
) -> Rated:
    keys, is_labelled = row_keys(block, seed), labels != NOISE
    rows = np.flatnonzero((keys / 2.0**64 < share) | is_labelled)
    found = model.evidence(model.weighting.points(block[rows]))
    doubt = 1 / (1 + found.margin.clip(0, 1e6) / model.calibration.typical_margin)
    rated = Rated(offset + rows, keys[rows], found.profiles, doubt, is_labelled[rows])
    return rated.take(found.profiles != NOISE)
