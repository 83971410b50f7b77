"""Change the default method's constants and steps one at a time, on small tuning corpora."""

import argparse
import pkgutil
from functools import partial
from unittest.mock import patch

import corpora
import dask
import made_up
import pandas as pd
import variants
from scoring import by_regions, shared_neighbors, topic_counts
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics import normalized_mutual_info_score as nmi
from tables import write_table

import dskclust as dc

PACKAGE = "dskclust._methods.topics"
SMALL = "20newsgroups", "agnews", "stackoverflow", "banking77", "m10", "congress_bills", "tr41"
LARGER = "searchsnippets", "banking77", "hwu64", "cuad_clauses"
N_SMALL, N_MADE_UP = 3_000, 6_000


def found_scores(sets, seed):
    """A row for each corpus."""
    rows = []
    for truth, X in sets:
        model = dc.DSNN(random_state=seed).fit(X)
        levels = model.theme_labels_, model.labels_, model.subtopic_labels_
        rows.append([ami(truth, labels) for labels in levels])
    return pd.DataFrame(rows, columns=["Themes", "Clusters", "Subtopics"])


def given_scores(sets, seed):
    scores = [
        nmi(truth, dc.DSNN(n_clusters=len(set(truth)), random_state=seed).fit_predict(X))
        for truth, X in sets
    ]
    return pd.DataFrame({"NMI": scores})


def made_up_scores(words, seed):
    scores = made_up.text_scores(words, N_MADE_UP, seed)
    return pd.Series({title: f"{value:{form}}" for (title, form), value in scores})


def varied(score, changes, seed):
    """Each row's title and scores: the defaults, another seed, and then each of the `changes`."""
    yield "The defaults", score(seed)
    yield "Another seed", score(seed + 1)
    for title, (name, value) in changes.items():
        usual = pkgutil.resolve_name(f"{PACKAGE}.{name}")
        if isinstance(usual, int | float):
            shown = "no limit" if value == variants.NEVER else f"{value:,}"
            title += f" (`{name.removeprefix('subtopics.')}`: {usual:,g} → {shown})"
        with patch(f"{PACKAGE}.{name}", value):
            scores = score(seed)
        yield title, scores


def differences(rows):
    """The first row's mean scores, and each other's mean change with its standard error."""
    title, usual = next(rows)
    table = {title: usual.mean().map("{:.3f}".format)}
    for title, scores in rows:
        change = scores - usual
        cells = change.mean().map("{:+.3f}".format) + change.sem().map(" ± {:.3f}".format)
        table[title] = cells.where(change.abs().max() > 1e-9, "same")
        print(title, *table[title], sep=" | ", flush=True)
    return table


def counted(folder, names, n_documents=None):
    drawn = [corpora.load(folder, name).sample(n_documents) for name in names]
    return [(corpus.labels, topic_counts(corpus)) for corpus in drawn]


def one_graph(folder, seed):
    score = partial(found_scores, counted(folder, SMALL, N_SMALL))
    return differences(varied(score, variants.ONE_GRAPH, seed))


def regions(folder, seed):
    score = partial(found_scores, counted(folder, LARGER))
    with by_regions():
        return differences(varied(score, variants.REGIONS, seed))


def given(folder, seed):
    score = partial(given_scores, counted(folder, SMALL, N_SMALL))
    return differences(varied(score, variants.GIVEN_COUNT, seed))


def chance(folder, seed):
    return dict(varied(partial(made_up_scores, made_up.word_counts(folder)), variants.CHANCE, seed))


if __name__ == "__main__":
    parts = {part.__name__.replace("_", "-"): part for part in (one_graph, regions, given, chance)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    dask.config.set(scheduler="sync")
    for part in options.parts:
        with shared_neighbors():
            table = pd.DataFrame(parts[part](options.folder, options.seed)).T
        write_table("developers/tuning.md", f"ablation-{part}", table.rename_axis("Change"))
