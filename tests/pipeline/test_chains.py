"""After any chain of changes, the history, an export and the report count alike."""

import logging

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import dskclust as dc
from dskclust.pipeline.labelling import lookup
from tests.topics import topic_corpus

STEPS = ["update", "update", "update", "merge", "cut", "rename", "correct", "refit"]


def month(number, has_ids):
    """Short texts, which an update may relabel. Some are in every month, and one is blank."""
    texts = topic_corpus(130, 5 + number, length=14, seed=number)[0]
    texts += [*topic_corpus(19, 8, length=6, seed=99)[0], ""]
    frame = pd.DataFrame({"text": texts, "day": f"2025-{number + 1:02}-15"})
    return frame.assign(id=[f"{number}-{row}" for row in range(150)]) if has_ids else frame


def changed(result, step, batches, rng):
    ids = result.clusters["cluster"].to_numpy()
    if step == "update":
        batches.append(month(sum(map(len, batches)) // 150, "id" in batches[0]))
        return result.update(batches[-1])
    if step == "refit":
        batches[:] = [pd.concat(batches, ignore_index=True)]
        return dc.cluster(batches[0], time_column="day", like=result)
    if step == "correct":
        name = result.clusters["name"][rng.choice(ids)]
        sheet = result.review(5, source=batches[-1]).assign(correction=name)
        return result.correct(sheet, source=batches[-1])
    if step == "merge" and len(ids) > 2:
        return result.merge(rng.choice(ids, 2, replace=False).tolist())
    if step == "cut":
        return result.cut(int(rng.integers(2, len(result.subtopics) + 1)))
    return result.rename({int(rng.choice(ids)): f"Name {rng.integers(10**9)}"})


def assert_counts_agree(result, folder, source, path):
    assert result.export(path, source, overwrite=True) == len(source)
    exported, history = pd.read_parquet(path), pd.read_parquet(folder / "history")
    assert history["id"].is_unique
    assert history[result.history.columns].equals(result.history)
    clusters = pd.read_csv(folder / "clusters.csv").query("size > 0")
    for rows in (exported, history):
        assert len(rows) == result.description.n_documents
        sizes = rows.groupby(["cluster", "name"]).size()
        assert sizes.to_dict() == clusters.set_index(["cluster", "name"])["size"].to_dict()
    trends = result.trends.query("size > 0 and cluster >= 0")
    rows = exported.query("cluster >= 0")
    periods = np.sort(result.trends["period"].unique())
    starts = pd.to_datetime(periods).searchsorted(pd.to_datetime(rows["day"]), "right") - 1
    sizes = rows.groupby([periods[starts], "cluster"]).size()
    assert sizes.to_dict() == trends.set_index(["period", "cluster"])["size"].to_dict()


@pytest.mark.parametrize("seed", range(4))
def test_random_chains_keep_one_history(seed, tmp_path):
    rng, batches = np.random.default_rng(seed), [month(0, has_ids=seed % 2)]
    folder = tmp_path / "out"
    result = dc.cluster(batches[0], time_column="day", output=folder)
    for number, step in enumerate(["update", *rng.permutation(STEPS)]):
        result = changed(result, step, batches, rng)
        folder = folder if rng.random() < 0.5 else tmp_path / f"out-{number}"
        result.save(folder, overwrite=True)
        result = dc.load(folder) if rng.random() < 0.5 else result
        source = pd.concat([batches[i] for i in rng.permutation(len(batches))], ignore_index=True)
        assert_counts_agree(result, folder, source, tmp_path / "all.parquet")
        assert len(result.labels) == len(batches[-1])


@pytest.fixture(scope="module")
def months():
    return [month(number, has_ids=True) for number in range(3)]


@pytest.fixture(scope="module")
def updated(months):
    return dc.cluster(months[0]).update(pd.concat(months[:2], ignore_index=True))


def test_any_rows_get_the_counted_label_and_new_ones_the_models(
    updated, months, tmp_path, monkeypatch, caplog
):
    caplog.set_level(logging.INFO, "dskclust")
    monkeypatch.setattr(lookup, "_ROWS_AT_ONCE", 70)
    source = pd.concat(months).sample(frac=1, random_state=0, ignore_index=True)
    counted = updated.history.set_index("id")["subtopic"]
    predicted = updated.assign(source).to_pandas().set_index("id")["subtopic"]
    assert (predicted[counted.index] != counted).any()
    expected = pd.concat([counted, predicted[months[2]["id"]]])
    updated.export(tmp_path / "a.parquet", source)
    assert "150 of 450 documents are not in the model's history" in caplog.text
    for found in (
        pd.read_parquet(tmp_path / "a.parquet"),
        updated.documents(0, source=source),
        updated.search(" ".join(source["text"][:20]), 450, source=source),
    ):
        assert len(found) > 20
        assert_array_equal(found["subtopic"], expected[found["id"]])


def test_batches_that_overlap_can_be_exported_once(updated, months, tmp_path, caplog):
    source = pd.concat([months[0], months[0][100:], months[1]], ignore_index=True)
    assert updated.export(tmp_path / "a.csv", source) == 350
    assert "50 rows repeat" in caplog.text
    assert updated.export(tmp_path / "b.csv", source, drop_repeats=True) == 300
    assert len(updated.documents(0, source=source)) == updated.clusters["size"][0]


def test_a_workbook_has_a_sheet_of_the_clusters(updated, tmp_path):
    for name, chosen in (("all.xlsx", None), ("one.xlsx", 1)):
        updated.rename({1: "=Mine"}).export(tmp_path / name, cluster=chosen)
    sheet = pd.read_excel(tmp_path / "all.xlsx", "Clusters", engine="openpyxl")
    assert sheet["size"].tolist() == updated.clusters["size"].tolist()
    _, row = openpyxl.load_workbook(tmp_path / "one.xlsx")["Clusters"].iter_rows()
    assert [cell.data_type for cell in row if cell.value == "=Mine"] == ["s"]
