"""Each topic's share of copies."""

import dask
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal

import dskclust as dc
from dskclust._describe import Repeats
from dskclust._methods.topics import partitions
from tests.topics import topic_corpus


def sketch(keys, leaves):
    return Repeats.of(keys, leaves, 3)


def test_large_leaves_are_estimated_alike_in_any_order():
    rng = np.random.default_rng(0)
    unique = rng.integers(2**40, size=20_000)
    flooded = np.append(unique[:10_000], np.full(10_000, 2**40 - 1))
    keys = np.concatenate([unique, flooded, np.repeat(unique[:5_000], 4)])
    leaves = np.repeat(np.arange(3), 20_000)
    whole = sketch(keys, leaves)
    a, b, c = (sketch(keys[i], leaves[i]) for i in np.split(rng.permutation(60_000), 3))
    assert_equal(vars(a + b + c), vars(whole))
    assert len(whole.entries) == 3 * 4096
    assert whole.by_leaf()[0] == 0
    assert_allclose(whole.by_leaf() / 20_000, [0, 0.5, 0.75], atol=0.03)


def test_rows_can_be_taken_out_and_leaves_renumbered():
    keys, leaves = np.array([5, 5, 5, 7, 7, 9]), np.array([0, 0, 0, 1, 1, -1])
    rest = sketch(keys, leaves) - sketch(keys[3:4], leaves[3:4])
    assert rest.renumbered(np.array([2, 0, 1])).by_leaf().tolist() == [0, 0, 2]


def counted_by_pandas(result, texts):
    table = pd.DataFrame({"cluster": result.predict(texts), "text": texts}).query("cluster >= 0")
    return table.duplicated().groupby(table["cluster"]).mean()


@pytest.mark.parametrize("learnt_from", [300, 100_000])
def test_copies_are_counted_over_blocks_updates_and_edits(learnt_from, monkeypatch, tmp_path):
    monkeypatch.setattr(partitions, "_LEARNED_ROWS", learnt_from)
    texts = list(topic_corpus(2_000, 4, length=60)[0])
    texts += [texts[0]] * 500
    with dask.config.set({"dskclust.block-size": "50kB"}):
        result = dc.cluster(texts, n_clusters=4, output=tmp_path / "out")
    assert_allclose(result.clusters["copies"], counted_by_pandas(result, texts), atol=0.02)
    assert list(pd.read_csv(tmp_path / "out/clusters.csv"))[-2:] == ["copies", "check"]
    later = [text.upper() for text in texts[:400]]
    merged = dc.load(tmp_path / "out").update(later).merge([0, 1, 2, 3])
    assert merged.clusters["copies"].item() == pytest.approx(900 / 2_900, abs=0.02)


def test_corrected_copies_take_their_share_along():
    texts = list(topic_corpus(400, 2, length=60)[0])
    later = pd.DataFrame({"id": range(1_000, 1_100), "text": texts[0]})
    first = pd.DataFrame({"id": range(399), "text": texts[1:]})
    before = dc.cluster(first, n_clusters=2).update(later)
    old = before.labels.iloc[0]
    after = before.correct(later[:1].assign(correction=before.clusters["name"][1 - old]))
    assert after.clusters["copies"][old] < 0.02
    repeated = after.clusters["copies"] * after.clusters["size"]
    assert repeated[1 - old] == pytest.approx(99, abs=3)
