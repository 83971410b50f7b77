"""How well the automatic names describe their topics. Writes docs/developers/naming.md.

python ci/benchmarks/names.py DATA

The measures use scikit-learn and Snowball stems, and none of dskclust's own text processing.
"""

import re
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

import dskclust as dc

CORPORA = ("banking77", "20newsgroups", "agnews", "hwu64")
SPLIT = CountVectorizer(stop_words="english").build_analyzer()
STEMMER = Stemmer.Stemmer("english", 500_000)
NEGATION = r"(?:\b(?:not|no|never|cannot|without|unable)|n['’]t)\b"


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


def main(folder):
    rows = []
    for corpus in CORPORA:
        texts = corpora.load(folder, corpus).texts
        result, judge = dc.cluster(texts), Judge(texts)
        for level, topics in (("cluster", result.clusters), ("subtopic", result.subtopics)):
            names = topics.sort_values(level)["name"].tolist()
            shares, n_reversed = judge.measure(names, result.table[level].to_numpy())
            cells = {key: f"{share:.0%}" for key, share in shares.items()}
            count = f"{len(names):,} {level}s"
            rows.append({"Set": corpus, "Topics": count, **cells, "Reversed": n_reversed})
    write_table("developers/naming.md", "names", pd.DataFrame(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
