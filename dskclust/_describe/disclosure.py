"""What may be shown of documents whose text is left out: no id, and nothing that few of them hold.

The summary itself keeps its counts, so that a word or a group appears once updates make it common.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.excerpts import Excerpts, blank_documents
from dskclust._describe.rows import with_data
from dskclust._describe.sizes import rounded
from dskclust._describe.summary import Summary, Vocabulary
from dskclust._describe.trends import GroupCounts, others_of
from dskclust._describe.wording.words import Words
from dskclust._numeric.matrix import Block, Floats, as_block

LEAST_DOCUMENTS = 10
# A sample may miss a spelling. If a term is in this many documents, its commonest spelling is
# assumed to be in `LEAST_DOCUMENTS`.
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
    spellings = summary.spellings
    if spellings is None:
        spellings = _estimated_spellings(summary, summary.frequency)
    frequency = summary.frequency
    if summary.n_passages is not None:
        # One document may hold a term in any number of passages, so only `spellings` can tell.
        frequency = frequency.clip(max=LEAST_DOCUMENTS)
    vocabulary = _common_terms(summary.vocabulary, frequency, spellings)
    is_shown, is_negation_shown = np.zeros((2, len(summary.frequency)), bool)
    is_shown[vocabulary.columns] = True
    is_negation_shown[vocabulary.columns] = [bool(text) for text in vocabulary.negated]
    phrases = summary.phrases
    is_common = phrases.is_form & _are_common(phrases.names, spellings)
    return replace(
        summary,
        counts=_in_columns(summary.counts, is_shown),
        negated=_in_columns(summary.negated, is_negation_shown),
        vocabulary=vocabulary,
        phrases=phrases.take(np.flatnonzero(is_common & (phrases.terms @ is_shown > 0))),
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


def _common_terms(vocabulary: Vocabulary, frequency: Floats, spellings: Counter[str]) -> Vocabulary:
    """A term's `frequency` counts all its forms together, so its spellings are checked as well."""
    documents = frequency[vocabulary.columns]
    is_common = (documents >= _FREQUENT) | _are_common(vocabulary.names, spellings)
    rows = np.flatnonzero(is_common & (documents >= LEAST_DOCUMENTS))
    # Of "not-working", the negation is a function word, which has no count.
    rare = {word for word, n in spellings.items() if n < LEAST_DOCUMENTS}
    names, negated = [], []
    for row in rows.tolist():
        name, text = vocabulary.names[row], vocabulary.negated[row]
        names.append(name)
        negated.append(text if rare.isdisjoint(set(text.split("-")) - {name}) else "")
    return Vocabulary(vocabulary.columns[rows], names, negated, vocabulary.weights[rows])


def _are_common(words: list[str], spellings: Counter[str]) -> NDArray[np.bool_]:
    return np.array([spellings[word] for word in words]) >= LEAST_DOCUMENTS


def _estimated_spellings(summary: Summary, frequency: Floats) -> Counter[str]:
    """For a summary that has no count: share out each term's documents as its forms' uses are."""
    vocabulary, forms = summary.vocabulary, summary.phrases
    forms = forms.take(np.flatnonzero(forms.is_form))
    uses = forms.counts.sum(axis=0)
    documents_per_use = frequency / np.maximum(uses @ forms.terms, 1e-9)
    documents = np.append(frequency[vocabulary.columns], uses * (forms.terms @ documents_per_use))
    return Counter(dict(zip(vocabulary.names + forms.names, map(int, documents), strict=True)))


def _in_columns(counts: Block, is_kept: NDArray[np.bool_]) -> Block:
    kept = with_data(counts, counts.data * is_kept[counts.indices]).copy()
    kept.eliminate_zeros()
    return as_block(kept)


def _large_groups(groups: GroupCounts) -> GroupCounts:
    is_large = rounded(groups.counts.sum(axis=0)) >= LEAST_DOCUMENTS
    names = [name if is_large[i] else others_of(name) for i, name in enumerate(groups.names)]
    return GroupCounts.added([replace(groups, names=names)], groups.counts.shape[0] - 1)


def _bare_points(excerpts: Excerpts) -> Excerpts:
    """The map's points alone. A time or a group could tell which document one is."""
    points = excerpts.take(np.flatnonzero(~np.isnan(excerpts.places[:, 0])))
    documents = blank_documents(len(points.keys))
    return replace(points, ranks=np.full_like(points.ranks, -1), documents=documents)
