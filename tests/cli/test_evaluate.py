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
        (lambda t: t.assign(id=t["id"] + 100), "no class for any row"),
        (lambda t: t[1:][["label"]], "has 6 rows and a.csv has 5"),
        (lambda t: pd.concat([t, t.assign(label="c")]), "gives the id '7' more than one class"),
        (lambda t: t.rename(columns={"label": "topic"}), "no column 'label'. Its columns are"),
    ],
)
def test_truth_that_does_not_fit(cli, truth, edit, message):
    edit(truth).to_csv("a.csv", index=False)
    assert message in cli("evaluate labels.parquet a.csv", 1).err


def test_only_the_coded_rows_are_scored(cli, truth):
    truth[2:].to_csv("a.csv")
    blanked = truth.assign(label=["", " ", *CLASSES[2:]])
    blanked.to_csv("b.csv")
    pd.concat([blanked, truth[2:3].assign(label=None)]).to_parquet("c.parquet")
    Path("d.txt").write_text("\n".join(blanked["label"]))
    for name in ("a.csv", "b.csv", "c.parquet", "d.txt"):
        assert scores(cli, name) == dc.metrics.evaluate(CLASSES[2:], CLUSTERS[2:])


def test_ids_that_the_labels_lack_get_a_warning(cli, truth):
    truth.assign(id=truth["id"] + 2).to_csv("a.csv")
    assert "lacks 2 of the ids in a.csv, such as '13'" in cli("evaluate labels.parquet a.csv").err


def test_classes_that_are_names_get_an_accuracy(cli, truth):
    names = ["Lost card", "Lost card", "Refund", "Refund", "Refund", None]
    pd.read_parquet("labels.parquet").assign(name=names).to_parquet("labels.parquet")
    truth.assign(label=["lost_card", "", "REFUND", "Fee", "LostCard", "refund"]).to_csv("a.csv")
    found = scores(cli, "a.csv")
    assert (found["accuracy"], found["n_documents"], found["coverage"]) == (2 / 5, 5, 4 / 5)
    assert {"true": "Refund", "given": None, "documents": 1} in found["confusions"]
    assert scores(cli, "a.csv --exclude-noise")["accuracy"] == 2 / 4
    printed = cli("evaluate labels.parquet a.csv")
    assert "Accuracy 40.0% (95% interval 11.8% to 76.9%)" in printed.out
    assert "2 3 33% 50% Refund" in " ".join(printed.out.split())
    assert "1  Lost card -> Refund" in printed.out
    assert "No cluster has the name of 'Fee'" in printed.err


def test_a_folder_gives_the_names_of_any_level(cli):
    cli("fit news.csv --n-clusters 5 -q")
    result = dc.load("out")
    names = result.table["subtopic"].map(result.subtopics.set_index("subtopic")["name"])
    result.table.assign(label=names.str.upper())[::7].to_csv("a.csv")
    assert json.loads(cli("evaluate out a.csv --level subtopic --json").out)["accuracy"] == 1
