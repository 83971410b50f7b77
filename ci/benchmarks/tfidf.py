"""Text to tf-idf, beside scikit-learn: the speed, and how well the terms cluster.

python ci/benchmarks/tfidf.py DATA speed [--corpus arxiv] [--threads 2]
python ci/benchmarks/tfidf.py DATA quality [--seeds 5]
"""

import argparse
import re
import timeit

import corpora
import dask
import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.feature_extraction import text as reference
from sklearn.metrics import normalized_mutual_info_score
from tables import write_table

from dskclust import TfidfVectorizer

COUNTED = ("classic", "la12")
OTHER_LANGUAGES = {"thucnews_zh": "zh", "masakhanews_fr": "fr"}


def speed(folder, name):
    """Time a list of str to a SciPy matrix in memory, with kernels compiled beforehand."""
    texts = corpora.load(folder, name).texts
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    same = {"token_pattern": r"(?u)\b\w\w+\b", "stop_words": "english"}
    topics = dict.fromkeys(("stem", "symbols", "drop_boilerplate"), True)
    TfidfVectorizer(**topics).fit(texts[:1000])
    fitted = TfidfVectorizer(min_df=2).fit(texts)
    fitted.transform_block(texts[:10])
    runs = {
        "scikit-learn": lambda: reference.TfidfVectorizer(min_df=2, **same).fit_transform(texts),
        "the same settings": lambda: (
            TfidfVectorizer(min_df=2, **same).fit_transform(texts).compute()
        ),
        "defaults": lambda: TfidfVectorizer(min_df=2).fit_transform(texts).compute(),
        "the terms of topics": lambda: (
            TfidfVectorizer(min_df=2, **topics).fit_transform(texts).compute()
        ),
        "defaults, transform": lambda: fitted.transform(texts).compute(),
    }
    rows, baseline = [], None
    for title, run in runs.items():
        seconds = np.median(timeit.repeat(run, repeat=3, number=1))
        baseline = baseline or seconds
        rows.append(
            [title, f"{seconds:.2f}", round(megabytes / seconds), f"{baseline / seconds:.1f}x"]
        )
    write_table(
        "developers/terms.md",
        "speed",
        pd.DataFrame(rows, columns=["", "Seconds", "MB/s", "Speed-up"]),
    )


def quality(folder, seeds):
    """Cluster our counts and the usual ones by sIB, given the number of classes."""
    print("| Corpus | Usual terms | Default terms |\n|---|---|---|")
    for name in (*(name for name in corpora.SUITE if name not in COUNTED), *OTHER_LANGUAGES):
        corpus = corpora.load(folder, name)
        ours = TfidfVectorizer(min_df=2, use_idf=False, norm=None).fit_transform(corpus.texts)
        scores = [sib_score(X, corpus, seeds) for X in (usual_counts(corpus), ours.compute())]
        print(f"| {name} | {scores[0]:.3f} | {scores[1]:.3f} |", flush=True)


def usual_counts(corpus):
    """scikit-learn's counts, with the language's stop words, and jieba's words for Chinese."""
    import stopwordsiso

    if corpus.name not in OTHER_LANGUAGES:
        return corpus.counts
    language = OTHER_LANGUAGES[corpus.name]
    listed = stopwordsiso.stopwords(language)
    if language == "zh":
        from jieba import lcut as split
    else:
        split = re.compile(r"\w\w+").findall

    def analyzer(text):
        return [word for word in split(text.lower()) if word not in listed and word.isalnum()]

    vectorizer = reference.CountVectorizer(analyzer=analyzer, min_df=2, max_df=0.5)
    return vectorizer.fit_transform(corpus.texts)


def sib_score(counts, corpus, seeds):
    """The mean NMI over all documents. Empty ones, which sIB refuses, get a label of their own."""
    from sib import SIB

    counts = sp.csr_matrix(counts, dtype=np.float64)
    filled, scores = np.diff(counts.indptr) > 0, []
    for seed in range(seeds):
        labels = np.full(len(filled), -1)
        model = SIB(corpus.n_classes, n_init=4, n_jobs=1, random_state=seed)
        labels[filled] = model.fit(counts[filled]).labels_
        scores.append(normalized_mutual_info_score(corpus.labels, labels))
    return np.mean(scores)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder")
    parser.add_argument("measure", choices=["speed", "quality"])
    parser.add_argument("--corpus", default="arxiv")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    dask.config.set(scheduler="threads", num_workers=options.threads)
    if options.measure == "speed":
        speed(options.folder, options.corpus)
    else:
        quality(options.folder, options.seeds)
