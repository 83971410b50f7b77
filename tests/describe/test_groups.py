"""Figures to publish: intervals, marks, tags, several columns, periods and titles."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import dskclust as dc
from tests.describe.corpus import described
from tests.describe.test_trends import summary_with


@pytest.fixture(scope="module")
def tickets():
    rows = np.arange(120)
    frame = pd.DataFrame({"id": rows, "date": pd.date_range("2024-01-01", periods=120)})
    frame["text"] = np.where(rows % 2, "printer toner jam", "password reset link")
    frame["team"] = np.where(rows < 3, "Zelda", np.where(rows % 2, "north", "south"))
    frame["tags"] = [[["bug", "ui"], ["ui", "bug", "ui"], [], ["ui"], None][i % 5] for i in rows]
    return frame


def fit(frame, **options):
    columns = {"time_column": "date", "group_column": ["team", "tags"]}
    return dc.cluster(frame, n_clusters=2, **columns | options)


def test_intervals_are_wilsons():
    groups = described(summary_with([0, 0, 0, 1, 1], group=list("aabaa"))).groups
    for row in groups.itertuples():
        interval = binomtest(row.size, {"a": 4, "b": 1}[row.group]).proportion_ci(method="wilson")
        assert (row.low, row.high) == pytest.approx(interval, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_only_a_real_excess_stands_out(seed):
    rng = np.random.default_rng(seed)
    leaves, groups = rng.integers(8, size=3000), rng.integers(40, size=3000)
    assert not described(summary_with(leaves, group=groups.astype(str))).groups["stands_out"].any()
    leaves[(groups == 7) & (rng.random(3000) < 0.4)] = 2
    table = described(summary_with(leaves, group=groups.astype(str))).groups_at("subtopic")
    assert table.query("stands_out")[["subtopic", "group"]].to_numpy().tolist() == [[2, "7"]]


def test_each_tag_and_each_column_is_counted_over_time(tickets):
    result = fit(tickets, period="month")
    rows = tickets.assign(cluster=np.asarray(result.labels), month=tickets["date"].dt.month)
    for column in ("team", "tags"):
        pairs = rows.explode(column).fillna("(none)").drop_duplicates(["id", column])
        found = result.groups.query("column == @column").set_index(["cluster", "group"])
        assert found["size"].to_dict() == pairs.groupby(["cluster", column]).size().to_dict()
        found = result.group_trends.query("column == @column")
        found = found.set_index(["cluster", "group", found["period"].dt.month])["size"]
        pairs = pairs[pairs[column] != "(none)"]
        assert found.to_dict() == pairs.groupby(["cluster", column, "month"]).size().to_dict()
    assert set(result.groups.query("stands_out")["group"]) == {"north", "south"}


def test_tags_in_json_are_groups(tickets, tmp_path):
    tickets[["text", "tags"]].to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    groups = dc.cluster(tmp_path / "a.jsonl", n_clusters=2, group_column="tags").groups
    assert groups.groupby("group")["size"].sum().to_dict() == {"(none)": 48, "bug": 48, "ui": 72}


def test_period_and_title_outlast_saving_and_updates(tickets, tmp_path, caplog):
    fit(tickets[:80], period="month", title="Q1 <b>", output=tmp_path / "a")
    updated = dc.load(tmp_path / "a").update(tickets[80:].drop(columns="tags"))
    assert "no column 'tags'" in caplog.text
    updated.save(tmp_path / "b")
    assert "<title>Q1 &lt;b&gt;" in (tmp_path / "b/report.html").read_text(encoding="utf-8")
    assert updated.trends["period"].nunique() == 4
    assert dc.cluster(tickets, like=updated).trends["period"].nunique() == 4
    assert updated.restyle(period="day").trends["period"].nunique() == 120
    assert updated.restyle(period="auto").description.timeline.unit == "week"
    updated.restyle(period="hour")
    assert "The trends are by day" in caplog.text


def test_a_period_needs_dates_and_a_known_unit(tickets):
    with pytest.raises(ValueError, match=r"period.*'fortnight'"):
        fit(tickets, period="fortnight")
    with pytest.raises(ValueError, match=r"period.* needs .*time_column"):
        fit(tickets, period="day", time_column=None)


def test_without_text_no_small_group_shows(tickets, tmp_path):
    result = fit(tickets, period="month", keep_text=False, output=tmp_path / "out")
    for file in (tmp_path / "out").glob("*.*"):
        assert b"Zelda" not in file.read_bytes()
    assert result.group_trends.groupby(["group", "period"])["size"].sum().min() >= 10
