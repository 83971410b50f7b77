"""Rises that are real, and those that only look so."""

import numpy as np
import pytest

from dskclust._describe import Summary, merge_summaries
from dskclust._describe.tables.rising import find_rises
from tests.describe.corpus import described
from tests.describe.test_trends import summary_with


def rises_in(counts):
    return find_rises(counts, counts.sum(axis=0))


def monthly(counts, first="2020-01"):
    """The summary of documents with these counts by leaf and month."""
    counts = np.array(counts)
    leaves, months = (np.repeat(each.ravel(), counts.ravel()) for each in np.indices(counts.shape))
    return summary_with(leaves, time=(np.datetime64(first) + months).astype("M8[s]"))


def resent(rng, rates, copies):
    """Counts in which one document in twenty comes `copies` times."""
    counts = rng.poisson(rates)
    return counts + (copies - 1) * rng.binomial(counts, 0.05)


@pytest.mark.parametrize("copies", [2, 5, 10, 20])
@pytest.mark.parametrize("seed", range(3))
def test_resent_documents_make_no_rise_and_hide_no_large_one(seed, copies):
    rng = np.random.default_rng(seed)
    rates = np.outer(rng.lognormal(1.5, 0.7, 80), np.ones(52))
    assert not len(rises_in(resent(rng, rates, copies)).rows)
    rates[0] = np.where(np.arange(52) < 40, 5, 60)
    assert rises_in(resent(rng, rates, copies)).rows.tolist() == [0]


@pytest.mark.parametrize("growth", [1, 3])
@pytest.mark.parametrize("n_stopped", [1, 20, 100])
def test_a_source_that_stops_makes_no_other_topic_rise(n_stopped, growth):
    rates = np.full((50 + n_stopped, 24), 20.0)
    rates[50:] = np.where(np.arange(24) < 16, 4000 / n_stopped, 0)
    rates[0, 20:] *= 5
    counts = np.random.default_rng(0).poisson(rates * np.linspace(1, growth, 24))
    assert rises_in(counts).rows.tolist() == [0]


def test_a_rise_shows_in_a_period_that_has_just_begun():
    days = np.repeat(np.arange(369), 10)
    leaves = np.where(days < 366, np.arange(len(days)) % 10 // 9, 1)
    summary = summary_with(leaves, time=(np.datetime64("2020-01-01") + days).astype("M8[s]"))
    shown = summary.timeline.shown("month")
    rises = find_rises(shown.counts.toarray(), shown.counts.sum(axis=0), shown.lengths)
    assert (rises.rows.tolist(), rises.firsts.tolist()) == ([1], [12])


@pytest.mark.parametrize(("after", "last"), [(130, 11), (60, 11), (14, 9)])
def test_a_rise_is_over_only_if_the_share_came_down(after, last):
    own = np.array([14] * 8 + [300] * 2 + [after] * 2)
    assert rises_in(np.array([own, 1000 - own])).lasts.tolist() == [last]


def test_only_a_topic_that_began_lately_is_new():
    counts = [[100] * 36, [0] * 12 + [20] * 24, [0] * 33 + [20] * 3, [1] * 33 + [30] * 3]
    found = described(monthly(counts)).rising.set_index("size")["is_new"]
    assert found.to_dict() == {480: False, 60: True, 90: False}


def test_a_topic_that_an_update_found_did_not_begin_then():
    old, new = monthly([[100] * 6]), monthly([[80] * 2, [20] * 2], "2020-07")
    merged = Summary.from_record(merge_summaries(old, new).to_record())
    late = described(merged).trends_at("subtopic").query("subtopic == 1")
    assert late["is_known"].tolist() == late["share"].notna().tolist() == [False] * 6 + [True] * 2
    assert not len(described(merged).rising)
    rising = described(merge_summaries(merged, monthly([[80], [120]], "2020-09"))).rising
    assert rising[["size", "expected", "is_new"]].to_numpy().tolist() == [[120, 40, False]]
