"""Drawing an exact number from each leaf: those with the lowest lots, up to a cutoff.

Lots are uniform, so the k-th lowest of m lies near k / m of their range. Only the lots in a window
around that place are gathered, and those below it are just counted.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dskclust._numeric.matrix import Floats, Ints
from dskclust._runtime import Slot, Stage
from dskclust.pipeline.sampling.candidates import ELIGIBLE, N_LOTS

Lots = NDArray[np.uint64]
Window = tuple[Ints, Ints, Lots]
"""How many lots of each leaf lie below its window; then the leaves and lots of those within."""

_HALF_WIDTH = 4
"""A window reaches this / sqrt(m) to each side. By the DKW inequality, it misses once in 1e13."""


def find_cutoffs(candidates: Sequence[Slot], sizes: Ints, quotas: Ints) -> Lots:
    """For each leaf, the lot below which its quota of the eligible documents lies."""
    cutoffs = np.where(quotas > 0, np.iinfo(np.uint64).max, np.uint64(0)).astype(np.uint64)
    is_cut = (quotas > 0) & (quotas < sizes)
    if not is_cut.any():
        return cutoffs
    places, margins = quotas / sizes.clip(1), _HALF_WIDTH / np.sqrt(sizes.clip(1))
    lows, highs = (np.where(is_cut, places + side * margins, -1) for side in (-1, 1))
    n_below, leaves, lots = Stage("cutoffs", "choose the documents").reduce(
        lots_in_windows, _joined, candidates, lows=lows, highs=highs
    )
    order = np.lexsort((lots, leaves))
    firsts = np.searchsorted(leaves[order], np.arange(len(sizes)))
    cutoffs[is_cut] = lots[order][(firsts + quotas - n_below)[is_cut]]
    return cutoffs


def lots_in_windows(candidates: Slot, lows: Floats, highs: Floats) -> Window:
    table = candidates.load()
    table = table.filter(table["fate"].to_numpy() == ELIGIBLE)
    leaves, lots = table["subtopic"].to_numpy() % len(lows), table["lot"].to_numpy()
    is_below = lots / N_LOTS < lows[leaves]
    is_within = ~is_below & (lots / N_LOTS <= highs[leaves])
    return np.bincount(leaves[is_below], minlength=len(lows)), leaves[is_within], lots[is_within]


def _joined(first: Window, second: Window) -> Window:
    return first[0] + second[0], np.append(first[1], second[1]), np.append(first[2], second[2])


def is_drawn(candidates: pa.Table, cutoffs: Lots) -> NDArray[np.bool_]:
    is_low = candidates["lot"].to_numpy() < cutoffs[candidates["subtopic"].to_numpy()]
    return is_low & (candidates["fate"].to_numpy() == ELIGIBLE)
