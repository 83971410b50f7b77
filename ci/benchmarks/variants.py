"""What `ablation.py` changes: for each title, a name within `_methods.topics` and its stand-in."""

import numpy as np

from dskclust._methods.topics.settling import settled
from dskclust._methods.topics.space.kinds import TermSpace, View

NEVER = 10**9


def settled_once(subtopics, labels, n_passes=1, count=None, **options):
    return settled(subtopics, labels, 1, count, **options)


def equal_weights(spread):
    return np.ones(len(spread.uses), np.float32)


def first_run(graph, runs, *_):
    return runs[0]


BOTH_WAYS = {
    "Edges are not divided by their ends' degrees": (
        "subtopics.graph.row_totals",
        lambda graph: np.ones(graph.shape[0]),
    ),
    "Every point is a core point": ("subtopics.graph._CORE_SHARE", 1),
    "Clusters from one run": ("clusters.consensus", first_run),
    "A run's clusters are not refined on the graph": (
        "groups.polished",
        lambda graph, labels, *_: labels,
    ),
    "One pass of reassigning among clusters": ("clusters.settled", settled_once),
    "No test for chance": (
        "chance.join_independent",
        lambda picks, *_: np.arange(len(picks), dtype=np.int32),
    ),
    "All terms have the same weight": ("space.term_weights.Spread.weights", equal_weights),
    "Terms of low weight are all kept": ("space.term_weights._BLAND_SHARE", 0),
    "The lowest-weighted terms go, however high their weight": (
        "space.term_weights._BLAND_WEIGHT",
        NEVER,
    ),
    "Parts cut off a subtopic may be small": ("leaves._CUT_OFF", 1),
    "Points may always change cluster at the end": ("leaves._BROAD_CLUSTERS", 0),
    "No extra smoothing of small subtopics": (
        "space.kinds.TermSpace.for_subtopics",
        lambda space, _: space,
    ),
    "No limit to that smoothing": ("space.kinds._MOST_PRIOR_MASS", NEVER),
    "No more smoothing among many groups": ("space.weighting.TERMS", TermSpace(many_groups=None)),
    "A branch's score does not count": ("space.descent._MOST_WEIGHT", 1e-9),
    "Reassigning searches four branches": ("reassign._BEAM", 4),
}
ONE_GRAPH = BOTH_WAYS | {
    "Neighbours only by ordinary weights": (
        "space.kinds.TermSpace.thorough_views",
        (View(0.0, 48),),
    ),
    "Neighbours only with less weight on rare terms": (
        "space.kinds.TermSpace.thorough_views",
        (View(0.01, 48),),
    ),
    "Subtopics from all neighbours": ("subtopics.one_region.nearer_half", lambda table: table),
    "Coarser subtopics": ("subtopics.one_region._RESOLUTION", 3.0),
    "Fewer searches for subtopics": ("subtopics.one_region._N_RUNS", 2),
    "Much repeated texts get edges": ("subtopics.graph._STOCK_SHARE", 1),
    "Common terms count in full": (
        "space.kinds.TermSpace.column_weights",
        lambda _, survey: np.ones(len(survey.frequency), np.float32),
    ),
    "No least resolution": ("space.levels.Likeness.coarsest", 0.01),
    "No bound from few documents": ("space.levels.Likeness.few_points", 1),
    "No least number of clusters": ("count._FEWEST_CLUSTERS", 1),
    "One trial resolution": ("space.levels.Likeness.trials", (1.8,)),
    "The resolution's rule compares all terms": ("space.levels.Likeness.n_compared", NEVER),
    "Neighbours' scores never count in reassigning": ("reassign._MOST_SMOOTHED", 0),
    "Neighbours' scores always count": ("reassign._MOST_SMOOTHED", NEVER),
    "Neighbours count twice as much": ("reassign._NEIGHBORS_WEIGHT", 1.0),
    "Weighted terms are smoothed like plain ones": ("space.kinds._FOCUSED_SMOOTHING", 0.45),
    "Rare terms' weights are not smoothed": ("space.term_weights._PRIOR_PAIRS", 1),
    "No floor under a term's weight": ("space.term_weights._FLOOR", 0),
    "No least size of a subtopic": ("leaves._SMALLEST_SUBTOPIC", 1),
    "No more themes for more clusters": ("themes._THEMES_PER_ROOT", 0),
    "No least number of themes": ("themes._FEWEST_THEMES", 1),
    "Finer themes": ("themes._RESOLUTION", 0.7),
    "Themes from one run": ("themes.consensus", first_run),
    "Fewer documents are noise": ("calibration._NOISE_QUANTILE", 0),
}
REGIONS = BOTH_WAYS | {
    "Smaller regions": ("subtopics.routing._REGION_ROWS", 2_500),
    "Regions from one partition's sample": ("subtopics.routing._SAMPLED_PARTITIONS", 1),
    "Graphs link half of the points": ("subtopics.local._LINKED_POINTS", 1),
    "Finer subtopics in a region": ("subtopics.local._RESOLUTION", 4.0),
    "Short texts' rare terms count in full": ("space.kinds._SHORT_TEXT", 0),
    "No merging of twins": ("space.kinds.TermSpace.twin_likeness", 0.99),
    "Twins are compared by more terms": ("space.kinds._SIGNATURE_TERMS", 300),
    "Regions send all their terms": ("subtopics.merging._SENT_TERMS", 10**6),
    "Documents link more subtopics": ("subtopics.many_regions._LINKED_SUBTOPICS", 8),
    "Distant runners-up count more": ("reassign._LINK_POWER", 1),
    "Reassigning among clusters uses a small sample": ("groups._SAMPLED_POINTS", 4_000),
}
GIVEN_COUNT = {
    "Every attempt starts from twice the count": ("given_count._SURPLUSES", (2.0,) * 4),
    "Two attempts in place of four": ("given_count._SURPLUSES", (1.4, 2.0)),
    "No attempts that start from the best ones": ("given_count._CROSSED", ()),
    "One pass of reassigning among clusters": ("given_count.settled", settled_once),
}
CHANCE = {
    "No test for chance": BOTH_WAYS["No test for chance"],
    "A lower odds ratio keeps clusters apart": ("chance._LEAST_ODDS", 1.25),
    "No least share of agreeing points": ("chance._LEAST_AGREEMENT", 0),
    "Topics with few edges between them may join": ("chance._LEAST_AFFINITY", 1e-9),
    "Rare terms take part": ("chance._RARE_POINTS", (0, 0)),
    "No search for small topics beside a huge one": ("clusters._LARGE_TOPIC", NEVER),
    "Vectors are centred in full": ("space.vectors._LEFT_OF_MEAN", 0),
}
