import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp
from scipy.stats import chi2_contingency

from dskclust._describe import Summary, merge_summaries
from dskclust._describe.tables import rising
from dskclust._describe.trends import GroupCounts, Timeline
from tests.describe.corpus import described, summary_of_matrix

START = np.datetime64("2021-03-10T09:00:00")
HOUR, DAY = 3600, 86400


def summary_with(leaves, n_leaves=None, edges=(), **columns):
    X = sp.csr_array(np.eye(8)[leaves])
    table = pa.table({"text": [""] * len(leaves)} | columns)
    return summary_of_matrix(X, leaves, n_leaves, table=table, edges=edges)


def random_times(n, seconds, seed=0):
    return START + np.random.default_rng(seed).integers(seconds, size=n)


@pytest.mark.parametrize(
    ("seconds", "unit", "code"),
    [
        (HOUR, "minute", "min"),
        (2 * DAY, "hour", "h"),
        (40 * DAY, "day", "D"),
        (400 * DAY, "week", "W"),
        (1500 * DAY, "month", "M"),
        (4000 * DAY, "quarter", "Q"),
        (15000 * DAY, "year", "Y"),
    ],
)
def test_trends_equal_a_group_by_in_the_unit_that_suits(seconds, unit, code):
    times, leaves = random_times(3000, seconds), np.random.default_rng(1).integers(-1, 4, 3000)
    times[::50] = np.datetime64("NaT")
    description = described(summary_with(leaves, edges=[10, 2000], time=times), 2)
    assert description.timeline.unit == unit
    periods = pd.Series(times).dt.to_period(code).dt.start_time
    expected = pd.crosstab(description.levels.labels(leaves), periods)
    for column, values in {"size": expected, "share": expected / expected.sum()}.items():
        found = description.trends.pivot(index="cluster", columns="period", values=column)
        assert found.columns.tolist() == expected.columns.tolist()
        np.testing.assert_allclose(found, values, atol=1e-6)


def test_stray_dates_are_counted_but_do_not_choose_the_unit():
    times = np.append(random_times(500, 30 * DAY), np.array(["1970-01-01", "9999-12-31"], "M8[s]"))
    shown = Timeline.of(times, np.zeros(502, int), 1).shown()
    assert (shown.unit, len(shown.starts), shown.counts.sum()) == ("day", 33, 502)


@pytest.mark.parametrize(
    "strays",
    [["1970-01-01"], ["1970-01-01T01:00"] * 40, ["1900-01-01", "1970-01-01", "9999-12-31"] * 5],
)
@pytest.mark.parametrize(("code", "unit"), [("D", "day"), ("M", "month")])
def test_strays_of_any_share_do_not_choose_the_unit(strays, code, unit):
    real = np.datetime64("2024-01", code) + np.arange(30)
    times = np.append(real.astype("M8[s]"), np.array(strays, "M8[s]"))
    shown = Timeline.of(times, np.zeros(len(times), int), 1).shown()
    assert (shown.unit, len(shown.starts)) == (unit, 30 + len(set(strays)))


def test_periods_are_no_finer_than_the_dates_and_gaps_are_shown():
    times = np.array(["2020-01-01", "2020-02-01", "2020-04-01"], "M8[s]")
    shown = Timeline.of(times, np.zeros(3, int), 1).shown()
    assert (shown.unit, shown.counts.sum(axis=0).tolist()) == ("month", [1, 1, 0, 1])


def test_an_update_adds_up_like_one_fit_and_survives_saving():
    times = np.append(random_times(300, DAY), random_times(900, 3000 * DAY))
    leaves = np.append(np.arange(300) % 3 - 1, np.arange(900) % 5 - 1)
    groups = np.array(["a", "b", None, "c"])[np.arange(1200) // 200 % 4]
    old, new, both = (
        summary_with(leaves[rows], time=times[rows], group=pa.array(groups[rows], pa.string()))
        for rows in (slice(300), slice(300, None), slice(None))
    )
    merged = described(Summary.from_record(merge_summaries(old, new).to_record()))
    is_known = merged.trends["is_known"]
    pd.testing.assert_frame_equal(merged.trends[is_known], described(both).trends[is_known])
    assert merged.trends["size"].equals(described(both).trends["size"])
    assert merged.trends[~is_known]["period"].astype(str).tolist() == ["2021-01-01"] * 2
    expected = pd.crosstab(leaves, pd.Series(groups).fillna("(none)")).stack()
    found = merged.groups_at("subtopic").set_index(["subtopic", "group"])
    assert found["size"].to_dict() == expected[expected > 0].to_dict()
    np.testing.assert_allclose(found["share"].groupby("group").sum(), 1, atol=1e-5)


def test_an_update_without_dates_keeps_the_earlier_ones():
    old = summary_with([0, 1], time=random_times(2, DAY))
    assert described(merge_summaries(old, summary_with([0, 1, 2]))).trends["size"].sum() == 2


def test_without_columns_or_dates_the_tables_are_empty():
    for summary in (summary_with([0, 1]), summary_with([0, 1], time=np.full(2, "NaT", "M8[s]"))):
        description = described(summary)
        assert len(description.trends) == len(description.groups) == len(description.rising) == 0
        assert "trends.csv" not in description.files()


def test_small_groups_become_one():
    groups = GroupCounts.of(list("aaabbcd"), np.zeros(7, int), 1).largest(2)
    assert groups.names == ["(other)", "a", "b"]
    assert groups.counts.toarray()[0].tolist() == [2, 3, 2]


def test_a_new_topic_and_a_burst_are_found_as_volume_grows():
    rng = np.random.default_rng(0)
    months = np.repeat(np.arange(24), 50 + 20 * np.arange(24))
    leaves = rng.integers(4, size=len(months))
    leaves[(months >= 20) & (rng.random(len(months)) < 0.1)] = 4
    leaves[(months == 12) & (rng.random(len(months)) < 0.5)] = 1
    times = (np.datetime64("2020-01") + months).astype("M8[s]")
    found = described(summary_with(leaves, time=times)).rising
    assert found[["level", "id", "is_new"]].to_numpy().tolist() == [
        ["cluster", 4, True],
        ["cluster", 1, False],
    ]
    assert found["period"].astype(str).tolist() == ["2021-09-01", "2021-01-01"]
    assert found["until"].astype(str).tolist() == ["2021-12-01", "2021-01-01"]
    assert found["size"].tolist() == [sum(leaves == 4), sum((leaves == 1) & (months == 12))]


@pytest.mark.parametrize("seed", range(5))
def test_chance_raises_no_alarm(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(np.outer(rng.lognormal(0, 1.5, 2000), np.linspace(0.1, 3, 50)))
    assert not len(rising.find_rises(counts, counts.sum(axis=0)).rows)


def test_the_likelihood_ratio_is_half_of_the_g_statistic():
    g = chi2_contingency([[3, 997], [20, 180]], correction=False, lambda_=0).statistic
    assert rising._log_ratios(np.array([3.0]), 1000, np.array([20.0]), 200) == pytest.approx(g / 2)
