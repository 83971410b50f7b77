"""Adaptive Euclidean D-SNN on shapes, beside scikit-learn's HDBSCAN.

python ci/benchmarks/shapes.py DATA [--picture shapes.png]
"""

import argparse
import runpy
import time
from pathlib import Path

import dask
import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from tables import write_table

import dskclust as dc

CURE_EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "cure_shapes.py"
CENTRES = [[0, 0], [5, 0], [0, 6], [8, 8], [-7, 3]]
MAX_PEER_ROWS = 70_000


def datasets(folder, seed):
    """Each set's name, points, classes (-1 for noise) and options."""
    for path in sorted(Path(folder, "shapes").glob("*.csv")):
        table = pd.read_csv(path)
        classes = pd.to_numeric(table["label"], errors="coerce").fillna(-1).to_numpy(int)
        yield path.stem, table[["x", "y"]].to_numpy(), classes, {}
    cure = runpy.run_path(str(CURE_EXAMPLE))["cure_like"](seed)
    yield "CURE-like", *cure, {}
    yield "CURE-like, 8 partitions", *cure, {"n_partitions": 8}
    for n in (300, 10_000, 500_000):
        yield "moons", *make_moons(n, noise=0.08, random_state=seed), {}
        yield "circles", *make_circles(n, noise=0.05, factor=0.5, random_state=seed), {}
        yield "blobs, 2-D", *make_blobs(n, centers=CENTRES, random_state=seed), {}
        yield "blobs, 50-D", *make_blobs(n, 50, centers=8, cluster_std=6, random_state=seed), {}


def timed(estimator, X):
    start = time.process_time()
    return estimator.fit_predict(X), f"{time.process_time() - start:.1f}"


def scores(classes, labels):
    real = classes >= 0
    ari = adjusted_rand_score(classes, labels), adjusted_rand_score(classes[real], labels[real])
    return f"{ari[0]:.2f}" if real.all() else "{:.2f} ({:.2f})".format(*ari)


def measure(name, X, classes, options):
    """A row of the table, and the labels found without the count."""
    count = int(classes.max()) + 1
    labels, seconds = timed(dc.DSNN(metric="euclidean", **options), X)
    given = dc.DSNN(count, metric="euclidean", **options).fit_predict(X)
    row = {"Set": name, "Points": len(X), "Classes": count, "Found": int(labels.max()) + 1}
    row |= {"ARI": scores(classes, labels), "ARI, count given": scores(classes, given)}
    row["CPU s"] = seconds
    if len(X) <= MAX_PEER_ROWS and not options:
        # The default of 5 shatters these sets.
        peer = HDBSCAN(min_cluster_size=max(15, len(X) // 100), min_samples=15, copy=True)
        theirs, seconds = timed(peer, X)
        row |= {"HDBSCAN: found": str(theirs.max() + 1), "HDBSCAN: ARI": scores(classes, theirs)}
        row["HDBSCAN: CPU s"] = seconds
    return row, labels


def draw(results, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(-(-len(results) // 5), 5, figsize=(20, 14), layout="constrained")
    for ax, (name, X, labels) in zip(axes.flat, results, strict=False):
        colors = np.where(labels[:, None] < 0, (0, 0, 0, 1), plt.colormaps["tab10"](labels % 10))
        ax.scatter(*X.T, c=colors, s=np.clip(30_000 / len(X), 0.5, 12), linewidths=0)
        ax.set(title=name, xticks=[], yticks=[])
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--picture")
    parser.add_argument("--seed", type=int, default=7)
    args = parser.parse_args()
    dask.config.set(scheduler="sync")
    dc.DSNN(metric="euclidean").fit(make_blobs(100, 50)[0])  # Compiles the kernels.
    rows, results = [], []
    for name, X, classes, options in datasets(args.data, args.seed):
        row, labels = measure(name, X, classes, options)
        print(*row.values(), sep="  ", flush=True)
        rows.append(row)
        step = -(-len(X) // 20_000)
        results.append((f"{name}: {len(X):,}", X[::step, :2].copy(), labels[::step]))
    write_table("developers/points.md", "shapes", pd.DataFrame(rows))
    if args.picture:
        draw(results, args.picture)


if __name__ == "__main__":
    main()
