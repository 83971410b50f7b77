import json
from pathlib import Path

import pandas as pd
import pytest

import dskclust as dc

CLUSTERS, CLASSES = [0, 0, 1, 1, 1, -1], ["NA", "NA", "b", "b", "NA", "b"]


@pytest.fixture
def truth(cli):
    ids = [7, 8, 9, 10, 11, 12]
    pd.DataFrame({"id": ids, "cluster": CLUSTERS}).to_parquet("labels.parquet")
    return pd.DataFrame({"id": ids, "label": CLASSES})


def scores(cli, line):
    return json.loads(cli(f"evaluate labels.parquet {line} --json").out)


def test_rows_are_matched_by_id_or_in_order(cli, truth):
    pd.concat([truth[::-1], truth[:2], pd.DataFrame({"id": [99], "label": "c"})]).to_csv("a.csv")
    truth[::-1].set_axis(["key", "topic"], axis=1).to_json("b.json", orient="records")
    truth[["label"]].to_parquet("c.parquet")
    Path("d.rclass").write_text("\n".join(CLASSES) + "\n\n")
    for line in ("a.csv", "b.json --id-column key --label-column topic", "c.parquet", "d.rclass"):
        assert scores(cli, line) == dc.metrics.evaluate(CLASSES, CLUSTERS)


def test_any_level_can_be_scored(cli, truth):
    truth.to_csv("a.csv")
    pd.read_parquet("labels.parquet").assign(subtopic=[0, 0, 1, 1, 0, 1]).to_parquet(
        "labels.parquet"
    )
    assert scores(cli, "a.csv --level subtopic")["ari"] == 1 > scores(cli, "a.csv")["ari"]


def test_noise_counts_unless_excluded(cli, truth):
    truth.to_csv("a.csv")
    assert scores(cli, "a.csv --exclude-noise")["purity"] == 4 / 5
    lines = cli("evaluate labels.parquet a.csv").out.splitlines()
    assert [line.split()[0] for line in lines] == list(dc.metrics.evaluate(CLASSES, CLUSTERS))
    assert lines[-1].split() == ["coverage", "0.8333"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda t: t[1:], "no class for 1 of the ids, such as 7"),
        (lambda t: t[1:][["label"]], "has 6 rows and a.csv has 5"),
        (lambda t: pd.concat([t, t.assign(label="c")]), "gives the id '7' more than one class"),
        (lambda t: t.rename(columns={"label": "topic"}), "no column 'label'. Its columns are"),
    ],
)
def test_truth_that_does_not_fit(cli, truth, edit, message):
    edit(truth).to_csv("a.csv", index=False)
    assert message in cli("evaluate labels.parquet a.csv", 1).err
