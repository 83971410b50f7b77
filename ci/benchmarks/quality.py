"""Score dskclust beside its peers: all documents, default settings, three seeds."""

import argparse
import json
from itertools import combinations
from pathlib import Path

import corpora
import numpy as np
import pandas as pd
import peers
from joblib import Memory
from scoring import LEVELS, SEEDS, fits, foresight, spread
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import normalized_mutual_info_score as nmi
from tables import DOCS, write_table

import dskclust as dc

PAGES = {
    "summary": "benchmarks.md",
    "levels": "developers/measurements.md",
    "corpora": "developers/measurements.md",
    "stability": "developers/measurements.md",
}
GROUPS = {
    "8 varied, set aside": corpora.WIDE_ASIDE,
    "8 varied, tuned on": corpora.WIDE_TUNED,
    "10 standard, tuned on": corpora.SUITE,
}
PEERS = {
    "leiden_ami": ("k-NN + Leiden", peers.leiden, ami),
    "sib_nmi": ("sIB", peers.sib, nmi),
    "svd_kmeans_nmi": ("SVD + k-means", peers.svd_kmeans, nmi),
}
LEAST_PER_CLASS = 50
"""Trees are compared where a class has this many documents on average."""


def peer_scores(folder, name):
    """The scores in the folder's peer_scores.json, or else those of a run with one seed."""
    recorded = Path(folder, "peer_scores.json")
    if recorded.exists():
        scores = json.loads(recorded.read_text())[name.lower()]
        return {title: scores[key] for key, (title, _, _) in PEERS.items()}
    corpus = corpora.load(folder, name)
    return {
        title: measure(corpus.labels, peer(corpus.counts, corpus.n_classes, 0))
        for title, peer, measure in PEERS.values()
    }


def own_scores(corpus, found, seeds):
    """A row for each seed. Its ARI is that of one pair of seeds."""
    truth, rows = corpus.labels, []
    given = fits(corpus.source, seeds, n_clusters=corpus.n_classes)
    for result, counted in zip(found, given, strict=True):
        table, tree = result.table, result.estimator.linkage_matrix_
        row = {level: ami(truth, table[level]) for level in LEVELS}
        row |= {"best": max(row.values()), "given": nmi(truth, counted.labels)}
        row["tree"] = dc.metrics.hierarchical_f_score(truth, tree, table["subtopic"])
        rows.append(row | {"count": result.n_clusters})
    agreement = [ari(a.labels, b.labels) for a, b in combinations(found, 2)]
    facts = {"name": corpus.name, "documents": len(truth), "classes": corpus.n_classes}
    return pd.DataFrame(rows).assign(seed=seeds, ari=pd.Series(agreement), **facts)


def measure(folder, names, seeds, cache):
    """Scores by corpus and seed, and the foresight of `stability` by corpus and level."""
    scores, ranks, remembered = [], {}, Memory(cache, verbose=0).cache
    for name in names:
        corpus = corpora.load(folder, name)
        found = fits(corpus.source, seeds)
        ours = own_scores(corpus, found, seeds).assign(ratio=np.nan, **peer_scores(folder, name))
        if name not in corpora.SUITE and len(corpus.labels) >= LEAST_PER_CLASS * corpus.n_classes:
            theirs = remembered(peers.average_link)(corpus.counts)
            ours["ratio"] = ours["tree"] / dc.metrics.hierarchical_f_score(corpus.labels, theirs)
        scores.append(ours)
        ranks |= {(name, level): foresight(found, level).mean() for level in LEVELS}
        print(ours.round(3).to_string(header=len(scores) == 1, index=False), flush=True)
    return pd.concat(scores), pd.DataFrame(ranks).T.dropna()


def summary(scores):
    """Means over the corpora, with their spread over the seeds."""
    means = scores.groupby("seed").mean(numeric_only=True)
    return {
        "Count found (AMI): **dskclust**": spread(means["cluster"]),
        "k-NN + Leiden": f"{means['k-NN + Leiden'].mean():.3f}",
        "Count given (NMI): **dskclust**": spread(means["given"]),
        **{peer: f"{means[peer].mean():.3f}" for peer in ("sIB", "SVD + k-means")},
    }


def levels_and_seeds(scores):
    means = scores.groupby("seed").mean(numeric_only=True)
    counts = scores.groupby("name")["count"]
    is_steady = counts.max() <= 1.25 * counts.min()
    return {
        "Themes, AMI": spread(means["theme"]),
        "Subtopics, AMI": spread(means["subtopic"]),
        "The best of the three levels, AMI": spread(means["best"]),
        "Counts within 25% across seeds": f"{is_steady.sum()} of {len(is_steady)}",
        "ARI between seeds": spread(means["ari"].dropna()),
        "Tree ratio": "" if means["ratio"].hasnans else spread(means["ratio"]),
    }


def by_group(measures, scores, groups):
    columns = {title: measures(scores[scores["name"].isin(own)]) for title, own in groups.items()}
    return pd.DataFrame(columns).rename_axis("Measure")


def details(scores):
    mean, counts = scores.mean(numeric_only=True), scores["count"]
    return {
        "Documents": int(mean["documents"]),
        "Classes": int(mean["classes"]),
        "Found": ", ".join(map(str, counts)),
        "AMI": spread(scores["cluster"]),
        "Leiden": mean["k-NN + Leiden"],
        "Themes": mean["theme"],
        "Subtopics": mean["subtopic"],
        "NMI, given": spread(scores["given"]),
        "sIB": mean["sIB"],
        "SVD + k-means": mean["SVD + k-means"],
        "Seeds' ARI": mean["ari"],
        "Tree ratio": mean["ratio"],
    }


def chart(scores):
    import matplotlib.pyplot as plt

    means = scores.groupby("name").mean()
    panels = {
        "Count found (AMI)": {"cluster": "oC3", "k-NN + Leiden": "DC4"},
        "Count given (NMI)": {"given": "oC3", "sIB": "sC0", "SVD + k-means": "^C2"},
    }
    figure, axes = plt.subplots(3, 2, figsize=(10, 7.5), sharey="row", layout="constrained")
    for row, (group, names) in zip(axes, GROUPS.items(), strict=True):
        for ax, styles in zip(row, panels.values(), strict=True):
            for column, style in styles.items():
                label = "dskclust" if column in ("cluster", "given") else column
                ax.plot(means.loc[list(names), column], names, style, label=label, alpha=0.8)
            ax.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
            ax.grid(axis="y", alpha=0.3)
        row[0].set_ylabel(group, weight="bold")
    for top, bottom, title in zip(axes[0], axes[-1], panels, strict=True):
        top.set_title(title)
        bottom.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=3)
    figure.savefig(DOCS / "images" / "quality.png", dpi=100)


def main(folder, cache, seeds, tuning):
    """With `tuning`, the corpora that are set aside stay unread and the docs unchanged."""
    groups = dict(list(GROUPS.items())[1:]) if tuning else GROUPS
    scores, ranks = measure(folder, [n for names in groups.values() for n in names], seeds, cache)
    by_corpus = {name: details(rows) for name, rows in scores.groupby("name", sort=False)}
    by_level = ranks.groupby(level=1, sort=False)
    wins = (ranks["stability"] > ranks["cohesion"]).groupby(level=1)
    foreseen = by_level.mean().add_prefix("`").add_suffix("`")
    foreseen = foreseen.assign(Corpora=by_level.size(), **{"`stability` wins": wins.sum()})
    tables = {
        "summary": by_group(summary, scores, groups),
        "levels": by_group(levels_and_seeds, scores, groups),
        "corpora": pd.DataFrame.from_dict(by_corpus, orient="index").rename_axis("Corpus"),
        "stability": foreseen.rename_axis("Level"),
    }
    for marker, table in tables.items():
        write_table(None if tuning else PAGES[marker], marker, table)
    if not tuning:
        chart(scores)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--cache", help="a folder in which to keep average link's trees")
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--tuning", action="store_true", help="only print the tuning sets' scores")
    main(**vars(parser.parse_args()))
