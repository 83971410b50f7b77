"""What stems, symbols and the removal of boilerplate do for the clusters, with the count given.

    python -m ci.benchmarks.terms DATA [--parts options boilerplate]

It runs as a module, because it takes its made-up boilerplate from the tests.
"""

import argparse
import random

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score as nmi

import dskclust as dc
from ci.benchmarks import corpora
from ci.benchmarks.tables import write_table
from tests.text.additions import ADDITIONS

PAGE = "developers/terms.md"
N_DOCUMENTS, SEEDS = 3_000, (0, 1)
OPTIONS = ("stem", "symbols", "drop_boilerplate")
GROUPS = {
    "Twelve, tuned on": (
        *("20newsgroups", "agnews", "banking77", "stackoverflow", "reuters_r8", "thucnews_zh"),
        *("hwu64", "congress_bills", "cuad_clauses", "medquad", "exams_tr", "masakhanews_so"),
    ),
    "Seven, set aside": (
        *("tweet89", "huffpost", "pricerunner", "loghub"),
        *("iflytek_zh", "chatbot_intents_ru", "click_ko"),
    ),
}


def score(texts, labels, options):
    """The mean NMI over all documents."""
    settings = dict.fromkeys(options, True)
    vectorizer = dc.TfidfVectorizer(min_df=2, use_idf=False, norm=None, lazy=False, **settings)
    counts = vectorizer.fit_transform(texts)
    models = [dc.DSNN(n_clusters=len(set(labels)), random_state=seed) for seed in SEEDS]
    return np.mean([nmi(labels, model.fit_predict(counts)) for model in models])


def options(folder):
    choices = {"None": (), **{f"`{name}`": (name,) for name in OPTIONS}, "All": OPTIONS}
    rows = {}
    for title, names in GROUPS.items():
        sets = [corpora.load(folder, name).sample(N_DOCUMENTS) for name in names]
        rows[title] = {
            column: np.mean([score(each.texts, each.labels, chosen) for each in sets])
            for column, chosen in choices.items()
        }
    write_table(PAGE, "options", pd.DataFrame(rows).T.rename_axis("Corpora"))


def boilerplate(folder):
    additions, columns = {"Nothing": lambda text, *_: text} | ADDITIONS, {}
    for name in "agnews", "banking77":
        corpus = corpora.load(folder, name).sample(N_DOCUMENTS)
        for title, add in additions.items():
            rng = random.Random(0)
            texts = [add(text, rng, corpus.texts) for text in corpus.texts]
            for fate, chosen in ("kept", OPTIONS[:2]), ("dropped", OPTIONS):
                column = columns.setdefault(f"{name}, {fate}", {})
                column[title] = score(texts, corpus.labels, chosen)
    write_table(PAGE, "boilerplate", pd.DataFrame(columns).rename_axis("Added"))


if __name__ == "__main__":
    parts = {"options": options, "boilerplate": boilerplate}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    for part in given.parts:
        parts[part](given.folder)
