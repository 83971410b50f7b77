import numpy as np
import pytest

import dskclust as dc
from dskclust._methods import build_method
from dskclust._methods.topics import waiting
from dskclust._runtime.matrices import as_row_blocks
from tests.topics import topic_counts

METHOD = build_method("dsnn", {})
WORDS = {
    "printer": "printer toner paper jam tray ink cartridge scanner duplex driver",
    "login": "login password token username session account lockout reset captcha profile",
    "invoice": "invoice payment receipt refund discount overdue billing charge tax subscription",
    "parcel": "parcel courier depot customs delivery shipment tracking postage pallet freight",
}
OLD = ["printer", "login", "invoice"]


def tickets(topics, seed):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(WORDS[topic].split(), 5, replace=False)) for topic in topics]


def counts(topics, seed):
    return topic_counts(None, 5, seed=seed, topics=np.array(topics))[0]


@pytest.fixture(scope="module")
def model():
    return METHOD.fit(as_row_blocks(counts(np.arange(800) % 4, 0))).model


def test_three_documents_a_day_become_a_cluster_across_saves(tmp_path):
    result, n_counted = dc.cluster(tickets(OLD * 40, 0)), 0
    for day in range(1, 11):
        result.update(tickets(["parcel"] * 3 + OLD, day)).save(tmp_path / str(day))
        result = dc.load(tmp_path / str(day))
        n_counted += (result.labels == 3).sum()
    assert result.n_clusters == 4
    assert (result.labels == 3).tolist() == [True] * 3 + [False] * 3
    assert result.clusters["size"].iloc[3] == n_counted


def test_without_text_no_row_is_kept():
    result = dc.cluster(tickets(OLD * 40, 0), keep_text=False)
    for day in range(1, 11):
        result = result.update(tickets(["parcel"] * 3 + OLD, day))
    assert result.n_clusters == 3


def test_a_row_waits_or_is_in_a_profile_but_not_both(model):
    for day in range(1, 4):
        model = METHOD.update(model, as_row_blocks(counts([4, 4, 0, 1, 2, 3], day))).model
    assert model.waiting.shape[0] >= 6
    assert model.sums.sizes.sum() + model.waiting.shape[0] <= 800 + 18


def test_the_waiting_rows_are_bounded_and_ignore_row_order(model, monkeypatch):
    monkeypatch.setattr(waiting, "_MOST_ROWS", 5)
    batch = counts([4] * 8, 1)
    first, second = (
        METHOD.update(model, as_row_blocks(rows)).model.waiting for rows in (batch, batch[::-1])
    )
    assert first.shape[0] == 5
    assert (first != second).nnz == 0


@pytest.mark.parametrize("keep_text", [True, False])
def test_a_small_update_learns_a_word_of_one_document_only_if_text_is_kept(keep_text):
    result = dc.cluster(tickets(OLD * 40, 0), keep_text=keep_text)
    updated = result.update(["printer toner pallet", "login token"])
    assert ("pallet" in updated.vectorizer.get_feature_names_out()) == keep_text
