"""A list of categories and a label column, from the user's side."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import dskclust as dc
from dskclust._methods.topics import partitions
from dskclust.pipeline.inputs.categories import in_words, read_categories
from tests.topics import WORDS, topic_corpus

TEXTS, TOPICS = topic_corpus(900, 5)
NAMES = [f"{WORDS[400 + 120 * i]}_{WORDS[401 + 120 * i]}".title() for i in range(5)]


def labelled(rows, names=NAMES):
    labels = [names[topic] if row in rows else None for row, topic in enumerate(TOPICS)]
    return pd.DataFrame({"text": TEXTS, "reason": labels})


@pytest.fixture(scope="module")
def result():
    listed = {"name": [NAMES[2], "Mortgage", NAMES[0]], "theme": ["Money", "money", None]}
    return dc.cluster(TEXTS, categories=pd.DataFrame(listed))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("lost_or_stolen_card", "lost or stolen card"),
        ("ResetPassword", "Reset Password ResetPassword"),
        ("IPOwnership", "IP Ownership IPOwnership"),
        ("CPUs", "CPUs"),
        ("退款", "退款"),
    ],
)
def test_names_are_read_as_words(name, words):
    assert in_words(name) == words


def test_categories_come_first_and_the_rest_is_found(result):
    clusters = result.clusters
    assert clusters["name"][:3].tolist() == [NAMES[2], "Mortgage", NAMES[0]]
    assert clusters["found"].tolist() == [False] * 3 + [True] * 3
    assert clusters["size"][1] == 0
    assert result.themes["name"][clusters["theme"][:2]].tolist() == ["Money"] * 2
    assert np.mean((result.labels == 0) == (TOPICS == 2)) > 0.99


def test_categories_survive_saving_edits_and_updates(result, tmp_path):
    result.merge([3, 4]).update(topic_corpus(300, 6, seed=1)[0]).save(tmp_path / "out")
    loaded = dc.load(tmp_path / "out").rename(tmp_path / "out" / "clusters.csv")
    assert loaded.clusters["name"][:3].tolist() == result.clusters["name"][:3].tolist()
    assert loaded.clusters["found"].tolist() == [False] * 3 + [True] * 3
    assert np.mean((loaded.predict(TEXTS) == 2) == (TOPICS == 0)) > 0.99
    assert (~result.cut(result.n_clusters).clusters["found"]).sum() == 3


def test_an_empty_category_is_named_and_can_be_filled(caplog, tmp_path):
    result = dc.cluster(TEXTS, categories=[NAMES[0], "Mortgage"])
    assert "no evidence for these categories: 'Mortgage'" in caplog.text
    assert result.documents(1).empty
    assert result.export(tmp_path / "all.xlsx") == len(TEXTS)
    sheet = pd.DataFrame({"id": np.flatnonzero(TOPICS == 3)[:20], "correction": "mortgage"})
    assert np.mean(result.correct(sheet).labels[TOPICS == 3] == 1) > 0.8


def test_only_categories_leaves_no_document_out():
    result = dc.cluster([*TEXTS, "unheard", ""], categories=NAMES[:2], only_categories=True)
    assert set(result.labels) == {0, 1}
    assert result.update(topic_corpus(300, 7, seed=1)[0]).n_clusters == 2


@pytest.mark.parametrize("is_sampled", [False, True])
def test_labelled_rows_keep_their_labels_and_teach_the_rest(is_sampled, monkeypatch):
    if is_sampled:
        monkeypatch.setattr(partitions, "_LEARNED_ROWS", 250)
    frame = labelled(range(40), list("ABCDE"))
    frame.loc[0, "reason"] = wrong = "ABCDE"[TOPICS[0] - 1]
    result = dc.cluster(frame, label_column="reason")
    names = result.table["name"]
    assert names[0] == wrong
    assert names[:40].tolist() == frame["reason"][:40].tolist()
    assert np.mean(names == np.array(list("ABCDE"))[TOPICS]) > 0.95
    assert_array_equal(result.predict(TEXTS), result.labels)
    assert_array_equal(result.clusters["size"], np.bincount(result.labels + 1)[1:])


def test_the_labelled_rows_of_an_update_keep_their_labels():
    result = dc.cluster(labelled(range(40)), label_column="reason")
    texts, topics = topic_corpus(50, 5, seed=1)
    wrong = NAMES[topics[0] - 1]
    updated = result.update(pd.DataFrame({"text": texts, "reason": [wrong] + [None] * 49}))
    assert updated.table["name"][0] == wrong


@pytest.mark.parametrize(
    ("file", "content"),
    [("list.txt", "Lost card\nRefund\n"), ("list.csv", "Name;Owner\nLost card;a\nRefund;b\n;\n")],
)
def test_lists_are_read_from_files(file, content, tmp_path):
    (tmp_path / file).write_text(content)
    assert [each.name for each in read_categories(tmp_path / file)] == ["Lost card", "Refund"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"categories": ["Lost card", "lost_card"]}, "'Lost card' twice"),
        ({"categories": []}, "must list names"),
        ({"only_categories": True}, "needs categories or label_column"),
        ({"categories": NAMES[1:], "label_column": "reason"}, f"'{NAMES[0]}' \\(nearest"),
        ({"categories": NAMES, "n_clusters": 3}, "Leave out n_clusters"),
        ({"categories": NAMES, "method": "rachet"}, "default method"),
        ({"categories": ["Mortgage"], "only_categories": True}, "No document has a word"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        dc.cluster(labelled(range(40)), text_column="text", **options)
