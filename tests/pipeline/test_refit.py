"""A fit that starts from an earlier result."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

import dskclust as dc
from tests.topics import topic_corpus

OLD, OLD_TOPICS = topic_corpus(None, 8, topics=np.arange(900) % 6)
LATER, LATER_TOPICS = topic_corpus(None, 8, seed=1, topics=1 + np.arange(1_400) % 7)


def cluster_of(result, topics, topic):
    return int(result.labels[topics == topic].mode()[0])


@pytest.fixture(scope="module")
def old():
    result = dc.cluster(OLD)
    ids = [cluster_of(result, OLD_TOPICS, topic) for topic in range(6)]
    result = result.merge(ids[1:3]).rename({ids[0]: "Old news", min(ids[1:3]): "Both"})
    return result.rename({int(result.clusters["theme"][ids[3]]): "Wide"}, level="theme")


def test_topics_keep_their_ids_and_names_and_new_ones_appear(old, n_partitions, caplog, tmp_path):
    result = dc.cluster(LATER, like=old, n_partitions=n_partitions, output=tmp_path / "out")
    for topic in range(1, 6):
        number = cluster_of(old, OLD_TOPICS, topic)
        assert np.mean(result.labels[topic == LATER_TOPICS] == number) > 0.98
        columns = ["name", "theme"]
        assert list(result.clusters.loc[number, columns]) == list(old.clusters.loc[number, columns])
    assert {cluster_of(result, LATER_TOPICS, topic) for topic in (6, 7)} == {6, 7}
    assert "Wide" in set(result.themes["name"])
    assert "drops their names: 'Old news'" in caplog.text
    assert result.matches["match"].value_counts().to_dict() == {"kept": 4, "new": 2, "gone": 1}
    loaded = dc.load(tmp_path / "out")
    pd.testing.assert_frame_equal(loaded.matches, result.matches)
    assert_array_equal(loaded.predict(LATER), result.labels)


def test_refits_in_a_row_change_nothing(old):
    result = old
    for seed in range(3):
        result = dc.cluster(OLD, like=result, random_state=seed)
    assert set(result.matches["match"]) == {"kept"}
    assert np.mean(result.labels == old.labels) > 0.99


def test_categories_and_corrections_carry_over_even_if_their_documents_are_absent():
    labels = [f"T{topic}" if row < 30 else None for row, topic in enumerate(OLD_TOPICS)]
    labels[0], listed = "T3", [f"T{topic}" for topic in range(6)]
    frame = pd.DataFrame({"text": OLD, "reason": labels})
    old = dc.cluster(frame, categories=listed, label_column="reason")
    result = dc.cluster(LATER, like=old)
    assert result.clusters["name"][:6].tolist() == listed
    assert result.clusters["found"].tolist() == [False] * 6 + [True] * 2
    assert adjusted_rand_score(LATER_TOPICS, result.labels) > 0.97
    assert result.predict(OLD[:2]).tolist() == [3, 1]


def test_a_result_without_text_stays_without():
    result = dc.cluster(LATER, like=dc.cluster(OLD, keep_text=False))
    assert not result.clusters["examples"].map(len).any()


def test_a_new_list_is_refused(old):
    with pytest.raises(ValueError, match="keeps the earlier categories"):
        dc.cluster(LATER, like=old, categories=["Refund"])
