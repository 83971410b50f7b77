"""The test for chance: whether two communities are two topics, or arbitrary parts of one.

Even random points fall into communities. So the columns are dealt into two halves, and each half
of a document picks a community by itself. Between two real topics, the halves tend to pick the
same one. Between parts of a topic that has none, what one half picks tells nothing of the other.
"""

import numpy as np
import scipy.sparse as sp

from dskclust._methods.topics.groups import Subtopics
from dskclust._methods.topics.points import Mask, Points
from dskclust._methods.topics.settings import Step
from dskclust._methods.topics.space import Descent
from dskclust._numeric.communities import renumber
from dskclust._numeric.matrix import NOISE, Floats, Ints
from dskclust._numeric.rows import column_totals, per_entry, row_totals

_LEAST_ODDS = 2.5
"""Two topics are real if the halves agree with this odds ratio. Chance gives about 1."""
_LEAST_AGREEMENT = 0.05
"""Nor is a topic real if the halves agree on less than this share of its points."""
_LEAST_AFFINITY = 0.4
"""Parts of one topic have about as many edges between them as random nodes would, which is 1."""
_CLEAR_COHESION = 0.6
"""A group with this `_cohesion` is a topic, even one too small for its terms to take part."""
_MAIN_TERM, _OWN_TERM = 0.2, 0.8
"""So is one with a term that is this share of its weight, and of whose weight it has this."""
_RARE_SHARE, _RARE_POINTS = 0.005, (10, 30)
"""A term takes no part if it is in a smaller share of the sample, within these bounds. It has drawn
its few points into one community, and would seem to prove that community real."""
_MOST_LEFT_OUT = 0.25
"""Of all uses of terms, as short texts would otherwise lose all of theirs."""
_POINTS_PER_GROUP, _FEWEST_POINTS = 100, 4_000


def joined_by_chance(subtopics: Subtopics, labels: Ints, fewest: int = 1) -> Ints:
    """A topic for each of the points' communities, which is shared by those that chance parted.

    Each community must have points in the sample. The joining stops early if only `fewest`
    topics are left.
    """
    collection, own = subtopics.collection, labels[subtopics.sample]
    placed, own = subtopics.sampled.only(own != NOISE), own[own != NOISE]
    sums, frequency = placed.sums(own), collection.statistics.frequency
    rare = np.quantile(frequency, _MOST_LEFT_OUT, weights=frequency, method="inverted_cdf")
    in_sample = np.clip(_RARE_SHARE * len(own), *_RARE_POINTS)
    is_common = frequency >= min(in_sample * len(collection) / len(own), rare)
    is_first = collection.settings.rng(Step.CHANCE).permutation(len(frequency)) % 2 == 0
    drawn = placed.sample(_FEWEST_POINTS, own, _POINTS_PER_GROUP)
    _, picks = placed.only(drawn).map_reduce(
        "test for chance",
        count_picks,
        np.add,
        own[drawn],
        groups=Descent.flat(collection.space, sums),
        halves=(is_common & is_first, is_common & ~is_first),
    )
    edges = subtopics.graph_between(labels).toarray()
    return join_independent(
        picks, edges, _own_a_term(collection.space.terms_of(sums.vectors)), fewest
    )


def count_picks(
    points: Points, labels: Ints, groups: Descent, halves: tuple[Mask, Mask]
) -> tuple[None, Ints]:
    """Groups by groups: the points whose first half picks the one, and whose second the other."""
    own, n_groups = points.held_out(labels), len(groups.sums)
    first, second = (
        groups.score(_in_columns(points.vectors, columns), own).labels for columns in halves
    )
    both = (first != NOISE) & (second != NOISE)
    pairs = first[both] * np.int64(n_groups) + second[both]
    return None, np.bincount(pairs, minlength=n_groups**2).reshape(n_groups, n_groups)


def join_independent(picks: Ints, edges: Floats, own_a_term: Mask, fewest: int = 1) -> Ints:
    """Join pairs that the `picks` do not show to be real, the loosest group first.

    A rare topic shows in the picks only once the many arbitrary groups around it are joined.
    """
    tables = np.array([picks, edges], np.float64)
    groups: Ints = np.arange(len(picks), dtype=np.int32)
    for _ in range(len(picks) - fewest):
        affinities = _affinities_in_doubt(*tables)
        is_clear = (np.bincount(groups, own_a_term) > 0) | (_cohesion(tables[1]) >= _CLEAR_COHESION)
        affinities[np.outer(is_clear, is_clear)] = 0
        in_doubt = np.flatnonzero(affinities.max(axis=1) >= _LEAST_AFFINITY)
        if not len(in_doubt):
            break
        loosest = in_doubt[_cohesion(tables[1])[in_doubt].argmin()]
        kept, gone = sorted((loosest, affinities[loosest].argmax()))
        tables[:, kept] += tables[:, gone]
        tables[:, :, kept] += tables[:, :, gone]
        tables = np.delete(np.delete(tables, gone, axis=1), gone, axis=2)
        groups = renumber(np.where(groups == gone, kept, groups))
    return groups


def _affinities_in_doubt(picks: Floats, edges: Floats) -> Floats:
    """Each pair's edges, divided by those of random nodes. It is 0 for a pair of real topics."""
    degrees, agreed = edges.sum(axis=1).clip(min=1e-9), np.diag(picks)
    affinities = edges * degrees.sum() / np.outer(degrees, degrees)
    # One disagreement is added each way, so that a few lucky picks prove nothing.
    are_apart = np.outer(agreed, agreed) >= _LEAST_ODDS * (picks + 1) * (picks.T + 1)
    is_real = agreed >= _LEAST_AGREEMENT * np.sqrt(picks.sum(axis=0) * picks.sum(axis=1))
    affinities[are_apart & np.outer(is_real, is_real)] = 0
    np.fill_diagonal(affinities, 0)
    return affinities


def _own_a_term(sums: sp.csr_array) -> Mask:
    """Flag the groups that one word decides, such as an error code. Only one half can know it."""
    is_main = sums.data >= _MAIN_TERM * np.repeat(row_totals(sums), np.diff(sums.indptr))
    is_own = sums.data >= _OWN_TERM * per_entry(sums, column_totals(sums, sums.data))
    return row_totals(sums, is_main & is_own) > 0


def _cohesion(edges: Floats) -> Floats:
    """The share of each group's edges that stay within it, beyond the share of random edges."""
    degrees = edges.sum(axis=1).clip(min=1e-9)
    return np.diag(edges) / degrees - degrees / degrees.sum()


def _in_columns(rows: sp.csr_array, columns: Mask) -> sp.csr_array:
    rows = rows.copy()
    rows.data *= columns[rows.indices]
    rows.eliminate_zeros()
    return rows
