"""What a fitted model is worth afterwards: its confidence, its noise, and updates to it."""

import sys

import corpora
import numpy as np
import pandas as pd
from tables import write_table

import dskclust as dc

PAGE = "benchmarks.md"
HELD_BACK = ("rec.motorcycles", "sci.med", "sci.space")


def confidence(folder):
    rows = []
    for corpus in (corpora.load(folder, name) for name in corpora.SUITE):
        table = dc.cluster(corpus.matrix if corpus.texts is None else corpus.texts).table
        halves = np.array_split(np.argsort(-table["confidence"].to_numpy(), kind="stable"), 2)
        labels = table["cluster"].to_numpy()
        purities = [dc.metrics.purity(corpus.labels[half], labels[half]) for half in halves]
        rows.append([corpus.name, *purities, f"{(labels == -1).mean():.1%}"])
    columns = ["Set", "Purity, confident half", "Purity, other half", "Labelled -1"]
    write_table(PAGE, "confidence", pd.DataFrame(rows, columns=columns))


def updates(folder):
    corpus = corpora.load(folder, "20newsgroups")
    order = np.random.default_rng(0).permutation(len(corpus.labels))
    is_new = np.isin(corpus.labels[order], HELD_BACK)
    old, more, new = (
        [corpus.texts[row] for row in rows]
        for rows in (order[~is_new][3000:], order[~is_new][:3000], order[is_new])
    )
    result, rows = dc.cluster(old), []
    for title, texts in (("The three groups", new), ("3,000 more of the old groups", more)):
        updated = result.update(texts)
        kept = (updated.predict(old) == result.labels.to_numpy()).mean()
        fresh = (updated.labels >= result.n_clusters).mean()
        rows.append([title, updated.n_clusters - result.n_clusters, f"{kept:.1%}", f"{fresh:.1%}"])
    columns = ["Update with", "New clusters", "Old labels kept", "In new clusters"]
    write_table(PAGE, "updates", pd.DataFrame(rows, columns=columns))


def off_topic(folder):
    """The share of -1 that each corpus gets from a model of each other one."""
    names = ("20newsgroups", "stackoverflow", "banking77", "arxiv", "masakhanews_fr")
    rng, texts = np.random.default_rng(0), {}
    for name in names:
        every = corpora.load(folder, name).texts
        texts[name] = [every[row] for row in rng.permutation(len(every))[:12_000]]
    rows = {}
    for name in names[:-1]:
        result = dc.cluster(texts[name][500:])
        rows[name] = {
            other: f"{(result.predict(texts[other][:500]) == -1).mean():.0%}" for other in names
        }
    write_table(PAGE, "off-topic", pd.DataFrame(rows).T.rename_axis("Fitted on"))


def main(folder):
    for part in (confidence, updates, off_topic):
        part(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
