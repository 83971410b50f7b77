"""How good the names are, against those of an earlier version for the very same labels.

python ci/benchmarks/names.py DATA CHECKOUT WORK

CHECKOUT holds commit 08be148, which fits each corpus into the folder WORK. This version then
describes those leaves anew. The measures use scikit-learn and Snowball stems, and
nothing of either version.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import corpora
import numpy as np
import pandas as pd
import scipy.sparse as sp
import Stemmer
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize
from tables import write_table

from dskclust._describe import Words, add_tallies, describe, summarize, tally_block
from dskclust._numeric.levels import Levels
from dskclust._runtime import Stage
from dskclust.io import read_documents
from dskclust.text import Settings, Vectorizer

# The file, the leaves and the clusters.
FITS = {
    "banking77": ("text/banking77.parquet", 200, 70),
    "20newsgroups": ("text/20newsgroups.parquet", 150, 30),
    "forums": ("forums", 1200, 150),
    "arxiv": ("arxiv", 1200, 150),
}
SPLIT = CountVectorizer(stop_words="english").build_analyzer()
STEMMER = Stemmer.Stemmer("english", 500_000)
NEGATION = r"(?:\b(?:not|no|never|cannot|without|unable)|n['’]t)\b"


def fit_before(source, n_leaves, n_clusters, checkout, output):
    options = ["--method", "rachet", "--n-leaves", str(n_leaves), "--n-clusters", str(n_clusters)]
    command = [sys.executable, "-m", "dskclust", "fit", source.resolve(), "-o", output.resolve()]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    subprocess.run([*command, *options], check=True, cwd=checkout, env=environment)


def read_before(output):
    """Each document's leaf and confidence, the levels, and the names at two of them."""
    leaves = pd.read_parquet(output / "leaves.parquet")["leaf"].to_numpy()
    confidence = pd.read_parquet(output / "labels.parquet")["confidence"].to_numpy()
    nodes = pd.read_csv(output / "tree.csv", keep_default_na=False)
    n = (len(nodes) + 1) // 2
    pairs = np.argsort(nodes["parent"].to_numpy()[:-1], stable=True).reshape(-1, 2)
    counts = [1] * n
    for left, right in pairs:
        counts.append(counts[left] + counts[right])
    linkage = np.column_stack([pairs, nodes["height"][n:], counts[n:]])
    levels = Levels.above(linkage, nodes["cluster"].to_numpy()[:n], nodes["size"].to_numpy()[:n])
    clusters = pd.read_csv(output / "clusters.csv", keep_default_na=False)
    return leaves, confidence, levels, {"cluster": clusters["name"], "subtopic": nodes["name"][:n]}


def vectorize(source, **columns):
    documents = read_documents(source, text_column="text", **columns)
    vectorizer, counts = Vectorizer.fit(Settings.for_topics(use_idf=False, norm=None), documents)
    return documents, vectorizer, counts


def summarize_counts(documents, vectorizer, counts, leaves, confidence, n_leaves):
    pieces = (np.split(column, counts.offsets[1:]) for column in (leaves, confidence))
    tables = [block.lazy(["length", "time", "group"]) for block in documents.blocks().slots]
    blocks = counts.parts, list(zip(*pieces, strict=True)), counts.offsets
    tally = Stage("tally").reduce(
        tally_block, add_tallies, *blocks, [n_leaves] * len(tables), tables
    )
    return summarize(tally, counts, documents=documents.blocks(), words=Words.of(vectorizer))


def stems(text):
    return STEMMER.stemWords(SPLIT(text))


def reverses(name, texts):
    """Whether a name with no negation has a word that its documents mostly negate."""
    text = "\n.".join(texts).lower()
    negated = re.findall(rf"{NEGATION}(?= (\w+)(?: (\w+))?)", text)
    # A stop word between the two does not shield the second: "has not been updated".
    negated = stems(" ".join((SPLIT(" ".join(pair)) or [""])[0] for pair in negated))
    return not re.search(NEGATION, name) and any(
        negated.count(word) >= 3 and 2 * negated.count(word) > stems(text).count(word)
        for word in stems(name)
    )


class Judge:
    def __init__(self, texts):
        self.texts = texts
        self.words = CountVectorizer(analyzer=stems, min_df=2, binary=True, dtype=np.float32)
        self.holds = sp.csr_array(self.words.fit_transform(texts))
        self.weights = TfidfTransformer().fit(self.holds)

    def measure(self, names, labels):
        """Means over the topics of four shares, and the count of names that reverse."""
        rows = np.flatnonzero(labels >= 0)
        members = sp.csr_array(
            (np.ones(len(rows)), (labels[rows], rows)), (len(names), len(labels))
        )
        centers = normalize(members @ self.weights.transform(self.holds))
        queries = sp.csr_array(self.words.transform(names))
        picked = (self.weights.transform(queries) @ centers.T).toarray().argmax(axis=1)
        sizes = np.maximum(members.sum(axis=1), 1)
        found = [(self.holds[members[[i]].indices] @ queries[[i]].T).nnz for i in range(len(names))]
        shares = sp.csr_array((members @ self.holds).multiply(queries).multiply(1 / sizes[:, None]))
        has_rare = [(shares[[i]].data < 0.1).any() for i in range(len(names))]
        return {
            "Picks its topic": np.mean(picked == np.arange(len(names))),
            "Documents with a word of it": np.mean(found / sizes),
            "Has a word that under 10% hold": np.mean(has_rare),
            "Has a phrase": np.mean([" " in name.replace(", ", "") for name in names]),
        }, sum(
            reverses(name, [self.texts[row] for row in members[[i]].indices[:300]])
            for i, name in enumerate(names)
        )


def main(folder, checkout, work):
    rows = []
    for name, (file, n_leaves, n_clusters) in FITS.items():
        if not (work / name).exists():
            fit_before(folder / file, n_leaves, n_clusters, checkout, work / name)
        leaves, confidence, levels, before = read_before(work / name)
        summary = summarize_counts(*vectorize(folder / file), leaves, confidence, levels.n_leaves)
        now = describe(summary, levels)
        judge = Judge(corpora.load(folder, name).texts)
        for level, names in before.items():
            labels = levels.labels(leaves, level)
            old, n_old = judge.measure(names, labels)
            new, n_new = judge.measure(now.names(level), labels)
            cells = {key: f"{old[key]:.0%} → {new[key]:.0%}" for key in old}
            cells["Reversed"] = f"{n_old} → {n_new}"
            rows.append({"Set": name, "Topics": f"{len(names):,} {level}s", **cells})
    write_table("names.md", "names", pd.DataFrame(rows))


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
