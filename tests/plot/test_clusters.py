import io
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
from matplotlib.figure import Figure

from dskclust import plot
from dskclust._describe import Words
from dskclust.plot._dendrogram import _name
from tests.describe.corpus import described, generate, summary_of, summary_of_matrix
from tests.report.corpus import COMETS, MARKUP, marked_up, thousands, three_levels

PLOTS = [plot.cluster_map, plot.dendrogram, plot.keywords, plot.sizes]


@pytest.fixture(scope="module")
def result():
    texts, leaves = generate()
    return SimpleNamespace(description=described(summary_of(texts[:-10], leaves[:-10])))


@pytest.fixture
def ax():
    return Figure().subplots()


def tick_labels(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_sizes(result, ax):
    assert plot.sizes(result, ax) is ax
    assert [bar.get_width() for bar in ax.patches] == [40, 40, 40, 30]
    assert tick_labels(ax)[3] == f"{result.description.clusters['name'][3]} (3)"


def test_keywords(result, ax):
    plot.keywords(result, ax, top=2, n_keywords=3)
    expected = [", ".join(words[:3]) for words in result.description.clusters["keywords"][:2]]
    assert [text.get_text() for text in ax.texts] == expected


def test_cluster_map(result, ax):
    plot.cluster_map(result, ax, n_labels=3)
    assert (ax.collections[0].get_offsets() == result.description.map[["x", "y"]].to_numpy()).all()
    assert len(ax.texts) == 3


def test_dendrogram_of_a_result(result, ax):
    plot.dendrogram(result, ax, top=3)
    tree = result.description.tree
    tips = tree[(tree["parent"] > 4) & (tree["node"] < 5)]
    assert set(tick_labels(ax)) == {f"{tip.name} ({tip.size})" for tip in tips.itertuples()}
    assert [line.get_xdata()[1] for line in ax.lines] == tree["height"][5:].tolist()


def test_dendrogram_of_an_estimator(ax):
    estimator = SimpleNamespace(
        linkage_matrix_=np.array([[0, 2, 1.0, 2], [1, 3, 2.0, 3]]),
        leaf_labels_=np.array([0, 0, 1, 2, -1]),
        leaf_centroids_=sp.csr_array(np.eye(3)),
    )
    plot.dendrogram(estimator, ax, terms=["fox", "whale", "wolf"], top=2)
    assert tick_labels(ax) == ["whale (1)", "fox, wolf (3)"]
    plot.dendrogram(estimator, ax, terms=["fox", "whale", "foxes"], top=2)
    assert tick_labels(ax) == ["whale (1)", "fox (3)"]
    assert tick_labels(plot.dendrogram(estimator, ax)) == ["node 1 (1)", "node 0 (2)", "node 2 (1)"]
    with pytest.raises(ValueError, match="terms must name all 3 columns, not 1"):
        plot.dendrogram(estimator, ax, terms=["fox"])


@pytest.mark.parametrize("draw", PLOTS)
def test_dollar_signs_are_not_mathematics(draw, ax):
    summary = summary_of_matrix(np.ones((1, 1)), [0], words=Words([r"$\unknown{$"]))
    draw(SimpleNamespace(description=described(summary)), ax)
    ax.figure.savefig(io.BytesIO())
    assert r"$\unknown{$" in "".join([*tick_labels(ax), *(text.get_text() for text in ax.texts)])


@pytest.mark.parametrize("draw", PLOTS)
def test_no_clusters(draw, ax):
    draw(SimpleNamespace(description=described(summary_of(["comet"], [-1]))), ax)
    ax.figure.savefig(io.BytesIO())
    assert not [*ax.texts, *ax.patches, *ax.lines]


@pytest.mark.parametrize("draw", PLOTS)
def test_errors(draw, result, monkeypatch):
    with pytest.raises(TypeError, match="result must"):
        draw([0, 1])
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"dskclust\[plot\]"):
        draw(result)


@pytest.fixture
def nested():
    return SimpleNamespace(description=three_levels())


@pytest.mark.parametrize(
    ("level", "sizes"),
    [
        ("theme", [144, 96, 30]),
        ("cluster", [84, 60, 54, 42, 30]),
        ("subtopic", [48, 42, 36, 36, 30, 24, 24, 18, 12]),
    ],
)
def test_each_level(nested, level, sizes):
    def drawn(draw):
        return draw(nested, Figure().subplots(), level=level)

    assert [bar.get_width() for bar in drawn(plot.sizes).patches] == sizes
    assert drawn(plot.keywords).get_ylabel() == level.capitalize()
    dots = drawn(plot.cluster_map).collections[0]
    assert len(np.unique(dots.get_facecolors(), axis=0)) >= len(sizes)
    tips = tick_labels(drawn(plot.dendrogram))
    names = nested.description.table(level)
    assert set(tips) == set(map("{} ({})".format, names["name"], names["size"]))


def test_trends(nested, ax):
    plot.trends(nested, ax, level="subtopic", ids=[COMETS, 0], measure="size")
    assert [line.get_ydata().tolist() for line in ax.lines] == [[0] * 11 + [24], [4] * 12]
    assert ax.get_legend().get_texts()[0].get_text().endswith(f"({COMETS})")
    (line,) = plot.trends(nested, Figure().subplots(), top=1).lines
    shares = nested.description.trends.query("cluster == 0")["share"]
    np.testing.assert_allclose(line.get_ydata(), shares, atol=1e-4)


def test_groups(nested, ax):
    plot.groups(nested, ax, ids=[3, 0], measure="size")
    assert [label.get_text() for label in ax.get_xticklabels()] == ["east", "west"]
    assert ax.images[0].get_array().tolist() == [[42, 0], [56, 28]]
    ax = plot.groups(SimpleNamespace(description=marked_up()), Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.texts] == ["67%", "33%"]
    assert ax.get_xticklabels()[0].get_text()[:20] == MARKUP[:20]


@pytest.mark.parametrize("draw", PLOTS)
def test_thousands_of_subtopics_get_few_labels(draw, ax):
    draw(SimpleNamespace(description=thousands()), ax, level="subtopic")
    assert 0 < max(len(ax.texts), len(tick_labels(ax))) <= 40


def test_what_cannot_be_drawn_is_named(result, nested, ax):
    with pytest.raises(ValueError, match=r"no dates\. Fit it with time_column"):
        plot.trends(result, ax)
    with pytest.raises(ValueError, match=r"no groups\. Fit it with group_column"):
        plot.groups(result, ax)
    with pytest.raises(ValueError, match="there is no cluster 4"):
        plot.trends(nested, ax, ids=[4])
    with pytest.raises(ValueError, match="level must be one of 'theme', 'cluster', 'subtopic'"):
        plot.sizes(nested, ax, level="leaf")


def test_a_tip_of_a_dendrogram_repeats_no_word():
    assert (
        _name(["network", "networks", "estimator", "loss", "gradient"])
        == "network, estimator, loss"
    )
    assert _name([]) == ""
