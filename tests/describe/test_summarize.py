import dask
import numpy as np
import pytest
import scipy.sparse as sp
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import normalize

from dskclust._describe import Summary, Words, merge_summaries, tally
from dskclust._describe.rows import products_with, truncated
from tests.describe.corpus import (
    FOOD,
    SKY,
    SPORT,
    described,
    fitted_vectorizer,
    generate,
    summary_of,
    summary_of_matrix,
)


def plain(value):
    """Nested lists and dicts, from nothing but what a model can save."""
    value = value.to_record() if isinstance(value, Summary) else value
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, sp.csr_array):
        return value.toarray().tolist()
    if isinstance(value, np.ndarray):
        assert value.dtype.kind in "iufb"
        return np.nan_to_num(value, nan=-1).tolist()
    assert value is None or type(value) is int or all(type(item) is str for item in value)
    return value


def test_counts_equal_document_frequencies():
    rng = np.random.default_rng(0)
    X, leaves = rng.poisson(0.3, (200, 30)), rng.integers(-1, 5, 200)
    terms = [f"t{i}" for i in range(30)]
    summary = summary_of_matrix(sp.csr_array(X), leaves, 6, edges=[0, 7, 90], words=Words(terms))
    expected = np.array([(X[leaves == leaf] > 0).sum(axis=0) for leaf in range(6)])
    assert_array_equal(summary.counts.toarray(), expected)
    assert_array_equal(summary.leaf_totals, expected.sum(axis=1))
    assert_array_equal(summary.term_totals, expected.sum(axis=0))
    assert summary.sizes.tolist() == [sum(leaves == leaf) for leaf in range(6)]
    assert summary.n_noise == sum(leaves < 0)


def test_row_order_and_blocks_change_nothing():
    texts, leaves = generate(n=1500)
    ids, vectorizer = (
        [" ".join(sorted(text.split(", "))) for text in texts],
        fitted_vectorizer(texts),
    )
    # Documents with equal counts are copies, of which the first is shown: leave one of each.
    rows = np.unique(vectorizer.transform_block(texts).toarray(), axis=0, return_index=True)[1]

    def summary(rows, edges):
        texts_, ids_ = [texts[i] for i in rows], [ids[i] for i in rows]
        return plain(
            summary_of(
                texts_, leaves[rows], columns={"id": ids_}, vectorizer=vectorizer, edges=edges
            )
        )

    shuffled = np.random.default_rng(1).permutation(rows)
    assert summary(rows, []) == summary(shuffled, [1, 50, 700, 701, 2000, 3000])


def test_schedulers_agree():
    texts, leaves = generate()
    with dask.config.set(scheduler="sync"):
        expected = plain(summary_of(texts, leaves, edges=[50, 100]))
    loopback = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    with Client(n_workers=1, processes=False, host="tcp://127.0.0.1", **loopback):
        assert plain(summary_of(texts, leaves, edges=[50, 100])) == expected


def test_sums_stay_bounded_and_totals_exact(monkeypatch):
    monkeypatch.setattr(tally, "_MAX_ENTRIES", 500)
    X = sp.random_array((40, 3000), density=0.1, rng=0, format="csr", dtype=np.float32)
    part = tally.tally_block(X, (np.arange(40) % 2, np.ones(40)), 0, 2)
    total = tally.add_tallies(part, part)
    assert total.sums.nnz == 500
    assert total.leaf_totals.sum() == total.term_totals.sum() == 2 * X.nnz


@pytest.mark.parametrize("seed", range(5))
def test_truncation_keeps_the_largest_and_breaks_ties_by_column(seed):
    X = np.random.default_rng(seed).integers(-3, 4, (20, 15)).astype(np.float32)
    expected = np.zeros_like(X)
    for row, values in enumerate(X):
        columns = sorted(range(15), key=lambda column: -abs(values[column]))[:4]
        expected[row, columns] = values[columns]
    assert_array_equal(truncated(sp.csr_array(X), 4).toarray(), expected)


def test_cohesion_of_embeddings_is_the_mean_cosine_with_the_centre():
    rng = np.random.default_rng(0)
    leaves = np.repeat([0, 1, 2], [30, 2000, 1])
    X = rng.normal(size=(3, 20))[leaves] + rng.normal(size=(len(leaves), 20))
    X[:10] = X[0]
    description = described(summary_of_matrix(X, leaves, edges=[5]))
    expected = [np.linalg.norm(normalize(X[leaves == leaf]).mean(axis=0)) for leaf in range(3)]
    assert_allclose(description.clusters["cohesion"], expected, atol=0.015)
    whole = np.linalg.norm(normalize(X).mean(axis=0))
    assert description.tree["cohesion"].iloc[-1] == pytest.approx(whole, abs=0.015)
    assert description.clusters["name"].tolist() == ["cluster 0", "cluster 1", "cluster 2"]
    assert description.clusters["example_ids"][2] == ["2030"]


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_signed_matrices_get_keywords_from_their_positive_columns(form):
    X = np.repeat([[2.0, -1, 0], [-1, 3, 0]], 5, axis=0)
    summary = summary_of_matrix(
        form(X), np.repeat([0, 1], 5), words=Words(["up", "down", "unused"])
    )
    assert described(summary).clusters["keywords"].tolist() == [["up"], ["down"]]


def test_no_text_is_kept_on_request():
    texts, leaves = generate()
    summary = summary_of(
        texts, leaves, columns={"id": [f"d{i}" for i in range(160)]}, keep_text=False
    )
    assert not any(text in str(plain(summary)) for text in texts)
    assert not any(summary.excerpts.documents["text"])
    first = described(summary).clusters.iloc[0]
    assert first["examples"] == []
    assert not any(summary.excerpts.documents["id"])
    assert "dark matter" not in str(plain(summary))


def test_merging_adds_documents_leaves_and_terms():
    old_texts, old_leaves = generate([SKY, FOOD], 40)
    new_texts, new_leaves = generate([FOOD, SPORT], 20, seed=1)
    vectorizer = fitted_vectorizer(old_texts)
    old = summary_of([*old_texts, ""], [*old_leaves, -1], vectorizer=vectorizer)
    extended = vectorizer.extended(new_texts)[0]
    merged = merge_summaries(old, summary_of(new_texts, new_leaves + 1, 4, vectorizer=extended))
    both = summary_of(old_texts + new_texts, [*old_leaves, *new_leaves + 1], 4, vectorizer=extended)
    for name in ("sizes", "counts", "leaf_totals", "term_totals"):
        assert plain(merged)[name] == plain(both)[name]
    assert merged.vocabulary.names == both.vocabulary.names
    assert set(described(merged).map["text"]) == set(described(both).map["text"])
    assert merged.n_noise == 1
    clusters = described(merged).clusters
    assert "olive oil" in clusters["keywords"][1]
    assert set(clusters["keywords"][2][:8]) == set(SPORT)
    assert set(clusters["examples"][1]) == set(described(old).clusters["examples"][1])


def test_merging_summaries_without_names_or_documents():
    X = np.random.default_rng(0).normal(size=(10, 3))
    old, new = summary_of_matrix(X, np.arange(10) % 2), summary_of_matrix(X, np.full(10, -1), 2)
    description = described(merge_summaries(old, new))
    assert (description.n_documents, description.n_noise) == (20, 10)
    assert description.clusters["size"].tolist() == [5, 5]


@pytest.mark.parametrize("seed", range(3))
def test_products_with_equal_dense_ones(seed):
    rng = np.random.default_rng(seed)
    rows, targets, groups = (
        rng.poisson(0.5, (30, 9)),
        rng.poisson(1, (4, 9)),
        rng.integers(4, size=30),
    )
    found = products_with(sp.csr_array(rows), groups, sp.csr_array(targets))
    assert_array_equal(found, (rows * targets[groups]).sum(axis=1))
