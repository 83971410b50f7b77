"""Score dskclust and its peers: all documents, default settings, three seeds."""

import argparse
from itertools import product

import corpora
import numpy as np
import pandas as pd
import peers
import scipy.sparse as sp
from joblib import Memory
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score
from tables import DOCS, write_table
from tfidf import usual_counts

import dskclust as dc

PAGE = "benchmarks.md"
SEEDS = (0, 1, 2)
GIVEN = {"sIB": "sib", "SVD + k-means": "svd_kmeans", "k-means": "kmeans"}
# The source, classes, documents and evenness of corpora with many topics.
DRAWS = [
    *(("arxiv", 30, n, even) for n, even in [(1000, True), (5000, False), (20_000, True)]),
    *(("arxiv", 80, n, even) for n, even in [(2000, False), (10_000, True), (50_000, False)]),
    *(("arxiv", 150, n, even) for n, even in [(3000, True), (10_000, False), (50_000, True)]),
    *(("banking77", k, n, even) for k, n, even in [(30, 1000, False), (30, 3000, True)]),
    ("banking77", 77, 5000, True),
]
FEW = [("arxiv", k, 3000, True) for k in (2, 5, 10)] + [
    ("20newsgroups", k, 3000, True) for k in (3, 10)
]


def draw(source, n_classes, n_documents, even, seed):
    """Even draws take the same number from each class, as far as it has them."""
    rng = np.random.default_rng([seed, n_classes, n_documents])
    names, sizes = np.unique(source.labels, return_counts=True)
    least = min(n_documents // n_classes if even else 10, np.sort(sizes)[-n_classes])
    classes = rng.choice(names[sizes >= least], n_classes, replace=False)
    members = [rng.permutation(np.flatnonzero(source.labels == name)) for name in classes]
    if even:
        members = [rows[: n_documents // n_classes] for rows in members]
    rows = rng.permutation(np.concatenate(members))[:n_documents]
    return source.subset(f"{source.name}, {'even' if even else 'uneven'}", rows)


def ours(corpus, n_clusters, seed):
    source = corpus.matrix if corpus.texts is None else corpus.texts
    return dc.cluster(source, n_clusters=n_clusters, random_state=seed).labels.to_numpy()


def run_peer(name, counts, n_clusters, seed):
    return getattr(peers, name)(counts, n_clusters, seed)


def count_given(sets, peer):
    rows = {}
    for corpus, seed in product(sets, SEEDS):
        labels = {"dskclust": ours(corpus, corpus.n_classes, seed)}
        labels |= {
            title: peer(name, corpus.counts, corpus.n_classes, seed)
            for title, name in GIVEN.items()
        }
        rows[corpus.name, seed] = {
            title: normalized_mutual_info_score(corpus.labels, found)
            for title, found in labels.items()
        }
    table = pd.DataFrame(rows).T.groupby(level=0, sort=False).mean()
    table.loc["**mean**"] = table.mean()
    return table.rename_axis("Set")


def count_found(sets_by_seed, peer):
    """Each entry of `sets_by_seed` holds one corpus for each seed."""
    rows = []
    for sets in sets_by_seed:
        scores = []
        for corpus, seed in zip(sets, SEEDS, strict=True):
            labels = ours(corpus, None, seed), peer("leiden", corpus.counts, None, seed)
            ami = [adjusted_mutual_info_score(corpus.labels, found) for found in labels]
            scores.append([len(corpus.labels), corpus.n_classes, labels[0].max() + 1, *ami])
        documents, classes, count, *ami = np.mean(scores, axis=0)
        rows.append([sets[0].name, *(f"{x:,.0f}" for x in (documents, classes, count)), *ami])
    columns = ["Set", "Documents", "Classes", "Found", "dskclust", "k-NN + Leiden"]
    table = pd.DataFrame(rows, columns=columns).set_index("Set")
    table.loc["**mean**"] = table.mean(numeric_only=True)
    return table


def chart(given, found):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(1, 2, figsize=(10, 4.4), sharey=True, layout="constrained")
    titles = "Class count given (NMI)", "Class count found (AMI)"
    styles = {
        "dskclust": "oC3",
        "sIB": "sC0",
        "SVD + k-means": "^C2",
        "k-means": "xC7",
        "k-NN + Leiden": "DC4",
    }
    for ax, table, title in zip(axes, (given, found), titles, strict=True):
        for name in filter(table.columns.__contains__, styles):
            ax.plot(table[name], table.index.str.strip("*"), styles[name], label=name, alpha=0.85)
        ax.set(title=title, xlim=(0, 1))
        ax.grid(axis="y", alpha=0.3)
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.07), ncols=4, columnspacing=0.5)
    axes[0].invert_yaxis()
    figure.savefig(DOCS / "images" / "quality.png", dpi=100)


def main(folder, cache=None, parts=("suite", "topics", "languages")):
    peer = Memory(cache, verbose=0).cache(run_peer)
    if "suite" in parts:
        suite = [corpora.load(folder, name) for name in corpora.SUITE]
        given, found = (
            count_given(suite, peer),
            count_found([[c] * len(SEEDS) for c in suite], peer),
        )
        write_table(PAGE, "given", given)
        write_table(PAGE, "found", found)
        chart(given, found)
    if "topics" in parts:
        sources = {
            name: corpora.load(folder, name) for name in ("arxiv", "banking77", "20newsgroups")
        }
        for marker, shapes in (("many", DRAWS), ("few", FEW)):
            sets = (
                [draw(sources[name], *shape, seed) for seed in SEEDS] for name, *shape in shapes
            )
            write_table(PAGE, marker, count_found(sets, peer))
    if "languages" in parts:
        sets = [corpora.load(folder, name) for name in ("thucnews_zh", "masakhanews_fr")]
        for corpus in sets:
            corpus.counts = sp.csr_array(usual_counts(corpus))
        write_table(PAGE, "languages", count_given(sets, peer).iloc[:-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--cache", help="a folder in which to keep the peers' labels")
    parser.add_argument("--parts", nargs="+", default=["suite", "topics", "languages"])
    main(**vars(parser.parse_args()))
