"""Change the default method's constants and special cases one at a time, on the tuning corpora."""

import argparse
import time
from unittest.mock import patch

import corpora
import dask
import numpy as np
import pandas as pd
from scoring import FOUND, best_f1, shared_neighbors, topic_counts
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import normalized_mutual_info_score as nmi
from tables import write_table

import dskclust as dc
from dskclust._methods.topics.graph import build_snn_graph
from dskclust._methods.topics.space.kinds import TermSpace, View

PACKAGE = "dskclust._methods.topics"
N_DOCUMENTS = 12_000
# What to replace, within the package, and by what.
WHOLE = {
    "One view, not two": ("space.kinds.TermSpace.thorough_views", (View(0.0, 48),)),
    "Only the damped view": ("space.kinds.TermSpace.thorough_views", (View(0.01, 48),)),
    "2 runs in a consensus, not 8": ("whole.draft.N_REPEATS", 2),
    "No polishing on the full graph": ("whole.runs.polished", lambda graph, labels, *_: labels),
    "No settling by profiles": ("whole.found.settled", lambda block, plan, labels, _: labels),
    "Neighbours have no say in settling": ("settling._MOST_SMOOTHED", 0),
    "No merging of twins": ("whole.runs._SAME_TOPIC", 1.0),
    "No test for chance": ("whole.runs._CHANCE_MODULARITY", -1),
    "No more themes for more clusters": ("choosing._THEMES_PER_ROOT", 0),
    "No backing off where runs disagree": ("whole.found._USUAL_RECURRENCE", 0),
    "No bound from few documents": ("choosing._FEW_POINTS", 1),
    "No least resolution": ("choosing._COARSEST", 0.01),
    "One probing resolution": ("choosing.PROBES", (1.8,)),
    "All terms are equally telling": (
        "space.kinds.TermSpace.focused",
        lambda space, points, _: (space, points),
    ),
    "Bland texts' edges count in full": ("graph.row_totals", lambda graph: np.ones(graph.shape[0])),
    "Subtopics from all 30 neighbours": (
        "whole.draft.build_close_graph",
        lambda *arguments: build_snn_graph(*arguments).graph,
    ),
    "Communities that recur poorly stay": ("whole.found._LEAST_RECURRENCE", -1),
    "No more smoothing among many groups": ("space.weighting.TERMS", TermSpace(many_groups=None)),
    "Common terms count in full": (
        "space.kinds.TermSpace.column_weights",
        lambda _, survey: np.ones(len(survey.frequency), np.float32),
    ),
}
REGIONAL = {
    "Graphs link all points, not half": ("plan._LINKED_POINTS", 10**9),
    "All terms are equally telling": ("regional.draft._reweighted", lambda _, plan: plan),
    "No terms are left out": ("space.telling._BLAND_SHARE", 0),
    "No usual subtopic's mass in a profile": (
        "space.kinds.TermSpace.for_subtopics",
        lambda space, _: space,
    ),
    "All sampled points are core points": (
        "regional.routing.sample_core_points",
        lambda part, _: part,
    ),
    "Resolution 3 in a region, not 2": ("regional.local._RESOLUTION", 3.0),
    "No merging of twins": ("space.kinds.TermSpace.twin_likeness", 0.99),
    "A branch's score does not count": ("space.descent._MOST_WEIGHT", 1e-9),
    "A beam of 2 in the passes, not 3": ("regional.refine._BEAM", 2),
    "No point sits out the last pass": ("regional.refine._SURE_SHARE", 0),
    "No finer clusters for more documents": ("choosing._MOST_SOUGHT", 1),
}
FORCED = {
    "Broad clusters are not settled": ("regional.broad._MOST_CLUSTERS", 0),
    "Short texts' rare terms count in full": ("space.kinds._SHORT_TEXT", 0),
    "One graph, as by default": ("partitions._WHOLE_ROWS", 10**9),
}
FORCED_SETS = "20newsgroups", "stackoverflow", "searchsnippets", "banking77", "hwu64", "thucnews_zh"


def whole_scores(sets):
    """A row for each corpus. The count is found, with two seeds."""
    rows = []
    for corpus, X in sets:
        truth, found = corpus.labels, [dc.DSNN(random_state=seed).fit(X) for seed in (0, 1)]
        rows.append(
            {
                "AMI": np.mean([ami(truth, model.labels_) for model in found]),
                "Themes, AMI": ami(truth, found[0].theme_labels_),
                "Subtopics, AMI": ami(truth, found[0].subtopic_labels_),
                "Seeds' ARI": ari(*(model.labels_ for model in found)),
            }
        )
    return pd.DataFrame(rows)


def regional_scores(sets):
    """All forums are fitted, and only those for tuning are scored."""
    ((corpus, X),), start = sets, time.process_time()
    model = dc.DSNN().fit(X)
    seconds, rows = time.process_time() - start, corpora.tuning_half(corpus.labels)
    names, sizes = np.unique(corpus.labels[rows], return_counts=True)
    f1 = best_f1(corpus.labels, model.subtopic_labels_)[names[sizes >= 100]]
    row = {
        "Clusters, NMI": nmi(corpus.labels[rows], model.labels_[rows]),
        "Subtopics, NMI": nmi(corpus.labels[rows], model.subtopic_labels_[rows]),
        "Recovered": sum(f1 >= FOUND),
        "CPU seconds": seconds,
    }
    return pd.DataFrame([row])


def changes(score, sets, variants):
    """The defaults' mean scores, and each variant's mean change with its standard error."""
    sets = [(corpus, topic_counts(corpus)) for corpus in sets]
    usual = score(sets)
    rows = {"The defaults": usual.mean().map("{:.3f}".format)}
    for title, (name, value) in variants.items():
        with patch(f"{PACKAGE}.{name}", value):
            change = score(sets) - usual
        errors = change.sem().map(lambda error: "" if np.isnan(error) else f" ± {error:.3f}")
        rows[title] = change.mean().map("{:+.3f}".format) + errors
        print(title, *rows[title], sep=" | ", flush=True)
    return pd.DataFrame(rows).T.rename_axis("Change")


def whole(folder):
    sets = [corpora.load(folder, name).sample(N_DOCUMENTS) for name in corpora.TUNING]
    with shared_neighbors():
        return changes(whole_scores, sets, WHOLE)


def regional(folder):
    return changes(regional_scores, [corpora.load(folder, "forums")], REGIONAL)


def forced(folder):
    """Smaller corpora with few classes, made to take the way of a large one."""
    with patch(f"{PACKAGE}.partitions._WHOLE_ROWS", 0):
        return changes(whole_scores, [corpora.load(folder, name) for name in FORCED_SETS], FORCED)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (whole, regional, forced)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    dask.config.set(scheduler="sync")
    for part in options.parts:
        write_table("benchmarks.md", f"ablation-{part}", parts[part](options.folder))
