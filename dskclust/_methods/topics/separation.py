"""Choosing the clusters' resolution among dense vectors, by how well the groups stand apart."""

import numpy as np

from dskclust._methods.topics.choosing import Atoms
from dskclust._methods.topics.plan import Plan, Step
from dskclust._numeric.blas import single_threaded_blas
from dskclust._numeric.columns import split
from dskclust._numeric.communities import communities
from dskclust._numeric.matrix import Block, Floats, Ints

LADDER = 0.5 * np.sqrt(2) ** np.arange(8)
_CHANCE = 0.13
"""Groups of random points stay under this. Their best rung says nothing."""
_MEASURED_POINTS = 2_000


@single_threaded_blas()
def curve(atoms: Atoms, points: Block, labels: Ints, plan: Plan, repeat: int) -> Floats:
    """The mean separation of `points` at each rung. `labels` give the atoms that hold them."""
    rng, curve = plan.rng(Step.SEPARATION, repeat), []
    rows = np.sort(rng.permutation(len(labels))[:_MEASURED_POINTS])
    points, labels = points[rows], labels[rows]
    vectors, sums = (split(rows, plan.space.dimension)[0] for rows in (points, atoms.sums.vectors))
    for resolution in LADDER:
        groups = communities(atoms.graph, resolution, rng)
        totals = np.zeros((groups.max() + 1, sums.shape[1]), np.float32)
        np.add.at(totals, groups, sums)
        curve.append(_separation(vectors, groups[labels], totals))
    return np.array(curve)


def best_resolution(*curves: Floats) -> float:
    mean = np.mean(curves, axis=0)
    return float(LADDER[mean.argmax() if mean.max() > _CHANCE else 0])


def _separation(vectors: Floats, labels: Ints, totals: Floats) -> float:
    """A silhouette: a point's lead in cosine over the next group, over its distance to that.

    Each point is left out of its own group, or smaller groups would always win.
    """
    if len(totals) < 2:
        return 0.0
    own_places = np.arange(len(vectors)), labels
    lengths, norms = (np.linalg.norm(rows, axis=1).clip(min=1e-6) for rows in (vectors, totals))
    products = vectors @ totals.T
    rest = norms[labels] ** 2 - 2 * products[own_places] + lengths**2
    own = (products[own_places] - lengths**2) / lengths / np.sqrt(rest.clip(min=1e-2))
    cosines = products / norms / lengths[:, None]
    cosines[own_places] = -1
    # Centring sets any two halves opposite each other, which tells nothing.
    rival = cosines.max(axis=1).clip(min=0)
    own = own.clip(-1, 1)
    return float(np.mean((own - rival) / np.sqrt(1.001 - np.minimum(own, rival))))
