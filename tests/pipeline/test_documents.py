"""Exporting, reading and searching the documents."""

import csv
from collections import Counter
from datetime import date, datetime
from math import log

import dask
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dskclust as dc
from dskclust.io import as_documents
from dskclust.pipeline.correcting.latest import check_is_latest
from dskclust.pipeline.writing import export
from tests.topics import topic_corpus, topic_counts

ADDED = ["cluster", "topic_name", "confidence", "theme", "theme_name", "subtopic", "subtopic_name"]
AWKWARD = ["=1+1", "007", "NA", "1e5", "https://a.example/b", "<r>x</r>", 'a,"b"\nc', "é😀", "@x"]


@pytest.fixture(scope="module")
def frame(many):
    return pd.DataFrame(
        {
            "id": 10**17 + np.arange(900),
            "text": ["", *many[1:]],
            "name": AWKWARD * 100,
            "day": [date(2024, 1, 1 + i % 28) for i in range(900)],
            "price": np.arange(900) / 4,
        }
    )


@pytest.fixture(scope="module")
def folder(frame, tmp_path_factory):
    """Holds the documents as `in/`, and their fit as `out/`."""
    folder = tmp_path_factory.mktemp("documents")
    (folder / "in").mkdir()
    frame[:500].to_parquet(folder / "in/a.parquet", index=False)
    frame[500:].to_parquet(folder / "in/b.parquet", index=False)
    dc.cluster(folder / "in", method="rachet", n_clusters=10, n_leaves=24, output=folder / "out")
    return folder


@pytest.fixture(scope="module")
def loaded(folder):
    return dc.load(folder / "out").rename({0: "=Mine"}).merge([1, 2])


def test_parquet_holds_the_users_rows_and_their_topics(loaded, folder, frame, tmp_path):
    assert loaded.export(tmp_path / "a.parquet", folder / "in") == 900
    found = pd.read_parquet(tmp_path / "a.parquet")
    assert found.columns.tolist() == [*frame.columns, *ADDED]
    assert found[frame.columns].equals(frame)
    for column in ("cluster", "confidence", "theme", "subtopic"):
        assert found[column].equals(loaded.table[column])
    assert found["topic_name"].equals(loaded.table["name"])
    assert found["theme_name"][1:].tolist() == loaded.themes["name"][found["theme"][1:]].tolist()
    for level, number in (("cluster", 1), ("theme", 0), ("subtopic", 5), ("cluster", -1)):
        loaded.export(tmp_path / "b.parquet", frame, overwrite=True, **{level: number})
        expected = found["id"][found[level] == number]
        assert pd.read_parquet(tmp_path / "b.parquet")["id"].tolist() == expected.tolist()


def test_text_stays_text_in_a_sheet(loaded, frame, tmp_path):
    loaded.export(tmp_path / "a.xlsx", frame)
    header, *rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows()
    assert [cell.value for cell in header] == [*frame.columns, *ADDED]
    assert not [cell for row in rows for cell in row if cell.data_type == "f" or cell.hyperlink]
    assert [row[2].value.rstrip() for row in rows[:9]] == AWKWARD
    assert [cell.value for cell in rows[1][:5]] == [
        *(str(10**17 + 1), frame["text"][1], "007", datetime(2024, 1, 2), 0.25)
    ]
    assert [row[5].value for row in rows] == loaded.labels.tolist()
    assert "=Mine" in {row[6].value for row in rows}
    assert [path.name for path in tmp_path.iterdir()] == ["a.xlsx"]


def test_text_stays_text_in_csv(loaded, frame, tmp_path):
    loaded.export(tmp_path / "a.csv", frame)
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows[:9]] == ["'=1+1", *AWKWARD[1:-1], "'@x"]
    assert [int(row["cluster"]) for row in rows] == loaded.labels.tolist()
    assert [row["text"] for row in rows] == frame["text"].tolist()
    assert (rows[1]["id"], rows[1]["day"]) == (str(10**17 + 1), "2024-01-02")


def test_a_text_too_long_for_a_cell_is_cut_with_a_warning(tmp_path, caplog):
    dc.cluster(["red fox " * 5000, "red fox", "blue whale"]).export(tmp_path / "a.xlsx")
    text = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"].value
    assert (len(text), text[-1]) == (32_767, "…")
    assert "Write .csv or .parquet to have them whole" in caplog.text


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda f: f[:-1], "texts differ"),
        (lambda f: pd.concat([f, f[:1]]), "texts differ"),
        (lambda f: f[::-1], "texts differ, or their order"),
        (lambda f: f.assign(id=f["id"] + 1), "ids differ"),
        (lambda f: f.assign(text=[*f["text"][:-1], "other"]), "texts differ"),
    ],
)
def test_another_source_is_exported_but_not_reviewed(loaded, frame, tmp_path, change, why):
    assert loaded.export(tmp_path / "a.parquet", change(frame)) == len(change(frame))
    found = pd.read_parquet(tmp_path / "a.parquet")
    assert_array_equal(found["cluster"], loaded.predict(change(frame)))
    with pytest.raises(ValueError, match=f"not the input of the fit: .*{why}"):
        check_is_latest(loaded._snapshot, as_documents(change(frame)))


def test_the_same_documents_in_another_format_are_taken(loaded, frame, tmp_path):
    frame.to_csv(tmp_path / "in.csv", index=False)
    assert loaded.export(tmp_path / "a.parquet", tmp_path / "in.csv") == 900


def test_labels_that_were_sorted_are_not_joined_wrongly(folder, tmp_path):
    dc.load(folder / "out").save(tmp_path / "out")
    path = tmp_path / "out/labels.parquet"
    pq.write_table(pq.read_table(path).sort_by("cluster"), path)
    dc.load(tmp_path / "out").export(tmp_path / "a.parquet", folder / "in")
    found = pd.read_parquet(tmp_path / "a.parquet")
    assert found["subtopic"].equals(dc.load(folder / "out").table["subtopic"])


def test_other_refusals(loaded, frame, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "SHEET_ROWS", 899)
    with pytest.raises(ValueError, match="this export has 900"):
        loaded.export(tmp_path / "a.xlsx", frame)
    with pytest.raises(ValueError, match=r"must end in \.xlsx, \.csv or \.parquet"):
        loaded.export(tmp_path / "a.json", frame)
    with pytest.raises(ValueError, match="There is no cluster 2"):
        loaded.export(tmp_path / "a.csv", frame, cluster=2)
    with pytest.raises(ValueError, match="Give only one of"):
        loaded.export(tmp_path / "a.csv", frame, cluster=0, theme=0)
    with pytest.raises(ValueError, match="Give them as source="):
        loaded.documents(0)
    with pytest.raises(ValueError, match="fitted on a matrix"):
        dc.cluster(topic_counts(60, 2)[0]).search_topics("fox")
    assert not list(tmp_path.iterdir())


def test_a_topics_documents_come_most_typical_first(corpus):
    texts = corpus[0]
    mixed = [" ".join(texts[i].split()[:25] + texts[i + 1].split()[:15]) for i in range(100)]
    result = dc.cluster(texts[100:] + mixed, n_clusters=5)
    found = result.documents(0)
    assert sorted(found["id"]) == np.flatnonzero(result.labels == 0).tolist()
    assert found["text"].tolist() == [(texts[100:] + mixed)[i] for i in found["id"]]
    assert found["score"].is_monotonic_decreasing
    is_mixed = found["id"] >= 500
    assert found.index[is_mixed].to_numpy().mean() > 1.2 * found.index[~is_mixed].to_numpy().mean()
    assert result.documents(0, 7).equals(found[:7])
    assert result.documents(-1)["id"].tolist() == np.flatnonzero(result.labels < 0).tolist()


def bm25(result, texts, query):
    analyze, known = result.vectorizer.build_analyzer(), result.vectorizer.vocabulary_
    bags = [Counter(analyze(text)) for text in texts]
    usual, scores = np.mean([len(bag.keys() & known) for bag in bags]), np.zeros(len(bags))
    for term in set(analyze(query)):
        n = sum(term in bag for bag in bags)
        for i, bag in enumerate(bags):
            weight = bag[term] * 2.2 / (bag[term] + 1.2 * (0.25 + 0.75 * len(bag) / usual))
            scores[i] += weight * log(1 + (len(bags) - n + 0.5) / (n + 0.5))
    return scores


def test_search_ranks_by_bm25_in_any_split(loaded, folder, frame):
    query = " ".join(frame["text"][7].split()[:3])
    scores = bm25(loaded, frame["text"], query)
    found = loaded.search(query, 12, source=folder / "in")
    assert_allclose(found["score"], np.sort(scores)[::-1][:12], rtol=1e-5)
    rows = found["id"] - 10**17
    assert found["text"].tolist() == frame["text"][rows].tolist()
    assert found["subtopic"].tolist() == loaded.table["subtopic"][rows].tolist()
    with dask.config.set({"dskclust.block-size": "20kB"}):
        assert loaded.search(query, 12, source=frame).equals(found)
    assert loaded.search("unheard words", source=frame).empty
    assert loaded.search("unheard words", source=frame[:5]).empty


def test_search_labels_documents_that_the_model_has_not_seen(deep):
    texts = topic_corpus(50, 24, length=30, seed=5)[0]
    found = deep.search(texts[33], 3, source=texts)
    assert found["id"][0] == 33
    assert_array_equal(found["cluster"], deep.predict(texts)[found["id"]])


def test_search_needs_no_model_that_predicts(corpus):
    result = dc.cluster(corpus[0][:100], method="bisection", n_clusters=2)
    found = result.search(corpus[0][9], 3)
    assert found["id"][0] == 9
    assert_array_equal(found["cluster"], result.labels[found["id"]])


def test_a_query_ranks_topics_at_every_level(deep):
    subtopic = deep.subtopics.iloc[3]
    found = deep.search_topics(" ".join(subtopic["keywords"][:3]))
    assert found["score"].is_monotonic_decreasing
    best = found.drop_duplicates("level").set_index("level")["id"]
    assert best.to_dict() == subtopic[["theme", "cluster", "subtopic"]].to_dict()
    assert deep.search_topics("unheard words").empty
    with pytest.raises(ValueError, match="some words"):
        deep.search_topics(" ")


def test_lists_and_nested_columns_are_exported(corpus, tmp_path):
    table = pa.table({"text": corpus[0][:20], "tags": [["=a", "b"]] * 20, "who": [{"age": 3}] * 20})
    pq.write_table(table, tmp_path / "in.parquet")
    result = dc.cluster(tmp_path / "in.parquet", text_column="text")
    for ending in ("csv", "xlsx", "parquet"):
        result.export(tmp_path / f"a.{ending}")
    assert pd.read_csv(tmp_path / "a.csv")["tags"][0] == "'=a | b"
    assert pd.read_parquet(tmp_path / "a.parquet")["tags"][0].tolist() == ["=a", "b"]
