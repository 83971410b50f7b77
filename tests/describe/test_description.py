import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from dskclust._describe import describe
from dskclust._describe.tables import nodes
from dskclust._describe.tables.search import Search
from dskclust._numeric.levels import Levels
from tests.describe.corpus import (
    FOOD,
    SKY,
    SPORT,
    described,
    fitted_vectorizer,
    generate,
    summary_of,
)


@pytest.fixture(scope="module")
def summary():
    texts, leaves = generate()
    return summary_of([*texts, "", ""], [*leaves, -1, -1])


def test_clusters(summary):
    description, texts = described(summary), generate()[0]
    clusters = description.clusters
    assert list(clusters) == [
        *["cluster", "theme", "size", "share", "name", "keywords", "stability", "cohesion"],
        *["nearest", "examples", "example_ids", "copies"],
    ]
    assert (description.n_documents, description.n_noise) == (162, 2)
    assert clusters["size"].tolist() == [40] * 4
    assert [nearest[0] for nearest in clusters["nearest"][:2]] == [1, 0]
    for row in clusters.itertuples():
        assert row.cluster not in row.nearest
        assert row.examples == [texts[int(i)] for i in row.example_ids]
        assert {int(i) // 40 for i in row.example_ids} == {row.cluster}


def test_a_cut_needs_no_documents_and_may_be_numbered_freely(summary):
    cut = np.array([1, 1, 2, 0])
    description = describe(summary, Levels(described(summary).levels.linkage, cut, cut))
    clusters, tree = description.clusters, description.tree
    assert clusters["size"].tolist() == [40, 80, 40]
    assert set(clusters["keywords"][1][:3]) > {"orbit", "planet"}
    assert {int(i) // 40 for i in clusters["example_ids"][1]} == {0, 1}
    assert clusters["cohesion"][1] < tree["cohesion"][:2].min()
    assert tree["node"].tolist() == list(range(7))
    assert tree["cluster"].tolist() == [1, 1, 2, 0, 1, -1, -1]
    assert tree["keywords"][4] == clusters["keywords"][1]
    assert tree["parent"].tolist()[:2] == [4, 4]
    assert tree.groupby("parent")["size"].sum().tolist() == [160, *tree["size"][4:]]
    assert tree["height"].is_monotonic_increasing
    assert tree["nearest"][6] == []
    assert set(description.map["cluster"]) == {0, 1, 2}


def test_examples_are_typical_and_distinct():
    texts, leaves = generate([SKY, FOOD])
    typical = ", ".join(SKY)
    extra = [typical] * 20 + [f"{typical} {word}" for word in ("today", "people")] + ["zebra yak"]
    examples = described(summary_of(texts + extra, [*leaves, *[0] * 23])).clusters["examples"][0]
    assert len(examples) == 4
    assert [text.startswith(typical) for text in examples] == [True, False, False, False]
    assert "zebra yak" not in examples


def test_snippets_are_one_short_line():
    text = "comet\n\torbit\x00\x1b " + "nebula " * 100_000
    (snippet,) = described(summary_of([text], [0])).clusters["examples"][0]
    assert snippet.startswith("comet orbit nebula")
    assert snippet.endswith("nebula…")
    assert len(snippet) <= 260


def test_the_map_keeps_clusters_apart_and_similar_ones_together(summary):
    points = described(summary).map
    places, clusters = points[["x", "y"]].to_numpy(), points["cluster"].to_numpy()
    assert np.abs(places - 0.5).max() == pytest.approx(0.5)
    middles = points.groupby("cluster")[["x", "y"]].mean()
    assert (cdist(places, middles).argmin(axis=1) == clusters).all()
    distances = cdist(middles, middles)
    assert distances[0, 1] < distances[:2, 2:].mean()


def test_the_map_is_bounded_and_shows_even_a_tiny_cluster():
    texts, leaves = generate(n=2000)
    points = described(summary_of([*texts, "zebra yak"], [*leaves, 4])).map
    assert 2500 <= len(points) <= 2505
    assert set(points["cluster"]) == set(range(5))


def test_leaves_without_documents():
    description = described(summary_of(["comet orbit", "flour oven"], [1, 3], 5))
    clusters = description.clusters
    assert clusters["size"].tolist() == [0, 1, 0, 1, 0]
    assert clusters["name"].tolist()[:2] == ["cluster 0", "comet, orbit"]
    assert clusters["cohesion"].tolist() == [0, 1, 0, 1, 0]
    assert len(description.tree) == 9
    assert np.isfinite(description.map[["x", "y"]]).all(axis=None)


@pytest.mark.parametrize("n_leaves", [0, 1])
def test_nothing_but_noise(n_leaves):
    description = described(summary_of(["comet", "flour"], [-1, -1], n_leaves))
    assert len(description.clusters) == len(description.tree) == n_leaves
    assert set(description.documents["text"]) == {"comet", "flour"}
    assert description.n_documents == description.n_noise == 2


def test_a_mixed_cluster_looks_mixed_on_the_map():
    texts, topics = generate([SKY, FOOD, SPORT], 100)
    leaves = np.where(topics == 0, 0, np.where(np.arange(300) % 2, 1, 0))
    points = described(summary_of(texts, leaves)).map
    places, topics = points[["x", "y"]].to_numpy(), topics[points["id"].astype(int)]
    middles = [places[topics == topic].mean(axis=0) for topic in range(3)]
    assert (cdist(places, middles).argmin(axis=1) == topics).mean() > 0.95


def test_examples_span_a_leaf_in_proportion():
    phones = generate([["phone", "mobile", "handset", "lost", "app"]], 70)[0]
    cards = generate([["card", "wallet", "stolen", "lost", "freeze"]], 50)[0]
    ids = described(summary_of(phones + cards, [0] * 120)).clusters["example_ids"][0]
    assert sorted(int(i) >= 70 for i in ids) in ([0, 0, 1, 1], [0, 0, 0, 1])


def test_whole_documents_are_kept_within_a_budget(monkeypatch):
    monkeypatch.setattr("dskclust._describe.excerpts._CHARACTERS", 20_000)
    texts, leaves = generate(n=10)
    texts = [f"{text}\n" * 10 for text in [*texts, "zebra yak"]]
    documents = described(summary_of(texts, [*leaves, -1])).documents
    pairs = zip(documents["id"], documents["text"], strict=True)
    is_whole = np.array([texts[int(i)] == text for i, text in pairs])
    assert set(documents["subtopic"][is_whole]) == {-1, 0, 1, 2, 3}
    assert 15_000 < sum(len(text) for text in np.array(documents["text"])[is_whole]) <= 20_000
    assert not is_whole.all()


def test_a_query_ranks_topics_at_every_level():
    texts, leaves = generate()
    vectorizer = fitted_vectorizer(texts, stem=True)
    description = described(summary_of(texts, leaves, vectorizer=vectorizer), 3)
    names = {level: description.names(level) for level in ("theme", "cluster", "subtopic")}
    search = Search(description.summary, description.levels, names)
    found = pd.DataFrame(search.ranked(vectorizer.transform_block(["orbiting boosters, zebra"]), 9))
    assert found.iloc[0][["level", "id"]].tolist() == ["subtopic", 1]
    assert found.groupby("level")["id"].agg(list).to_dict() == {
        "subtopic": [1, 0],
        "cluster": [0],
        "theme": [0],
    }
    assert found["score"].is_monotonic_decreasing
    assert not search.ranked(vectorizer.transform_block(["zebra"]), 9)["id"]


def test_the_highest_nodes_of_a_lopsided_tree_take_a_bounded_sample_of_leaves():
    n = 3000
    chain = np.array([[n + i - 1 if i else 0, i + 1, i, i + 2] for i in range(n - 1)], float)
    members = nodes._members(chain, np.arange(n, 2 * n - 1))
    assert members.nnz <= 8 * n
    assert members[[1]].indices.tolist() == [0, 1, 2]
    assert np.ptp(members[[-1]].indices) > 0.8 * n
