"""What stems, symbols and the removal of boilerplate do for the clusters, with the count given.

python -m ci.benchmarks.terms DATA boilerplate
python -m ci.benchmarks.terms DATA options
python -m ci.benchmarks.terms DATA confirm
"""

import argparse
import random
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

import dskclust as dc
from ci.benchmarks.tables import write_table
from tests.text.additions import ADDITIONS, LETTERS, TEMPLATES

PAGE = "developers/terms.md"
N_DOCUMENTS = 3_000
OPTIONS = ("stem", "symbols", "drop_boilerplate")
ADDED_TO = ("text/agnews", "text/banking77")
CORPORA = (
    *("text/20newsgroups", "text/agnews", "text/banking77", "text/stackoverflow"),
    *("text/reuters_r8", "text/thucnews_zh", "wide/hwu64", "wide/congress_bills"),
    *("wide/cuad_clauses", "wide/medquad", "wide/exams_tr", "wide/masakhanews_so"),
)
SET_ASIDE = (
    *("tweet89", "huffpost", "pricerunner", "loghub"),
    *("iflytek_zh", "chatbot_intents_ru", "click_ko"),
)


def load(folder, name):
    table = pd.read_parquet(Path(folder) / f"{name}.parquet")
    table = table.sample(min(len(table), N_DOCUMENTS), random_state=0)
    return table["text"].tolist(), table["label"].tolist()


def score(texts, labels, seeds, options=OPTIONS):
    """The mean NMI over all documents."""
    settings = dict.fromkeys(options, True)
    vectorizer = dc.TfidfVectorizer(min_df=2, use_idf=False, norm=None, lazy=False, **settings)
    counts = vectorizer.fit_transform(texts)
    fits = [dc.DSNN(n_clusters=len(set(labels)), random_state=seed) for seed in range(seeds)]
    return np.mean([normalized_mutual_info_score(labels, fit.fit(counts).labels_) for fit in fits])


def boilerplate(folder, seeds):
    def both(texts, labels):
        return [score(texts, labels, seeds, options) for options in (OPTIONS[:2], OPTIONS)]

    columns = {}
    for name in ADDED_TO:
        texts, labels = load(folder, name)
        rows = {"Nothing": both(texts, labels)}
        for title, add in ADDITIONS.items():
            rng = random.Random(0)
            rows[title] = both([add(text, rng, texts) for text in texts], labels)
        table = pd.DataFrame(rows, [f"{Path(name).name}: kept", "dropped"]).T
        table["of clean"] = (table["dropped"] / table.iloc[0, 0]).map("{:.0%}".format)
        columns[name] = table
    write_table(PAGE, "boilerplate", pd.concat(columns.values(), axis=1).rename_axis("Added"))

    rng, rows = random.Random(0), {}
    kinds = [rng.randrange(len(LETTERS)) for _ in texts]
    for title, make in TEMPLATES.items():
        rows[title] = both([make(kind, rng, texts) for kind in kinds], kinds)
    table = pd.DataFrame(rows, ["Option off", "Option on"]).T
    write_table(PAGE, "templates", table.rename_axis("Five kinds of"))


def options(folder, seeds):
    choices = {"None": (), **{f"`{name}`": (name,) for name in OPTIONS}, "All": OPTIONS}
    rows = {}
    for name in CORPORA:
        corpus = load(folder, name)
        rows[Path(name).name] = [score(*corpus, seeds, chosen) for chosen in choices.values()]
    table = pd.DataFrame(rows, list(choices)).T
    table.loc["Mean"] = table.mean()
    write_table(PAGE, "options", table.rename_axis("Corpus"))


def confirm(folder, seeds):
    choices = {"None": (), "Stems and symbols": OPTIONS[:2], "All": OPTIONS}
    rows = {
        name: [score(*load(folder, f"wide/{name}"), seeds, chosen) for chosen in choices.values()]
        for name in SET_ASIDE
    }
    table = pd.DataFrame(rows, list(choices)).T
    table.loc["Mean"] = table.mean()
    print(table.round(3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder")
    parser.add_argument("measure", choices=["boilerplate", "options", "confirm"])
    parser.add_argument("--seeds", type=int, default=2)
    arguments = parser.parse_args()
    globals()[arguments.measure](arguments.folder, arguments.seeds)
