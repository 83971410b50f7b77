"""What may be shown of documents whose text is left out: no id, and nothing that few of them hold.

The summary itself keeps its counts, so that a word or a group appears once updates make it common.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.excerpts import Excerpts
from dskclust._describe.rows import with_data
from dskclust._describe.summary import Summary, Vocabulary
from dskclust._describe.trends import OTHER_GROUPS, GroupCounts
from dskclust._describe.wording.words import Words
from dskclust._numeric.matrix import Block, Floats, Ints, as_block

LEAST_DOCUMENTS = 10
# A large collection's sample may miss a word. In this many documents, a term's commonest
# spelling is taken to be in ten.
_FREQUENT = 100


def without_text(summary: Summary, words: Words | None) -> Summary:
    """Mark a summary as one whose text is left out, by giving it each term's `frequency`."""
    if words is None or words.vectorizer is None:
        return replace(summary, frequency=summary.term_totals)
    return replace(summary, frequency=words.vectorizer.document_frequency)


def disclosed(summary: Summary) -> Summary:
    """The part of a summary that the tables and the report are drawn from."""
    if summary.frequency is None:
        return summary
    is_term_shown, is_form_shown = _common_spellings(summary, summary.frequency)
    phrases = summary.phrases.take(np.flatnonzero(is_form_shown))
    vocabulary = summary.vocabulary
    forms = defaultdict(set)
    for form, column in zip(phrases.names, phrases.terms.indices.tolist(), strict=True):
        forms[column].add(form)
    rows = np.flatnonzero(is_term_shown[vocabulary.columns])
    columns, names = vocabulary.columns[rows], [vocabulary.names[row] for row in rows]
    # A negated term is spelt with one of its forms, which may be a rare one.
    negated = [
        vocabulary.negated[row] if _holds_any(vocabulary.negated[row], {name, *forms[at]}) else ""
        for row, at, name in zip(rows, columns.tolist(), names, strict=True)
    ]
    is_negation_shown = np.zeros_like(is_term_shown)
    is_negation_shown[columns] = [bool(spelling) for spelling in negated]
    return replace(
        summary,
        counts=_in_columns(summary.counts, is_term_shown),
        negated=_in_columns(summary.negated, is_negation_shown),
        vocabulary=Vocabulary(columns, names, negated, vocabulary.weights[rows]),
        phrases=phrases,
        excerpts=_bare_points(summary.excerpts),
        groups=summary.groups and _large_groups(summary.groups),
    )


def may_show(summary: Summary) -> Callable[[str], bool]:
    """A test of whether a stored automatic name or keyword is made of words that may be shown."""
    if summary.frequency is None:
        return lambda text: True
    shown = disclosed(summary)
    labels = {*shown.vocabulary.names, *shown.vocabulary.negated, *shown.phrases.names}
    return lambda text: labels.issuperset(text.split(", "))


def _common_spellings(
    summary: Summary, frequency: Floats
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Flag the terms whose names are in enough documents, and the word forms that are.

    A term's `frequency` counts all its forms together, so each spelling is checked as well.
    """
    phrases, vocabulary = summary.phrases, summary.vocabulary
    is_form = phrases.is_form & (np.diff(phrases.terms.indptr) == 1)
    terms = np.append(phrases.terms.indices, 0)[phrases.terms.indptr[:-1]]
    spellings = summary.spellings
    if spellings is None:
        spellings = _estimated_spellings(summary, frequency, terms, is_form)

    def are_common(words: list[str]) -> NDArray[np.bool_]:
        return np.array([spellings[word] for word in words]) >= LEAST_DOCUMENTS

    is_term_shown = frequency >= LEAST_DOCUMENTS
    is_frequent = frequency[vocabulary.columns] >= _FREQUENT
    is_term_shown[vocabulary.columns] &= is_frequent | are_common(vocabulary.names)
    return is_term_shown, is_form & are_common(phrases.names) & is_term_shown[terms]


def _estimated_spellings(
    summary: Summary, frequency: Floats, terms: Ints, is_form: NDArray[np.bool_]
) -> Counter[str]:
    """For a summary that has no count: share out each term's documents as its forms' uses are."""
    uses, vocabulary = summary.phrases.counts.sum(axis=0) * is_form, summary.vocabulary
    shares = uses / np.maximum(np.bincount(terms, uses)[terms], 1e-9)
    of_forms = np.where(is_form, frequency[terms] * shares, 0)
    words = vocabulary.names + summary.phrases.names
    documents = np.append(frequency[vocabulary.columns], of_forms).astype(np.int64)
    return Counter(dict(zip(words, documents.tolist(), strict=True)))


def _holds_any(text: str, spellings: set[str]) -> bool:
    return not spellings.isdisjoint(text.split("-"))


def _in_columns(counts: Block, is_kept: NDArray[np.bool_]) -> Block:
    kept = with_data(counts, counts.data * is_kept[counts.indices]).copy()
    kept.eliminate_zeros()
    return as_block(kept)


def _large_groups(groups: GroupCounts) -> GroupCounts:
    is_large = groups.counts.sum(axis=0) >= LEAST_DOCUMENTS
    names = np.where(is_large, np.array(groups.names, object), OTHER_GROUPS).tolist()
    return GroupCounts.added([replace(groups, names=names)], groups.counts.shape[0] - 1)


def _bare_points(excerpts: Excerpts) -> Excerpts:
    """The map's points alone. A time or a group could tell which document one is."""
    points = excerpts.take(np.flatnonzero(~np.isnan(excerpts.places[:, 0])))
    blank = [""] * len(points.ids)
    return replace(
        points,
        ranks=np.full_like(points.ranks, -1),
        ids=blank,
        texts=blank,
        times=np.full_like(points.times, np.datetime64("NaT")),
        groups=blank,
    )
