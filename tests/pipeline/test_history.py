"""An update counts each document once."""

import logging
import pickle
import shutil
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import dskclust as dc
from dskclust._methods.topics import partitions
from dskclust.pipeline.labelling import lookup, unseen
from tests.topics import topic_corpus, topic_counts

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture(scope="module")
def frame(corpus):
    return pd.DataFrame({"id": range(400), "text": corpus[0][:400]})


@pytest.fixture(scope="module")
def first(frame):
    return dc.cluster(frame[:200], n_clusters=5)


def test_an_overlapping_export_adds_only_its_new_rows(tmp_path, caplog):
    caplog.set_level(logging.INFO, "dskclust")
    dc.cluster(CASES / "base.csv", time_column="date", group_column="team", output=tmp_path / "a")
    dc.load(tmp_path / "a").update(CASES / "update-overlap.csv", output=tmp_path / "b")
    assert "90 of 105 documents were known" in caplog.text
    result = dc.load(tmp_path / "b")
    for table in (result.clusters, result.trends, result.groups):
        assert table["size"].sum() == 105
    assert result.changes["added"].sum() == 15
    assert result.table["id"].tolist() == pd.read_csv(CASES / "update-overlap.csv")["id"].tolist()
    assert result.export(tmp_path / "all.csv", CASES / "update-overlap.csv") == 105


def test_an_update_without_the_fits_time_and_group_says_so(caplog):
    result = dc.cluster(CASES / "base.csv", time_column="date", group_column="team")
    result.update(CASES / "update-no-date.csv")
    assert caplog.text.count("has no column 'date'") == 1
    assert caplog.text.count("has no column 'team'") == 1


def test_known_documents_teach_nothing_in_any_order_or_blocks(first, frame, monkeypatch):
    expected = first.update(frame[200:])
    batch = pd.concat([frame, frame[150:250]]).sample(frac=1, random_state=0)
    for module in (lookup, unseen):
        monkeypatch.setattr(module, "_ROWS_AT_ONCE", 100)
    with dask.config.set({"dskclust.block-size": "10kB"}):
        updated = first.update(batch)
    assert updated.clusters["size"].equals(expected.clusters["size"])
    assert_array_equal(updated.labels, expected.predict(batch))


def test_a_document_is_new_if_its_id_or_its_text_is(first, frame):
    other_texts = frame[:20].assign(text=frame["text"][200:220].tolist())
    other_ids = frame[:200].assign(id=range(1000, 1200))
    assert first.update(other_texts).description.n_documents == 220
    assert first.update(other_ids).description.n_documents == 400


def test_every_batch_is_remembered_through_edits_and_other_folders(first, frame, tmp_path):
    first.update(frame[200:300], output=tmp_path / "a")
    dc.load(tmp_path / "a").cut(3).rename({0: "Mine"}).save(tmp_path / "b")
    shutil.rmtree(tmp_path / "a")
    # Its ids were numbers, and a CSV file gives text.
    frame.to_csv(tmp_path / "all.csv", index=False)
    loaded = dc.load(tmp_path / "b")
    for result in (loaded, dc.load(tmp_path / "b/model"), pickle.loads(pickle.dumps(first))):
        assert result.update(tmp_path / "all.csv").description.n_documents == 400


def test_a_history_without_checksums_knows_documents_by_id(first, frame, tmp_path, caplog):
    first.save(tmp_path / "out")
    # Format 3 had only the labels.
    shutil.rmtree(tmp_path / "out/history")
    loaded = dc.load(tmp_path / "out")
    assert loaded.update(frame[100:]).description.n_documents == 400
    assert loaded.update(frame[200:].assign(id=range(200))).description.n_documents == 400
    assert "They are taken for new ones" in caplog.text


def test_an_update_in_place_may_be_run_again(first, frame, tmp_path):
    out, results = tmp_path / "out", []
    first.save(out)
    for _ in range(2):
        results.append(dc.load(out).update(frame[200:], output=out, overwrite=True))
        assert results[-1].description.n_documents == 400
        assert pd.read_parquet(out / "history")["id"].tolist() == list(range(400))
    assert results[1].table.equals(results[0].table)


def test_without_ids_any_earlier_batch_is_refused(result, corpus):
    batch = topic_corpus(50, 5, seed=7)[0]
    updated = result.update(batch).update(batch[:20])
    for again in (corpus[0], batch, batch[::-1], batch[:20]):
        with pytest.raises(ValueError, match="would count them twice"):
            updated.update(again)
    counts = topic_counts(150, 3)[0]
    with pytest.raises(ValueError, match="would count them twice"):
        dc.cluster(counts, n_clusters=3).update(counts.copy())


def test_a_model_without_its_history_says_so(first, frame, tmp_path, caplog):
    first.save(tmp_path / "out")
    model = dc.load(shutil.copytree(tmp_path / "out/model", tmp_path / "alone"))
    with pytest.raises(ValueError, match="would count them twice"):
        model.update(frame[:200])
    model.update(frame[200:], output=tmp_path / "out", overwrite=True)
    assert "The history lacks 200 of the 200" in caplog.text
    assert dc.load(tmp_path / "out").update(frame).description.n_documents == 400


def test_a_fit_that_learnt_from_a_sample_knows_all_its_documents(monkeypatch):
    monkeypatch.setattr(partitions, "_LEARNED_ROWS", 300)
    posts = pd.DataFrame({"id": range(2100), "text": topic_corpus(2100, 4, length=30)[0]})
    assert dc.cluster(posts[:2000]).update(posts[1000:]).description.n_documents == 2100


def test_vectors_without_text_are_told_apart_by_their_numbers():
    vectors = np.random.default_rng(0).normal(size=(120, 8)) + 6 * np.eye(8)[np.arange(120) % 3]
    frame = pd.DataFrame({"id": np.arange(120) % 60, "v": list(vectors)})
    result = dc.cluster(frame[:60], vector_column="v", id_column="id", n_clusters=3)
    assert result.update(frame).description.n_documents == 120
