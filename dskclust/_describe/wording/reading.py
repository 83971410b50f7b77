"""Reading the sample for what counts of terms cannot tell: phrases, negations and boilerplate."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dskclust._describe.excerpts import NO_SPAN, lengths_of
from dskclust._describe.rows import entry_rows, ranks_by, used_columns, values_at, with_data
from dskclust._describe.sample import Sample, both_ends
from dskclust._describe.sizes import sizes_by
from dskclust._describe.summary import Phrases, Vocabulary
from dskclust._describe.trends import numbered_names
from dskclust._describe.wording.authors import in_authors_names
from dskclust._describe.wording.negation import Scopes, find_scopes
from dskclust._describe.wording.phrases import (
    by_leaf,
    count_phrases,
    repeated_texts,
    whole_phrases,
    word_forms,
)
from dskclust._describe.wording.spelling import learn_spelling
from dskclust._describe.wording.units import (
    Units,
    Uses,
    find_uses,
    in_order,
    split_units,
)
from dskclust._describe.wording.weights import term_weights
from dskclust._describe.wording.words import Words
from dskclust._numeric.matrix import Block, Ints, as_block
from dskclust.text import function_words
from dskclust.text._count import count_tokens
from dskclust.text._languages.forms import without_particles
from dskclust.text._tokens.strings import strings

_HEAD, _TAIL = 500, 200
_MANY_COPIES = 10
# Below this share of a term's uses, its negations could never change a name.
_LEAST_NEGATED = 0.1


class Reading(NamedTuple):
    """These are fields of a `Summary`."""

    vocabulary: Vocabulary
    phrases: Phrases
    negated: Block


class Texts(NamedTuple):
    """The part of the sample that is read."""

    picks: NDArray[np.void]
    texts: pa.Array
    units: Units


def texts_to_read(sample: Sample, n_leaves: int, words: Words) -> Texts:
    """Only a bounded number of characters is read from each leaf."""
    leaves, whole = sample.picks["leaf"], sample.documents["text"]
    budget = np.clip(3_000_000 // max(n_leaves, 1), 500, 60_000)
    lengths = lengths_of(whole).clip(max=_HEAD + _TAIL)
    before = np.cumsum(lengths) - lengths
    is_read = before - before[np.searchsorted(leaves, leaves)] < budget
    rows = np.flatnonzero(is_read & (leaves >= 0))
    texts = strings([both_ends(text, _HEAD, _TAIL) for text in whole[rows]])
    cleaned = words.vectorizer.cleaned(texts) if words.vectorizer else texts
    return Texts(sample.picks[rows], texts, split_units(cleaned))


def read_sample(read: Texts, counts: Block, words: Words, keep_text: bool) -> Reading:
    """`counts` is leaves x terms. The columns that occur in it are the vocabulary."""
    (picks, texts, units), columns, vectorizer = read, used_columns(counts), words.vectorizer
    names = words.names(columns)
    found = _term_uses(units, columns, names, vectorizer)
    scopes = find_scopes(units, found, vectorizer.languages if vectorizer else [])
    is_author = in_authors_names(units, texts)
    leaves, copies = picks["leaf"][units.owners], picks["copies"][units.owners]
    runs = {1: word_forms(units, scopes)}
    # A phrase is copied from the documents, and may be the whole of a short one.
    if keep_text:
        totals = np.bincount(picks["leaf"], picks["copies"])[picks["leaf"]]
        is_repeated = picks["copies"] >= np.maximum(_MANY_COPIES, totals / 5)
        runs |= whole_phrases(units, scopes)
        for length, firsts in repeated_texts(units, scopes, is_repeated).items():
            runs[length] = np.append(runs[length], np.setdiff1d(firsts, runs[length]))
    runs = {length: firsts[~is_author[firsts]] for length, firsts in runs.items()}
    phrases = count_phrases(runs, units, scopes, leaves, copies, counts)
    negated = _negated_counts(scopes, leaves, copies, counts)
    by_column = _negated_names(units, scopes, used_columns(negated), keep_text)
    negations = [by_column.get(column, "") for column in columns.tolist()]
    spelling = learn_spelling(units, texts)
    weights = term_weights(units, found, scopes.terms, is_author, counts.shape[1])[columns]
    weights[[name in spelling.scraps for name in names]] = 0
    # Without the text, only words whose documents were counted may be shown.
    restored = spelling.restored if keep_text else list
    vocabulary = Vocabulary(columns, restored(names), restored(negations), weights)
    return Reading(vocabulary, replace(phrases, names=restored(phrases.names)), negated)


def count_spellings(sample: Sample, counts: Block, words: Words) -> Counter[str]:
    """The documents that hold each form of the terms in `counts`, copies included.

    All passages of a document count once. Their copies do not count, as they may be in it too.
    """
    vectorizer, documents = words.vectorizer, sample.documents
    tokens = vectorizer.analyzer.tokenizer.tokenize(strings(documents["text"].tolist()))
    n_forms = len(tokens.terms)
    entries = count_tokens(tokens.numbers, tokens.indptr, n_forms)
    rows = np.repeat(np.arange(len(documents)), np.diff(entries.indptr))
    if (documents["start"] == NO_SPAN).all():
        holders = sizes_by(entries.terms, sample.picks["copies"][rows], n_forms)
    else:
        owners = numbered_names(documents["id"].tolist())[1][rows]
        holders = np.bincount(np.unique(owners * n_forms + entries.terms) % n_forms, None, n_forms)
    is_form = np.isin(vectorizer.columns_of(tokens.terms), counts.indices)
    forms = without_particles(tokens.terms) if vectorizer.settings.stem else tokens.terms
    found: Counter[str] = Counter()
    for word, n in zip(forms.filter(is_form).to_pylist(), holders[is_form].tolist(), strict=True):
        found[word] = max(found[word], n)
    return Counter(dict(sorted(found.items())))


def _term_uses(units: Units, columns: Ints, names: list[str], vectorizer: Any) -> Uses:
    """The uses of the terms, numbered by column: as they are named, and in their other forms."""
    dropped = frozenset().union(*map(function_words, vectorizer.languages if vectorizer else []))
    # The term of "vitamin A" is not the article.
    sought = ["" if len(name) == 1 and name in dropped else name for name in names]
    named = find_uses(units, sought, exact=True)
    named = named._replace(numbers=columns[named.numbers])
    if vectorizer is None or not vectorizer.settings.stem:
        return named
    others = np.flatnonzero(~named.covered(len(units)) & ~units.unspaced)
    numbers = units.words.numbers[others]
    occurring = np.flatnonzero(np.bincount(numbers))
    distinct = units.words.firsts[occurring]
    spans = zip(units.starts[distinct].tolist(), units.stops[distinct].tolist(), strict=True)
    words = [units.text[start:stop] for start, stop in spans]
    found = vectorizer.columns_of(words)
    is_term = np.isin(found, columns) & ~np.array([word in dropped for word in words], bool)
    column_of_word = np.full(len(units.words.firsts), -1)
    column_of_word[occurring[is_term]] = found[is_term]
    forms = Uses(others, others, column_of_word[numbers])
    return in_order([named, forms.where(forms.numbers >= 0)])


def _negated_counts(scopes: Scopes, leaves: Ints, copies: Ints, counts: Block) -> Block:
    """Estimate each leaf's negated uses. The whole sample's share is a prior worth one use."""
    negative = scopes.terms.where(scopes.is_negated)
    related = scopes.terms.where(np.isin(scopes.terms.numbers, negative.numbers, kind="table"))
    negated, seen = (by_leaf(uses, leaves, copies, counts.shape) for uses in (negative, related))
    overall = negated.sum(axis=0) / (seen.sum(axis=0) + 1)
    where = entry_rows(counts), counts.indices
    shares = (values_at(negated, *where) + overall[counts.indices]) / (values_at(seen, *where) + 1)
    return as_block(with_data(counts, counts.data * shares * (shares >= _LEAST_NEGATED)))


def _negated_names(units: Units, scopes: Scopes, terms: Ints, keep_text: bool) -> dict[int, str]:
    """Each term as it is most often negated or, with no text, hyphened to its usual negation."""
    at = np.flatnonzero(scopes.is_negated & np.isin(scopes.terms.numbers, terms, kind="table"))
    words, wholes, signs = (uses.where(at) for uses in scopes)
    lengths = wholes.lasts - wholes.firsts + 1
    # The same word, negation and length are nearly always the same words.
    kinds = np.rec.fromarrays(
        [words.numbers, units.hashes[words.firsts], units.hashes[signs.firsts], lengths]
    )
    _, first, n = np.unique(kinds, return_index=True, return_counts=True)
    names = {}
    for i in first[ranks_by(words.numbers[first], -n, lengths[first]) == 0].tolist():
        parts = sorted(
            (uses.firsts[i], uses.lasts[i] - uses.firsts[i] + 1) for uses in (words, signs)
        )
        hyphened = "-".join(units.spelled(*part) for part in parts).replace(" ", "-")
        name = units.spelled(wholes.firsts[i], lengths[i]) if keep_text else hyphened
        names[int(words.numbers[i])] = name
    return names
