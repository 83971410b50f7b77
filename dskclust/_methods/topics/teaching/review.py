"""Which rows a person should label next: doubtful ones, that stand for many others."""

from collections.abc import Sequence

import numpy as np
from dask.delayed import Delayed

from dskclust._methods.topics.model import ProfileModel
from dskclust._methods.topics.partitions import row_keys
from dskclust._numeric.matrix import NOISE, Block, Ints
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks

_CANDIDATES = 50_000
_A, _B, _C = 1.0, 0.5, 1.0


def rows_to_review(
    model: ProfileModel, blocks: RowBlocks, n: int, labels: Sequence[Delayed], seed: int
) -> Ints:
    """Best first. A subtopic gets the more places, the more of its rows are in doubt."""
    share = max(_CANDIDATES, 4 * n) / blocks.n_rows
    columns = blocks.parts, labels, blocks.offsets
    parts = Stage("review", "choose documents").map(
        rate_rows, *columns, model=model, seed=seed, share=share
    )
    rows, keys, profiles, doubt, score, is_labelled = map(np.concatenate, zip(*parts, strict=True))
    n_labelled = np.bincount(profiles[is_labelled], minlength=len(model.sums))
    _, first = np.unique(keys, return_index=True)
    first = first[~np.isin(keys[first], keys[is_labelled])]
    rows, profiles, doubt, score = (each[first] for each in (rows, profiles, doubt, score))

    merit = doubt**_A * score.clip(min=1e-3) ** _B
    order = np.lexsort((-merit, profiles))
    ranks = np.arange(len(order)) - np.searchsorted(profiles[order], profiles[order])
    in_doubt = np.bincount(profiles, doubt**_C, len(model.sums))
    # Seats are shared out as by Sainte-Laguë, and rows that are labelled have taken theirs.
    own = profiles[order]
    priority = in_doubt[own] / (2 * (ranks + n_labelled[own]) + 1)
    return rows[order[np.argsort(-priority, stable=True)[:n]]]


def rate_rows(
    block: Block, labels: Ints, offset: int, model: ProfileModel, seed: int, share: float
) -> tuple:
    keys = row_keys(block, seed)
    rows = np.flatnonzero((keys / 2.0**64 < share) | (labels != NOISE))
    evidence = model.evidence(model.weighting.points(block[rows]))
    doubt = 1 / (1 + evidence.margin.clip(min=0) / model.calibration.typical_margin)
    found = (
        offset + rows,
        keys[rows],
        evidence.profiles,
        doubt,
        evidence.best,
        labels[rows] != NOISE,
    )
    return tuple(each[evidence.profiles != NOISE] for each in found)
