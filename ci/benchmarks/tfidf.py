"""CPU seconds from a list of texts to a tf-idf matrix, beside scikit-learn.

python ci/benchmarks/tfidf.py DATA
"""

import sys
import time

import corpora
import dask
import pandas as pd
from sklearn.feature_extraction import text as reference
from tables import write_table

from dskclust import TfidfVectorizer

SAME = {"token_pattern": r"(?u)\b\w\w+\b", "stop_words": "english"}
FOR_TOPICS = {"stem": True, "symbols": True, "drop_boilerplate": True}


def cpu_seconds(vectorizer, texts):
    vectorizer.fit_transform(texts[:1000])  # Loads the kernels.
    start = time.process_time()
    vectorizer.fit_transform(texts)
    return time.process_time() - start


def main(folder):
    dask.config.set(scheduler="sync")
    texts = corpora.load(folder, "arxiv").texts
    vectorizers = {
        "scikit-learn": reference.TfidfVectorizer(min_df=2, **SAME),
        "dskclust, with the same settings": TfidfVectorizer(min_df=2, lazy=False, **SAME),
        "dskclust, with its defaults": TfidfVectorizer(min_df=2, lazy=False),
        "dskclust, with all three options": TfidfVectorizer(min_df=2, lazy=False, **FOR_TOPICS),
    }
    seconds = pd.Series({title: cpu_seconds(each, texts) for title, each in vectorizers.items()})
    table = {
        "CPU seconds": seconds.map("{:.1f}".format),
        "Speed-up": (seconds.iloc[0] / seconds).map("{:.1f}x".format),
    }
    write_table("developers/terms.md", "speed", pd.DataFrame(table).rename_axis("Vectorizer"))


if __name__ == "__main__":
    main(*sys.argv[1:])
