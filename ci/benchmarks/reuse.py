"""What a fitted model is worth afterwards: updates to it, its confidence, and its noise."""

import argparse

import corpora
import numpy as np
import pandas as pd
from scoring import SEEDS, spread
from sklearn.metrics import roc_auc_score
from tables import write_table

import dskclust as dc

PAGE = "developers/measurements.md"
HELD_OUT = {
    "20newsgroups": 3,
    "bbc": 1,
    "agnews": 1,
    "stackoverflow": 3,
    "searchsnippets": 1,
    "banking77": 8,
    "hwu64": 6,
    "cuad_clauses": 4,
    "thucnews_zh": 1,
    "tweet89": 9,
    "pricerunner": 1,
    "chatbot_intents_ru": 8,
}
"""How many classes of each corpus arrive only with the update."""
TRICKLES = ("bbc", "stackoverflow", "tweet89")


def in_new_clusters(result, updated):
    """Which of an update's documents lie in clusters that `result` did not have."""
    return (updated.labels > result.clusters["cluster"].max()).to_numpy()


def held_out_run(corpus, seed):
    """Fit 70% of the old classes. Update with the rest, with and without the new classes."""
    corpus, rng = corpus.sample(12_000, seed), np.random.default_rng(seed)
    names, sizes = np.unique(corpus.labels, return_counts=True)
    classes = rng.choice(names[sizes >= 30], HELD_OUT[corpus.name], replace=False)
    is_new, texts = np.isin(corpus.labels, classes), np.array(corpus.texts, object)
    is_later = is_new | (rng.random(len(texts)) < 0.3)
    result = dc.cluster(list(texts[~is_later]), random_state=seed)
    updated = result.update(list(texts[is_later]))
    moved = in_new_clusters(result, updated)
    more = is_later & ~is_new
    largest = pd.Series(corpus.labels[more]).mode()[0]
    batches = {
        "A batch of old classes": more,
        "Of one old class": more & (corpus.labels == largest),
    }
    return {
        "New classes": moved[is_new[is_later]].mean(),
        "Old classes beside them": moved[~is_new[is_later]].mean(),
        **{
            title: in_new_clusters(result, result.update(list(texts[rows]))).mean()
            for title, rows in batches.items()
        },
        "Fitted labels kept": (updated.predict(list(texts[~is_later])) == result.labels).mean(),
    }


def runs_of(run, names, folder, seeds, page):
    rows = {}
    for name in names:
        if page or name not in corpora.WIDE_ASIDE:
            corpus = corpora.load(folder, name)
            rows |= {(name, seed): run(corpus, seed) for seed in seeds}
    return 100 * pd.DataFrame(rows).T


def write_runs(page, marker, runs):
    table = runs.groupby(level=0, sort=False).agg(spread, ".1f")
    table.loc["**mean**"] = runs.groupby(level=1).mean().agg(spread, form=".1f")
    write_table(page, marker, table.rename_axis("Corpus"))


def held_out(folder, seeds, page):
    write_runs(page, "held-out", runs_of(held_out_run, HELD_OUT, folder, seeds, page))


def trickle_run(corpus, seed):
    """Fit without one class. Each of 15 batches then has 3 of its documents and 20 others."""
    corpus, rng = corpus.sample(5_000, seed), np.random.default_rng(seed)
    names, sizes = np.unique(corpus.labels, return_counts=True)
    is_new = corpus.labels == rng.choice(names[sizes >= 65])
    texts = np.array(corpus.texts, object)
    new, old = list(texts[is_new]), list(texts[~is_new])
    result = dc.cluster(old[600:], random_state=seed)
    daily, at_once = result, result.update(new[:45] + old[:300])
    for day in range(15):
        daily = daily.update(new[3 * day : 3 * day + 3] + old[20 * day : 20 * day + 20])
    return {
        f"{kind}, {pace}": (updated.predict(unseen) > result.clusters["cluster"].max()).mean()
        for pace, updated in (("daily", daily), ("at once", at_once))
        for kind, unseen in (("New class", new[45:]), ("Old classes", old[300:600]))
    }


def trickles(folder, seeds, page):
    write_runs(page, "trickles", runs_of(trickle_run, TRICKLES, folder, seeds, page))


def confidence(folder, seeds, page):
    rows = {}
    for name in corpora.WIDE_ASIDE if page else corpora.WIDE_TUNED:
        corpus = corpora.load(folder, name)
        table = dc.cluster(corpus.source, random_state=seeds[0]).table
        halves = np.array_split(np.argsort(-table["confidence"].to_numpy(), kind="stable"), 2)
        labels = table["cluster"].to_numpy()
        purities = [dc.metrics.purity(corpus.labels[half], labels[half]) for half in halves]
        rows[name] = [*purities, f"{(labels == -1).mean():.1%}"]
    columns = ["Purity, confident half", "Purity, other half", "Labelled -1"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    write_table(page, "confidence", table.rename_axis("Corpus"))


def off_topic(folder, seeds, page):
    """The share of -1 that each corpus gets from a model of each other one, and an AUC.

    That tells how well confidence ranks the model's own unseen documents above the other's.
    """
    names = ("20newsgroups", "stackoverflow", "banking77", "arxiv", "masakhanews_fr")
    texts, rows = {name: corpora.load(folder, name).sample(12_000).texts for name in names}, {}
    for name in names[:-1]:
        result = dc.cluster(texts[name][500:], random_state=seeds[0])
        labels = {other: result.assign(texts[other][:500]).to_pandas() for other in names}
        rows[name] = {
            other: f"{(own['cluster'] == -1).mean():.0%}" for other, own in labels.items()
        }
        pairs = (pd.concat([labels[name], labels[other]]) for other in names if other != name)
        areas = [roc_auc_score(np.arange(1_000) < 500, pair["confidence"]) for pair in pairs]
        rows[name]["AUC of confidence"] = f"{np.mean(areas):.3f}"
    write_table(page, "off-topic", pd.DataFrame(rows).T.rename_axis("Fitted on"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (held_out, trickles, confidence, off_topic)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--tuning", action="store_true", help="only print the tuning sets' scores")
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.folder, options.seeds, None if options.tuning else PAGE)
