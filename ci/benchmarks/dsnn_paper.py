"""The D-SNN paper's Tables 4 and 5, and its 2-D sets: dsnn_paper.py DATA_FOLDER."""

import sys
import warnings
from functools import partial
from pathlib import Path

import corpora
import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from tables import write_table

import dskclust as dc
from dskclust.estimators.tuning import snn_grid_search

PAGE = "developers/dsnn-paper.md"
SETS = ("M5", "bbc", "reuters_r8", "classic")
SEEDS = range(5)
PARAMETERS = ["n_neighbors", "min_shared", "min_samples"]
MEASURES = {"ami": "AMI", "homogeneity": "HOM", "completeness": "COM", "v_measure": "VM"}
# Each D-SNN trial is a whole run, so it gets a part of the paper's grid: min_shared for each k.
DSNN_GRID = {30: (10, 15), 50: (15, 20, 25), 110: (40, 45, 50)}

classic = partial(dc.DSNN, variant="classic", n_partitions=4, sample_fraction=0.3)


def classic_with(k, min_shared, min_samples):
    thresholds = {"min_shared": min_shared, "min_samples": min_samples}
    master = {f"master_{name}": value for name, value in thresholds.items()}
    return partial(classic, n_neighbors=k, **thresholds, **master)


def seeded(make, X):
    return [make(random_state=seed).fit(X) for seed in SEEDS]


def parameters(model):
    if isinstance(model, dc.SNN):
        return [getattr(model, f"{name}_") for name in PARAMETERS]
    if hasattr(model, "classic_"):
        return [getattr(model.classic_, name) for name in PARAMETERS]
    return []


def scores(model, y):
    """On all documents, noise as one cluster; and, for classic D-SNN, by the paper's protocol."""
    row = {title: getattr(dc.metrics, name)(y, model.labels_) for name, title in MEASURES.items()}
    row |= {"Coverage": np.mean(model.labels_ >= 0), "Clusters": model.labels_.max() + 1}
    if hasattr(model, "classic_"):
        kept = model.classic_.sample_labels >= 0
        rows, labels = model.classic_.sample_indices[kept], model.classic_.sample_labels[kept]
        row["VM, sample"] = dc.metrics.v_measure(y[rows], labels) if len(rows) else 0.0
        row["Coverage, sample"] = len(rows) / len(y)
    return row


def summary(name, method, models, y):
    runs = pd.DataFrame([scores(model, y) for model in models])
    row = {"Set": name, "Method": method, "k/Eps/MinPts": "/".join(map(str, parameters(models[0])))}
    for column, values in runs.items():
        row[column] = f"{values.mean():.1f}" if column == "Clusters" else values.mean()
        if column == "VM":
            row["Worst VM"] = values.min()
    return row


def best(trials):
    return trials.loc[0, PARAMETERS].astype(int).tolist()


def best_distributed(X, y):
    search = partial(snn_grid_search, X, y, n_partitions=4, min_samples=(10, 30))
    trials = pd.concat(search(n_neighbors=[k], min_shared=DSNN_GRID[k]) for k in DSNN_GRID)
    return best(trials.sort_values("v_measure", ascending=False, ignore_index=True))


def text_rows(corpus):
    """The rows of Tables 4 and 5 for one corpus."""
    y, k = np.unique(corpus.labels, return_inverse=True)[1], corpus.n_classes
    X = dc.TfidfTransformer(weighting="max_tf").fit_transform(corpus.counts).compute()
    central = dict(zip(PARAMETERS, best(snn_grid_search(X, y)), strict=True))
    distributed = best_distributed(X, y)
    searched = {
        "Graph bisection": seeded(partial(dc.GraphBisection, k), X),
        "k-means||": seeded(partial(dc.KMeans, k), X),
        "C-SNN": [dc.SNN(**central).fit(X)],
        "D-SNN, paper's values": seeded(classic_with(30, 8, 25), X),
        "D-SNN": seeded(classic_with(*distributed), X),
    }
    tuned = {
        "C-SNN": [dc.SNN().fit(X)],
        "D-SNN": seeded(classic, X),
    }
    return [
        [summary(corpus.name, method, models, y) for method, models in table.items()]
        for table in (searched, tuned)
    ]


def shape_row(path):
    table = pd.read_csv(path, dtype={"label": str})
    X, y = table[["x", "y"]].to_numpy(), table["label"].to_numpy(dtype=str)
    central = dict(zip(PARAMETERS, best(snn_grid_search(X, y, metric="euclidean")), strict=True))
    methods = {
        "C-SNN, searched": dc.SNN(metric="euclidean", **central),
        "C-SNN, auto": dc.SNN(metric="euclidean"),
        "D-SNN, 40/20/30": classic_with(40, 20, 30)(metric="euclidean"),
        "D-SNN, auto": classic(metric="euclidean"),
    }
    real = y != "noise"
    row = {"Set": path.stem, "Classes": len(set(y[real]))}
    for method, model in methods.items():
        labels = model.fit_predict(X)
        row[method] = f"{dc.metrics.ari(y[real], labels[real]):.3f} ({labels.max() + 1})"
    return row


def main(folder):
    # Parameters that leave only noise are a result here, and score 0.
    warnings.filterwarnings("ignore", "No point is a core point", ConvergenceWarning)
    searched, tuned = zip(*(text_rows(corpora.load(folder, name)) for name in SETS), strict=True)
    write_table(PAGE, "table-4", pd.concat(map(pd.DataFrame, searched)))
    write_table(PAGE, "table-5", pd.concat(map(pd.DataFrame, tuned)).drop(columns=["HOM", "COM"]))
    shapes = sorted(Path(folder, "shapes").glob("*.csv"))
    write_table(PAGE, "shapes", pd.DataFrame(map(shape_row, shapes)))


if __name__ == "__main__":
    main(sys.argv[1])
