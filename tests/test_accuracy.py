from math import sqrt

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from dskclust.metrics import accuracy_report


def test_the_report_equals_scikit_learn_and_wilsons_formula():
    rng, names = np.random.default_rng(0), list("abcd")
    true = rng.choice(names, 200)
    given = np.where(rng.random(200) < 0.6, true, rng.choice(names, 200))
    report, share, z = accuracy_report(true, given), np.mean(true == given), 1.959964
    half = z * sqrt(share * (1 - share) / 200 + z**2 / (4 * 200**2))
    ends = [(share + z**2 / 400 + sign * half) / (1 + z**2 / 200) for sign in (-1, 1)]
    assert (report.accuracy, report.interval) == (share, pytest.approx(ends))

    precision, recall, _, support = precision_recall_fscore_support(true, given)
    table = report.categories.set_index("name").loc[names, ["precision", "recall", "true"]]
    assert table.to_numpy() == pytest.approx(np.c_[precision, recall, support])

    matrix, mistakes = confusion_matrix(true, given), report.confusions
    counts = [matrix[names.index(a), names.index(b)] for a, b, _ in mistakes.to_numpy()]
    assert mistakes["documents"].tolist() == counts == sorted(counts, reverse=True)
    assert sum(counts) == 200 - matrix.trace()


def test_case_spaces_and_underscores_do_not_count_but_signs_do():
    report = accuracy_report(
        ["lost_card", " LostCard", "STRASSE", "C"], ["Lost card", "Lost card", "Straße", "C++"]
    )
    assert report.accuracy == 3 / 4
    assert report.confusions.to_numpy().tolist() == [["C", "C++", 1]]


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, "", " "])
def test_no_label_is_not_scored_and_no_topic_is_wrong(missing):
    report = accuracy_report(["a", "b", missing], ["a", missing, "a"])
    assert (report.n_documents, report.accuracy) == (2, 0.5)
    assert report.categories["precision"].tolist() == pytest.approx([1, np.nan], nan_ok=True)
    assert report.confusions["given"].isna().tolist() == [True]


def test_all_right_and_all_in_no_topic():
    assert accuracy_report(["a"], ["A"]).confusions.empty
    assert accuracy_report(["a"], [None]).accuracy == 0


@pytest.mark.parametrize(
    ("true", "message"), [(["a"], "shapes are"), ([None, ""], "holds no label")]
)
def test_labels_that_cannot_be_scored(true, message):
    with pytest.raises(ValueError, match=message):
        accuracy_report(true, ["a", "b"])
