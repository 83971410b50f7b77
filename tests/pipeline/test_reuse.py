"""Predicting, cutting and updating."""

import dask
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import adjusted_rand_score

import dskclust as dc
from tests.topics import topic_corpus, topic_counts


def of_topic(topic, count=100):
    return topic_corpus(count, 8, topics=[topic] * count, seed=topic)[0]


def refuse_to_compute(*args, **options):
    raise AssertionError("a Dask graph was run")


def test_a_few_texts_need_no_graph_and_equal_the_batch(result, corpus, tmp_path):
    texts = [*corpus[0], *of_topic(7, 20), "", "unseen words"]
    pd.DataFrame({"text": texts}).to_parquet(tmp_path / "a.parquet")
    for assign_all in (False, True):
        streamed = result.assign(tmp_path / "a.parquet", assign_all=assign_all).to_pandas()
        with dask.config.set({"scheduler": refuse_to_compute, "dskclust.work-dir": tmp_path / "w"}):
            assert result.assign(texts, assign_all=assign_all).to_pandas().equals(streamed)
            singly = [result.predict([text], assign_all=assign_all)[0] for text in texts[-40:]]
        assert singly == streamed["cluster"][-40:].tolist()
    assert not (tmp_path / "w").exists()
    assert result.assign(corpus[0]).to_pandas().equals(result.table)


def test_the_fits_columns_are_found_again(corpus):
    frame = pd.DataFrame({"Ref": range(100, 160), "text": corpus[0][:60], 7: corpus[0][60:120]})
    result = dc.cluster(frame, text_column=7, id_column="Ref")
    records = frame.rename(columns=str).to_dict("records")
    for source in (frame.rename(columns={"Ref": "REF "}), records):
        assert result.assign(source).to_pandas().astype(str).equals(result.table.astype(str))


def test_many_texts_in_memory_are_streamed(result, corpus):
    assert_array_equal(result.predict(corpus[0] * 15), np.tile(result.labels, 15))


def test_odd_things_to_predict(result):
    assert result.predict([]).shape == result.predict(pd.Series([], dtype=str)).shape == (0,)
    assert result.predict(iter(["", None])).tolist() == [-1, -1]
    with pytest.raises(FileNotFoundError, match="put it in a list"):
        result.predict("my printer is on fire")
    with pytest.raises(ValueError, match="fitted on text alone, and cannot take a matrix"):
        result.predict(np.eye(3))


@pytest.mark.parametrize("method", ["dsnn", "rachet", "kmeans"])
def test_cut_merges_clusters_and_predicts_at_the_new_level(corpus, method):
    result = dc.cluster(corpus[0], method=method, n_clusters=5)
    coarse = result.cut(2)
    assert (result.n_clusters, coarse.n_clusters) == (5, 2)
    assert coarse.labels.groupby(result.labels).nunique().max() == 1
    assert coarse.clusters["size"].tolist() == np.bincount(coarse.labels + 1)[1:].tolist()
    assert_array_equal(coarse.predict(corpus[0]), coarse.labels)
    assert adjusted_rand_score(coarse.cut(5).labels, result.labels) == 1
    assert result.cut(height=result.tree["height"].max()).n_clusters == 1


@pytest.mark.parametrize(
    ("level", "message"),
    [
        ({"n_clusters": 10_000}, "too few to cut into 10000"),
        ({"n_clusters": 2.5}, "whole number"),
        ({}, "either n_clusters or height"),
    ],
)
def test_bad_cuts(result, level, message):
    with pytest.raises(ValueError, match=message):
        result.cut(**level)


@pytest.mark.parametrize("method", ["dsnn", "rachet"])
@pytest.mark.parametrize("level", [5, 3])
def test_cut_then_update_twice(corpus, tmp_path, method, level):
    texts = corpus[0]
    first = dc.cluster(texts, method=method, n_clusters=5).cut(level)
    first.update(of_topic(5) + texts[:30], output=tmp_path / "second")
    second = dc.load(tmp_path / "second")
    third = second.update(of_topic(6))
    assert level == first.n_clusters < second.n_clusters < third.n_clusters
    assert_array_equal(first.predict(texts), first.labels)
    assert (third.predict(texts) == first.labels).mean() > 0.95
    assert (second.labels[:100] >= level).mean() > 0.9
    assert (third.labels >= second.n_clusters).mean() > 0.9
    assert_array_equal(third.predict(of_topic(6)), third.labels)
    assert third.description.n_documents == 830
    for old, new in ((first, second), (second, third)):
        added = np.bincount(new.labels + 1, minlength=new.n_clusters + 1)[1:]
        assert new.changes["added"].tolist() == added.tolist()
        assert new.changes["is_new"].tolist() == [i >= old.n_clusters for i in range(len(added))]
    keywords = " ".join(third.clusters["keywords"].iloc[-1])
    assert third.predict([keywords])[0] >= second.n_clusters
    assert third.cut(2).n_clusters == 2


@pytest.mark.parametrize("texts", [[""], [None, "the"], ["unseen words"]])
def test_update_with_nothing_to_learn(result, corpus, texts):
    updated = result.update(texts)
    assert updated.labels.tolist() == [-1] * len(texts)
    assert not updated.changes["added"].any()
    assert_array_equal(updated.predict(corpus[0]), result.labels)


def test_methods_that_cannot_predict_or_update_say_so(corpus):
    result = dc.cluster(corpus[0][:100], method="bisection", n_clusters=2)
    with pytest.raises(ValueError, match="cannot label new documents"):
        result.predict(corpus[0])
    with pytest.raises(ValueError, match="can be updated"):
        result.update(corpus[0])


def embedded(topics, seed):
    centers = np.random.default_rng(0).normal(size=(8, 32))
    noise = np.random.default_rng(seed).normal(scale=0.4, size=(len(topics), 32))
    texts = topic_corpus(len(topics), 8, topics=topics, seed=seed)[0]
    return pd.DataFrame({"text": texts, "vector": list(centers[topics] + noise)})


def test_vectors_are_clustered_and_text_gives_keywords():
    topics = np.arange(400) % 4
    frame = embedded(topics, 1)
    result = dc.cluster(frame, vector_column="vector", n_clusters=4)
    assert adjusted_rand_score(topics, result.labels) > 0.95
    for row in result.clusters.itertuples():
        has_keyword = frame["text"].str.contains(row.keywords[0])
        assert (result.labels[has_keyword] == row.cluster).mean() > 0.9
    assert_array_equal(result.predict(frame[["vector"]]), result.labels)
    assert_array_equal(result.predict(frame.assign(text=frame["text"][0])), result.labels)
    updated = result.update(embedded([6] * 80, 2))
    assert (updated.labels >= 4).mean() > 0.9
    assert updated.clusters["keywords"][4]
    with pytest.raises(ValueError, match="vectors of 32 numbers, and cannot take text alone"):
        result.predict(["red fox"])
    with pytest.raises(ValueError, match="cannot take vectors of 2 numbers"):
        result.predict(pd.DataFrame({"vector": [[1.0, 2.0]]}))


def test_whole_vectors_are_not_taken_for_counts():
    topics = np.arange(400) % 4
    frame = embedded(topics, 1)
    frame["vector"] = [np.clip(128 + 20 * row, 0, 255).astype(np.uint8) for row in frame["vector"]]
    result = dc.cluster(frame, vector_column="vector", n_clusters=4)
    assert adjusted_rand_score(topics, result.labels) > 0.95


def test_an_svmlight_model_keeps_its_index_base(tmp_path):
    counts = topic_counts(200, 3)[0].toarray()
    rows = np.flatnonzero(counts[:, 0] == 0)
    dump_svmlight_file(counts, np.zeros(200), str(tmp_path / "all.svm"), zero_based=True)
    dump_svmlight_file(counts[rows], rows, str(tmp_path / "some.svm"), zero_based=True)
    dc.cluster(tmp_path / "all.svm", n_clusters=3, output=tmp_path / "out")
    result = dc.load(tmp_path / "out")
    found = result.assign(tmp_path / "some.svm").to_pandas()
    assert_array_equal(found["confidence"], result.table["confidence"][rows])
    with pytest.raises(ValueError, match=r"(?i)negative"):
        result.predict(-counts)


def test_predicting_from_files_stages_no_text(result, corpus, tmp_path):
    pd.DataFrame({"text": corpus[0]}).to_parquet(tmp_path / "a.parquet")
    with dask.config.set({"dskclust.work-dir": tmp_path / "work"}):
        labels = result.assign(tmp_path / "a.parquet")
    staged = sum(path.stat().st_size for path in (tmp_path / "work").rglob("*") if path.is_file())
    assert staged < 20 * 600
    assert labels.to_pandas().equals(result.table)


def test_vectors_need_no_text():
    topics = np.arange(200) % 4
    vectors = [None, *embedded(topics, 1)["vector"]]
    result = dc.cluster(pd.DataFrame({"v": vectors}), vector_column="v", n_clusters=4)
    assert result.labels[0] == -1
    assert adjusted_rand_score(topics, result.labels[1:]) > 0.95
    assert result.clusters["name"][0] == "cluster 0"
    more = embedded([6] * 80, 2).rename(columns={"vector": "v"})
    assert (result.update(more[["v"]]).labels >= 4).mean() > 0.9
