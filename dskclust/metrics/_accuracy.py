"""How often a document's topic has the name that a person gave it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import binomtest

from dskclust._names import name_key


@dataclass(frozen=True, eq=False)
class AccuracyReport:
    """What `accuracy_report` gives.

    Attributes
    ----------
    n_documents : int
        The documents that have a true label.
    accuracy : float
        The share of them whose topic has that name.
    interval : tuple of float
        Wilson's 95% interval. It holds for the collection if the documents were drawn at random.
    categories : DataFrame
        For each `name`, commonest first: the documents that have it as their `true` label, that
        were `given` it, and that are `right`, then `precision` and `recall`. A share of no
        documents is NaN.
    confusions : DataFrame
        Each pair of a `true` label and another name that was `given`, with its number of
        `documents`, commonest first. `given` is missing for documents in no topic.

    Examples
    --------
    >>> accuracy_report(["Fee", "Fee", "Refund"], ["Fee", "Refund", "Refund"]).categories
         name  true  given  right  precision  recall
    0     Fee     2      1      1        1.0     0.5
    1  Refund     1      2      1        0.5     1.0
    """

    n_documents: int
    accuracy: float
    interval: tuple[float, float]
    categories: pd.DataFrame
    confusions: pd.DataFrame


def accuracy_report(labels_true: ArrayLike, names_pred: ArrayLike) -> AccuracyReport:
    """Compare true labels with the names of the documents' topics.

    Case, spaces and underscores do not count. Leave out the documents whose labels taught the
    model: they are right whatever it has learned.

    Parameters
    ----------
    labels_true : array-like of shape (n_documents,)
        The true name for each document. One that is missing or blank is not scored.
    names_pred : array-like of shape (n_documents,)
        The name of each document's topic, such as ``result.table["name"]``. A missing name is a
        document in no topic, which counts as wrong.

    Returns
    -------
    AccuracyReport

    Examples
    --------
    >>> true = ["lost_card", "lost_card", "refund", "refund", None]
    >>> report = accuracy_report(true, ["Lost card", "Refund", "Refund", "Refund", "Refund"])
    >>> report.n_documents, report.accuracy, [round(end, 2) for end in report.interval]
    (4, 0.75, [0.3, 0.95])
    >>> report.confusions
            true   given  documents
    0  Lost card  Refund          1
    """
    pairs = _pairs(labels_true, names_pred)
    is_right = pairs["true"] == pairs["given"]
    n_right, n_documents = int(is_right.sum()), len(pairs)
    low, high = binomtest(n_right, n_documents).proportion_ci(method="wilson")
    mistakes = pairs[~is_right].groupby(["true", "given"], dropna=False).size()
    return AccuracyReport(
        n_documents=n_documents,
        accuracy=n_right / n_documents,
        interval=(float(low), float(high)),
        categories=_categories(pairs["true"], pairs["given"], pairs["true"][is_right]),
        confusions=_commonest_first(mistakes.reset_index(name="documents"), "documents"),
    )


def _pairs(labels_true: ArrayLike, names_pred: ArrayLike) -> pd.DataFrame:
    """The `true` and `given` name of each document that has a true one, in one spelling each."""
    true, given = np.asarray(labels_true, dtype=object), np.asarray(names_pred, dtype=object)
    if true.ndim != 1 or true.shape != given.shape:
        raise ValueError(
            "labels_true and names_pred must each hold one name for every document, "
            f"but their shapes are {true.shape} and {given.shape}."
        )
    # The topics' own spellings come first, and so are the ones shown.
    codes, names = pd.factorize(np.concatenate([given, true]))
    spellings: dict[str, str | None] = {"": None}
    spelled = [spellings.setdefault(name_key(name), str(name)) for name in names]
    given, true = np.split(np.array([*spelled, None], dtype=object)[codes], 2)
    pairs = pd.DataFrame({"true": true, "given": given}).dropna(subset="true")
    if pairs.empty:
        raise ValueError("labels_true holds no label. Give the true name of some documents.")
    return pairs


def _categories(true: pd.Series, given: pd.Series, right: pd.Series) -> pd.DataFrame:
    columns = {"true": true, "given": given, "right": right}
    table = pd.DataFrame({title: names.value_counts() for title, names in columns.items()})
    table = table.fillna(0).astype(int).sort_index().rename_axis("name").reset_index()
    table["precision"] = table["right"] / table["given"]
    table["recall"] = table["right"] / table["true"]
    return _commonest_first(table, "true")


def _commonest_first(table: pd.DataFrame, count: str) -> pd.DataFrame:
    return table.sort_values(count, ascending=False, kind="stable", ignore_index=True)
