"""RACHET beside centralised linkage, and the paper's experiment. Writes their tables."""

import argparse
import time
from functools import cache

import corpora
import dask.array as da
import numpy as np
import pandas as pd
from kmeans import tfidf
from peers import cosine_distances
from scipy.cluster import hierarchy
from tables import write_table

import dskclust as dc
from dskclust._numeric.tree import cut

PAGE = "developers/rachet-paper.md"
CORPORA = ("M5", "bbc", "la12", "reuters_r8", "20newsgroups")
LINKAGES = ("average", "complete", "single")
VARIANTS = ("classic", "adaptive")


@cache
def dataset(folder, name):
    """A matrix and its labels. A number means that many newsgroups, starting with those of M5."""
    corpus = corpora.load(folder, name if isinstance(name, str) else "20newsgroups")
    if isinstance(name, int):
        others = np.setdiff1d(corpus.labels, corpora.M5_GROUPS)
        groups = [*corpora.M5_GROUPS, *np.random.default_rng(0).permutation(others)][:name]
        corpus = corpus.of_classes(groups)
    return tfidf(corpus), np.unique(corpus.labels, return_inverse=True)[1]


def timed(function, *arguments):
    """The result, and the CPU seconds that it took."""
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def scores(truth, linkage, leaves, seconds, n_bytes):
    clusters = cut(linkage, n_clusters=min(truth.max() + 1, len(linkage) + 1))
    return {
        "F-score": dc.metrics.hierarchical_f_score(truth, linkage, leaves),
        "Entropy": dc.metrics.entropy(truth, np.where(leaves < 0, -1, clusters[leaves])),
        "CPU seconds": seconds,
        "kB sent": round(n_bytes / 1000),
    }


@cache
def centralised(folder, name, method):
    X, truth = dataset(folder, name)
    linkage, seconds = timed(lambda: hierarchy.linkage(cosine_distances(X), method))
    n_bytes = X.data.nbytes + X.indices.nbytes + X.indptr.nbytes
    return scores(truth, linkage, np.arange(len(truth)), seconds, n_bytes)


def distributed(X, truth, **options):
    model, seconds = timed(dc.RACHET(**options).fit, X)
    return scores(truth, model.linkage_matrix_, model.leaf_labels_, seconds, model.bytes_sent_)


def defaults(folder):
    rows = {}
    for name in CORPORA:
        source = {"M5": 5, "20newsgroups": 20}.get(name, name)
        theirs = centralised(folder, source, "average")
        ours = distributed(*dataset(folder, source), n_partitions=4)
        rows[name] = [run[key] for key in ("F-score", "CPU seconds") for run in (theirs, ours)]
    columns = ["F, SciPy", "F, `RACHET`", "CPU seconds, SciPy", "CPU seconds, `RACHET`"]
    table = pd.DataFrame(rows, index=columns).T
    table.loc["**mean**"] = table.mean()
    table.insert(2, "Ratio", table[columns[1]] / table[columns[0]])
    table["Speed-up"] = (table[columns[2]] / table[columns[3]]).map("{:.1f}x".format)
    table[columns[2:]] = table[columns[2:]].map("{:.1f}".format)
    write_table(PAGE, "defaults", table.rename_axis("Corpus"))


def side_by_side(runs):
    """One cell for each measure, holding the figures of several runs."""
    formats = {"F-score": ".2f", "Entropy": ".2f", "CPU seconds": ".1f", "kB sent": ","}
    return {key: " / ".join(format(run[key], f) for run in runs) for key, f in formats.items()}


def paper(folder):
    rows = []
    for n_classes in (5, 10, 15, 20):
        X, truth = dataset(folder, n_classes)
        for method in LINKAGES:
            runs = [
                distributed(X, truth, variant=v, linkage=method, n_partitions=4) for v in VARIANTS
            ]
            runs.append(centralised(folder, n_classes, method))
            rows.append({"Classes": n_classes, "Linkage": method} | side_by_side(runs))
    write_table(PAGE, "paper", pd.DataFrame(rows))


def site_of_each(truth, n_sites, spread, rng):
    n_classes = truth.max() + 1
    if spread == "even":
        return rng.integers(n_sites, size=len(truth))
    if spread == "uneven":
        shares = rng.dirichlet(np.full(n_sites, 0.5), n_classes).cumsum(axis=1)
        return (rng.random((len(truth), 1)) > shares[truth, :-1]).sum(axis=1)
    # Whole topics share a site while sites are few; then each topic has sites of its own.
    n_own = np.maximum(1, np.bincount(np.arange(n_sites) % n_classes, minlength=n_classes))
    return (truth + n_classes * rng.integers(n_own[truth])) % n_sites


def sites(folder):
    X, truth = dataset(folder, 10)
    rows = []
    for spread in ("even", "uneven", "by topic"):
        for n_sites in (2, 8, 32):
            site = site_of_each(truth, n_sites, spread, np.random.default_rng(0))
            order, lengths = np.argsort(site, kind="stable"), np.unique(site, return_counts=True)[1]
            blocks = da.from_array(X[order], chunks=(tuple(lengths.tolist()), -1), asarray=False)
            runs = [distributed(blocks, truth[order], variant=v, shuffle=False) for v in VARIANTS]
            rows.append({"Topics": spread, "Sites": n_sites} | side_by_side(runs))
    write_table(PAGE, "sites", pd.DataFrame(rows))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (defaults, paper, sites)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder of corpora")
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    for variant in VARIANTS:  # Compile first.
        dc.RACHET(variant=variant, n_partitions=4).fit(dataset(options.data, 5)[0])
    for name in [options.only] if options.only else parts:
        parts[name](options.data)
