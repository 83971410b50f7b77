"""The D-SNN paper's grid search, for data with known classes."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dskclust._methods.method import seed_from
from dskclust._methods.papers.dsnn import ClassicDSNN, cluster_partitions, with_graphs
from dskclust._methods.papers.dsnn_tasks import GraphSettings, MasterSettings
from dskclust._methods.papers.snn_clusters import Thresholds, snn_clusterings
from dskclust._numeric.matrix import NOISE, Ints
from dskclust._parameters import check_count
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.matrices import as_row_blocks
from dskclust.neighbors import shared_graph
from dskclust.neighbors.tiles import neighbor_table

Grid = dict[int, list[Thresholds]]
Trials = Iterator[tuple[int, Thresholds, Ints]]


def snn_grid_search(
    X: Any,
    y: ArrayLike,
    *,
    n_neighbors: Sequence[int] = (15, 30, 50, 70, 90, 110),
    min_shared: Sequence[int] = (3, 5, 8, 10, 15, 20, 25, 30, 35, 40, 45, 50),
    min_samples: Sequence[int] = (5, 10, 15, 20, 25, 30),
    metric: str = "cosine",
    mutual: bool = False,
    n_partitions: int | None = None,
    sample_fraction: float = 0.3,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Score `SNN`, or classic `DSNN`, on every combination of parameters.

    One neighbour graph serves all the thresholds of each `n_neighbors`.

    Parameters
    ----------
    X : SciPy, NumPy, sparse or Dask array of shape (n_rows, n_features)
    y : array-like of shape (n_rows,)
        The true classes.
    n_neighbors, min_shared, min_samples : sequences of int
        The values to try; by default the paper's. Combinations with `min_shared` above
        `n_neighbors` have no core point, and are left out.
    metric, mutual
        As for `SNN`.
    n_partitions : int, optional
        Search classic `DSNN` with this many partitions, and the same thresholds at the master.
    sample_fraction, random_state
        As for `DSNN`. Unused without `n_partitions`.

    Returns
    -------
    pandas.DataFrame
        The three parameters, ``v_measure`` on all rows with noise as one cluster, ``coverage``
        and ``n_clusters``, best first.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(400, noise=0.05, random_state=0)
    >>> trials = snn_grid_search(X, y, n_neighbors=[15, 30], metric="euclidean")
    >>> float(trials.loc[0, "v_measure"])
    1.0
    """
    from sklearn.metrics import v_measure_score

    grid = _checked_grid(n_neighbors=n_neighbors, min_shared=min_shared, min_samples=min_samples)
    check_count("n_partitions", n_partitions, also=(None,))
    method = ClassicDSNN(
        metric=metric,
        mutual=mutual,
        n_partitions=n_partitions or 1,
        sample_fraction=sample_fraction,
        random_state=random_state,
    )
    blocks, y = as_row_blocks(X), np.asarray(y)
    if y.shape != (blocks.n_rows,):
        raise ValueError(f"y has shape {y.shape}: give a class for each of {blocks.n_rows} rows.")
    classes = np.unique(y, return_inverse=True)[1]
    if n_partitions is None:
        trials = _central_trials(blocks, grid, metric, mutual)
    else:
        trials = _distributed_trials(blocks, grid, method)
    rows = [
        (k, *pair, v_measure_score(classes, labels), np.mean(labels != NOISE), labels.max() + 1)
        for k, pair, labels in trials
    ]
    columns = ["n_neighbors", "min_shared", "min_samples", "v_measure", "coverage", "n_clusters"]
    table = pd.DataFrame(rows, columns=columns)
    return table.sort_values("v_measure", ascending=False, kind="stable", ignore_index=True)


def _checked_grid(**axes: Sequence[int]) -> Grid:
    for name, values in axes.items():
        if np.ndim(values) != 1 or not len(values):
            raise ValueError(f"{name} must be a list of the values to try, not {values!r}.")
        for value in values:
            check_count(f"Each {name}", value)
    grid: Grid = {}
    for k, min_shared, min_samples in product(*axes.values()):
        if min_shared <= k:
            grid.setdefault(int(k), []).append(Thresholds(int(min_shared), int(min_samples)))
    if not grid:
        raise ValueError(f"min_shared={axes['min_shared']} needs a value up to an n_neighbors.")
    return grid


def _central_trials(blocks: RowBlocks, grid: Grid, metric: str, mutual: bool) -> Trials:
    # Neighbours come nearest first, so one search serves every smaller k too.
    neighbors, _ = neighbor_table(blocks, max(grid), metric)
    for k, pairs in grid.items():
        clusterings = snn_clusterings(shared_graph(neighbors[:, :k], mutual=mutual), pairs)
        for pair, clustering in zip(pairs, clusterings, strict=True):
            yield k, pair, clustering.labels


def _distributed_trials(blocks: RowBlocks, grid: Grid, method: ClassicDSNN) -> Trials:
    seed, fraction = seed_from(method.random_state), method.sample_fraction
    sites = method.sites(blocks, seed)
    for k, pairs in grid.items():
        graphs = with_graphs(sites, GraphSettings(k, method.metric, method.mutual), blocks.n_rows)
        for pair in pairs:
            model = cluster_partitions(graphs, pair, MasterSettings(*pair), fraction, seed)
            yield k, pair, model.labels
