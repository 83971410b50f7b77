"""Long documents, cut into passages: stretches, shares and main topics."""

import logging
import pickle
import zlib

import dask
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import dskclust as dc
from dskclust._methods.topics import partitions
from tests.topics import WORDS, topic_corpus


def long_documents(n_documents, n_topics=5, seed=0):
    """Each has six paragraphs on its `main` topic, and four on another."""
    rng = np.random.default_rng(seed)
    pairs = np.array([rng.choice(n_topics, 2, replace=False) for _ in range(n_documents)])
    topics = np.repeat(pairs, [6, 4], axis=1).ravel()
    paragraphs = topic_corpus(len(topics), n_topics, length=60, seed=seed, topics=topics)[0]
    texts = ["\n\n".join(paragraphs[at : at + 10]) for at in range(0, len(topics), 10)]
    ids = [f"{seed}-{number}" for number in range(n_documents)]
    return pd.DataFrame({"id": ids, "text": texts, "main": pairs[:, 0]})


@pytest.fixture(scope="module")
def reports():
    odd = pd.DataFrame({"id": ["blank", "unknown"], "text": ["", "naïve 猫 😀"], "main": -1})
    return pd.concat([long_documents(80), odd], ignore_index=True)


def fitted(frame, **options):
    return dc.cluster(frame, text_column="text", passages=True, **options)


@pytest.fixture(scope="module")
def cut(reports):
    return fitted(reports)


def check_tables_agree(result, frame):
    """Stretches tile their documents, and the shares and labels follow from them."""
    stretches, lengths = result.passages, frame.set_index("id")["text"].map(len)
    by_id = stretches.groupby("id", sort=False)
    assert_array_equal(by_id["end"].shift(fill_value=0), stretches["start"])
    assert by_id["end"].last().to_dict() == lengths.to_dict()
    assert (by_id["cluster"].diff() != 0).all()

    stretches["share"] = (stretches["end"] - stretches["start"]) / stretches["id"].map(lengths)
    expected = stretches.fillna({"share": 1}).groupby(["id", "cluster"])["share"].sum()
    shares = result.shares
    assert_allclose(shares.set_index(["id", "cluster"])["share"].sort_index(), expected)
    largest = shares[shares["cluster"] >= 0].drop_duplicates("id").set_index("id")["cluster"]
    assert_array_equal(result.labels, largest.reindex(frame["id"], fill_value=-1))


def check_same(first, second):
    assert_frame_equal(first.passages, second.passages)
    assert_frame_equal(first.shares, second.shares)


def test_both_topics_of_each_document_are_found(cut, reports):
    check_tables_agree(cut, reports)
    assert cut.n_clusters == 5
    assert len(set(zip(cut.labels, reports["main"], strict=True))) == 6
    shares = cut.shares.query("cluster >= 0").groupby("id")["share"]
    assert_allclose(shares.nth(0), 0.6, atol=0.1)
    assert_allclose(shares.nth(1), 0.4, atol=0.1)


def test_predicting_gives_the_same_passages(cut, reports, tmp_path):
    check_same(cut.assign(reports), cut)
    reports.to_csv(tmp_path / "in.csv", index=False)
    cut.assign_to(tmp_path / "new.parquet", tmp_path / "in.csv")
    assert_frame_equal(pd.read_parquet(tmp_path / "new.parquet"), cut.table)
    assert_frame_equal(pd.read_parquet(tmp_path / "new.shares.parquet"), cut.shares)
    assert_frame_equal(cut.assign(reports[:1]).passages, cut.passages.query("id == '0-0'"))


def test_passages_depend_on_neither_order_nor_blocks(cut, reports):
    with dask.config.set({"dskclust.block-size": "30kB"}):
        again = fitted(reports[::-1])
    first, second = (
        each.passages.sort_values(["id", "start"], ignore_index=True) for each in (cut, again)
    )
    assert_frame_equal(first, second)


def test_edits_of_a_saved_result_change_stretches_and_main_topics(cut, reports, tmp_path):
    cut.save(tmp_path / "out")
    merged = dc.load(tmp_path / "out").merge([0, 1]).rename({0: "Both"})
    merged.save(tmp_path / "out", overwrite=True)
    loaded = dc.load(tmp_path / "out")
    check_tables_agree(loaded, reports)
    assert len(loaded.passages) < len(cut.passages)
    assert set(loaded.shares.query("cluster == 0")["name"]) == {"Both"}
    assert_frame_equal(pd.read_parquet(tmp_path / "out/passages.parquet"), loaded.passages)
    check_same(
        loaded.split(0), pickle.loads(pickle.dumps(cut)).merge([0, 1]).rename({0: "Both"}).split(0)
    )


def test_two_merged_topics_outweigh_a_third(cut, reports):
    texts = reports["text"]
    parts = [texts[cut.labels == c].iloc[0].split("\n\n")[:n] for c, n in enumerate([4, 4, 6])]
    text = ["\n\n".join(paragraph for part in parts for paragraph in part)]
    assert cut.predict(text).tolist() == [2]
    assert cut.merge([0, 1]).predict(text).tolist() == [0]


def test_an_update_and_an_export_keep_what_was_counted(cut, reports, tmp_path):
    batch = pd.concat([reports[:3], long_documents(20, seed=1)], ignore_index=True)
    updated = cut.update(batch, output=tmp_path / "out")
    check_tables_agree(updated, batch)
    assert len(updated.history) == len(reports) + 20
    mixed = pd.concat([long_documents(2, seed=2), reports[::-1]], ignore_index=True)
    dc.load(tmp_path / "out").export(tmp_path / "all.csv", mixed)
    exported = pd.read_csv(tmp_path / "all.csv", index_col="id")
    assert_array_equal(exported["cluster"][reports["id"]], cut.labels)
    assert exported["mix"]["blank"] == "(none): 100%"
    main = cut.shares.iloc[0]
    assert exported["mix"]["0-0"].startswith(f"{exported['name']['0-0']}: {main['share']:.0%}; ")
    assert (exported["mix"][:2].str.count("%") == 2).all()


def test_a_new_topic_takes_more_than_one_document(cut):
    paragraphs = topic_corpus(150, 6, length=60, topics=[5] * 150, seed=4)[0]
    novel = ["\n\n".join(paragraphs[at : at + 10]) for at in range(0, 150, 10)]
    usual = long_documents(30, seed=5)["text"].tolist()
    assert cut.update(usual + novel).changes["is_new"].sum() == 1
    assert not cut.update(usual + novel[:1]).changes["is_new"].any()


def test_a_sample_of_many_passages_labels_them_all(monkeypatch):
    monkeypatch.setattr(partitions, "_LEARNED_ROWS", 200)
    frame = long_documents(300)
    frame.loc[0, "text"] = "\n\n".join(frame["text"][frame["main"] == frame["main"][0]])
    result = fitted(frame)
    assert result._model.text.vectorizer.n_documents < 1_500
    with dask.config.set({"dskclust.block-size": "100kB"}):
        assert_array_equal(fitted(frame[::-1]).labels[::-1], result.labels)
    check_tables_agree(result, frame)
    check_same(result.assign(frame), result)
    assert len(set(zip(result.labels, frame["main"], strict=True))) == 5


def test_labelled_documents_teach_and_a_refit_cuts_too(reports):
    texts = topic_corpus(10, 5, length=200, topics=[0] * 10, seed=3)[0]
    known = pd.DataFrame({"id": list("abcdefghij"), "text": texts, "reason": "First"})
    frame = pd.concat([known, reports], ignore_index=True)
    result = fitted(frame, label_column="reason")
    assert result.shares[:10][["name", "share"]].to_numpy().tolist() == [["First", 1]] * 10
    assert set(result.table["name"][frame["main"] == 0]) == {"First"}
    again = dc.cluster(frame.drop(columns="reason"), like=result)
    check_tables_agree(again, frame)
    assert_array_equal(again.labels[:-2], result.labels[:-2])


def test_a_category_finds_its_passages(reports):
    result = fitted(reports, categories={"First": " ".join(WORDS[400:405])})
    assert set(result.table["name"][reports["main"] == 0]) == {"First"}


class Hashing:
    def encode(self, texts):
        buckets = ([zlib.crc32(word.encode()) % 128 for word in text.split()] for text in texts)
        return np.array([np.bincount(own, minlength=128) for own in buckets], float)


def test_passages_are_embedded(reports):
    result = fitted(reports, embed=Hashing())
    check_tables_agree(result, reports)
    check_same(result.assign(reports), result)


@pytest.mark.parametrize("method", ["rachet", "kmeans", "snn"])
def test_other_methods_take_passages(reports, method):
    count = {"n_clusters": 5} if method == "kmeans" else {}
    check_tables_agree(fitted(reports, method=method, **count), reports)


def test_long_documents_bring_a_hint(reports, corpus, caplog):
    with caplog.at_level(logging.INFO, "dskclust"):
        dc.cluster(corpus[0][:100])
        assert "passages" not in caplog.text
        whole = dc.cluster(reports["text"])
    assert "give passages" in caplog.text
    with pytest.raises(ValueError, match="fit with passages"):
        _ = whole.shares


def test_what_cannot_be_cut_or_corrected_is_refused(cut):
    with pytest.raises(ValueError, match="cannot be reviewed"):
        cut.review()
    with pytest.raises(ValueError, match="not a matrix"):
        dc.cluster(np.eye(4), passages=True)
    with pytest.raises(ValueError, match="one vector cannot be cut"):
        fitted(pd.DataFrame({"text": ["a"], "v": [[1.0, 2.0]]}), vector_column="v")
