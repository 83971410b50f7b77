import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dskclust._describe import describe
from dskclust._numeric.levels import Levels
from tests.describe.corpus import FOOD, SKY, described, generate, summary_of


@pytest.fixture(scope="module")
def summary():
    texts, leaves = generate()
    return summary_of([*texts, "", ""], [*leaves, -1, -1])


def test_clusters(summary):
    description, texts = described(summary), generate()[0]
    clusters = description.clusters
    assert list(clusters) == [
        *["cluster", "theme", "size", "share", "name", "keywords", "stability", "cohesion"],
        *["nearest", "examples", "example_ids"],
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
    description = describe(summary, Levels(described(summary).linkage, cut, cut))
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
