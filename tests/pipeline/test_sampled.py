"""Collections so large that topics are learned and described from a sample."""

import dask
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

import dskclust as dc
from dskclust._methods.topics import partitions
from dskclust.io import as_documents, draw_documents
from dskclust.pipeline.labelling.labeller import Labeller
from tests.runtime.conftest import LOCAL
from tests.topics import topic_corpus

N_ROWS, N_LEARNED = 6_000, 600
COLUMNS = {"time_column": "day", "group_column": "team"}


@pytest.fixture(autouse=True)
def _small_sample(monkeypatch):
    monkeypatch.setattr(partitions, "_LEARNED_ROWS", N_LEARNED)
    with dask.config.set({"dskclust.block-size": "50kB"}):
        yield


@pytest.fixture(scope="module")
def posts():
    texts, topics = topic_corpus(N_ROWS, 8, length=30)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(topics, "D")
    teams = [f"team {topic}" for topic in topics]
    return pd.DataFrame({"text": ["", *texts[1:]], "day": days, "team": teams})


def drawn_table(source, n_distinct):
    blocks = draw_documents(as_documents(source), n_distinct).blocks()
    return pd.concat([block.load().to_pandas() for block in blocks.slots])


@pytest.mark.parametrize("n_distinct", [200, 1_500])
@pytest.mark.parametrize("held", ["0", "1GB"])
def test_texts_alone_decide_what_is_drawn(posts, n_distinct, held, tmp_path):
    posts[::-1].to_csv(tmp_path / "posts.csv", index=False)
    with dask.config.set({"dskclust.held-text": held}):
        backwards = drawn_table(tmp_path / "posts.csv", n_distinct)
    drawn = drawn_table(posts, n_distinct)
    assert len(drawn) == pytest.approx(n_distinct, rel=0.2)
    assert drawn["text"].tolist() == posts["text"][drawn["id"]].tolist()
    assert (N_ROWS - 1 - backwards["id"][::-1]).tolist() == drawn["id"].tolist()


def test_copies_do_not_use_up_the_sample(posts):
    texts = posts["text"].tolist()
    drawn = drawn_table(texts[:1_500] * 8, 200)
    assert drawn["text"].nunique() == pytest.approx(200, rel=0.3)
    assert set(drawn["text"].value_counts()) == {8}
    assert draw_documents(as_documents(texts[:300] * 40), 200) is None
    assert draw_documents(as_documents([""] * 1_000), 200) is None


@pytest.mark.parametrize("name", ["dsnn", "rachet"])
def test_every_row_is_labelled_and_counted(posts, name, tmp_path):
    result = dc.cluster(posts, method=name, n_clusters=8, output=tmp_path / "out", **COLUMNS)
    table = result.table
    assert result.vectorizer.n_documents_ < 2 * N_LEARNED
    assert adjusted_rand_score(posts["team"], table["cluster"]) > 0.97
    assert table["cluster"][0] == -1
    assert dc.load(tmp_path / "out").assign(posts).to_pandas().equals(table)
    for level in "theme", "cluster", "subtopic":
        sizes = table[level][table[level] >= 0].value_counts().sort_index()
        assert_array_equal(getattr(result, f"{level}s")["size"], sizes)
    assert result.clusters["size"].is_monotonic_decreasing
    for found, key, column in (result.groups, "group", "team"), (result.trends, "period", "day"):
        sizes = found[found["size"] > 0].groupby(["cluster", key])["size"].sum()
        expected = posts.groupby([table["cluster"], column]).size()
        assert sizes.loc[0:].tolist() == expected.loc[0:].tolist()


def commonest_word_counts(posts, result, leaves):
    """The documents of these leaves that hold their commonest word: as estimated, and in truth."""
    counts = result._model.topics.summary.counts[np.unique(leaves)].sum(axis=0)
    word = result.vectorizer.get_feature_names_out()[counts.argmax()]
    inside = np.isin(result.table["subtopic"], leaves)
    return counts.max(), posts["text"][inside].str.contains(rf"\b{word}\b").sum()


@pytest.mark.xfail(reason="A small sample overestimates the commonest word of some subtopics")
def test_each_subtopic_has_about_its_true_word_counts(posts):
    result = dc.cluster(posts, n_clusters=8)
    for leaf, size in enumerate(result.subtopics["size"]):
        estimate, holders = commonest_word_counts(posts, result, [leaf])
        assert estimate == pytest.approx(holders, abs=0.3 * size)


def test_the_description_follows_the_final_numbers(posts):
    result = dc.cluster(posts, n_clusters=8)
    summary, leaves = result._model.topics.summary, result.table["subtopic"].to_numpy()
    assert_array_equal(
        leaves[summary.excerpts.documents["id"].astype(int)], summary.excerpts.leaves
    )
    for cluster in range(8):
        estimate, holders = commonest_word_counts(posts, result, leaves[result.labels == cluster])
        assert estimate == pytest.approx(holders, rel=0.35)
    for cluster, name in result.clusters.set_index("cluster")["name"].items():
        has_word = posts["text"].str.contains(name.lower().replace(",", " ").split()[0])
        assert (result.labels[has_word] == cluster).mean() > 0.9


def test_labels_depend_on_neither_order_nor_blocks(posts):
    labels = dc.cluster(posts).table.drop(columns="id")
    with dask.config.set({"dskclust.block-size": "120kB"}):
        backwards = dc.cluster(posts[::-1]).table.drop(columns="id")
    assert backwards[::-1].reset_index(drop=True).equals(labels)


def test_a_sampled_fit_can_be_updated(posts):
    result = dc.cluster(posts, n_clusters=8)
    updated = result.update(topic_corpus(300, 9, length=30, seed=1, topics=[8] * 300)[0])
    assert updated.description.n_documents == N_ROWS + 300
    assert (updated.labels >= 8).mean() > 0.9


def test_a_resumed_fit_assigns_only_the_blocks_that_were_left(posts, tmp_path, monkeypatch):
    assign, n_rows = Labeller.assign_rows, []

    def assign_until_interrupted(self, documents, *rows):
        n_rows.append(len(documents))
        if len(n_rows) == 3:
            raise KeyboardInterrupt
        return assign(self, documents, *rows)

    expected = dc.cluster(posts).table
    monkeypatch.setattr(Labeller, "assign_rows", assign_until_interrupted)
    with dask.config.set(scheduler="sync"):
        with pytest.raises(KeyboardInterrupt):
            dc.cluster(posts, output=tmp_path / "out")
        assert dc.cluster(posts, output=tmp_path / "out").table.equals(expected)
    assert sum(n_rows) == N_ROWS + n_rows[2]


def test_a_cluster_gives_the_same_labels(posts):
    expected = dc.cluster(posts).table
    with dask.config.set(scheduler=None), Client(n_workers=2, threads_per_worker=1, **LOCAL):
        assert dc.cluster(posts).table.equals(expected)
