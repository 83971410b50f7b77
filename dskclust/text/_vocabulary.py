"""Merging the terms of all blocks into one pruned vocabulary, exactly and in bounded memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import Delayed
from numpy.typing import NDArray

from dskclust._runtime import Slot, Stage, lazy
from dskclust._runtime.shuffle import deliver
from dskclust.text._tokens.scan import MAX_DIGITS
from dskclust.text._tokens.strings import (
    Index,
    hash_strings,
    matching,
    number_strings,
)
from dskclust.text.settings import Settings

TERMS_PER_TASK = 1_000_000
# The documents that a code needs, or a word that joins a full vocabulary. Stray ids are in fewer.
_LEAST_DOCUMENTS = 5
_CODE = rf"^\pN+$|^(?:[^\pN ]*\pN){{{MAX_DIGITS + 1}}}[^ ]*$"


class EmptyVocabularyError(ValueError):
    """No term is left: the documents are empty, hold only stop words, or share no word.

    Examples
    --------
    >>> issubclass(EmptyVocabularyError, ValueError)
    True
    """


class WordTally(NamedTuple):
    """A row for each distinct word: the term that it counts for, and its number of uses.

    The documents that hold a term are the sum over its rows. Without stems, a word is its term.
    """

    terms: pa.Array
    words: pa.Array
    documents: NDArray[np.int64]
    uses: NDArray[np.int64]

    def take(self, rows: NDArray[np.integer]) -> "WordTally":
        terms, words = self.terms.take(rows), self.words.take(rows)
        return WordTally(terms, words, self.documents[rows], self.uses[rows])

    def summed(self, numbers: NDArray[np.uint32], rows: NDArray[np.uint32]) -> "WordTally":
        """Add up the rows with each number, under the term and the word of one of `rows`."""
        sums = (np.bincount(numbers, column).astype(np.int64) for column in self[2:])
        return WordTally(self.terms.take(rows), self.words.take(rows), *sums)


@dataclass(frozen=True)
class Limits:
    """The least and most documents that a term may be in, and the most terms.

    If `codes_among` is not 0, a number must also recur more often than it would by chance among
    that many documents.
    """

    min_documents: float
    max_documents: float
    max_terms: int | None
    codes_among: int = 0

    @classmethod
    def of(cls, settings: Settings, n_documents: int) -> "Limits":
        """The limits on terms to be learnt. With a given vocabulary, none are."""
        if settings.vocabulary is not None:
            return cls(1, 0, 0)
        least, most = (
            float(limit) if isinstance(limit, Integral) else limit * n_documents
            for limit in (settings.min_df, settings.max_df)
        )
        return cls(least, most, settings.max_features, n_documents if settings.symbols else 0)

    def allow(self, tally: WordTally) -> NDArray[np.bool_]:
        documents = tally.documents
        allowed = (documents >= max(self.min_documents, 1)) & (documents <= self.max_documents)
        if self.codes_among:
            codes = np.flatnonzero(matching(tally.terms, _CODE, allowed))
            digits = np.asarray(pc.count_substring_regex(tally.terms.take(codes), r"\pN"))
            # If each document held a random number of that length, one would recur this often.
            chance = self.codes_among / 10.0**digits
            support = np.clip(self.codes_among / 20, 2, _LEAST_DOCUMENTS)
            allowed[codes] &= documents[codes] >= np.floor(support + 3 * chance)
        return allowed


def merge_vocabularies(
    tallies: Sequence[Slot], sizes: Sequence[int], limits: Limits, known: pa.Array
) -> WordTally:
    """One row for each of the `known` terms that occurs and each other within `limits`, sorted.

    `sizes` are the lengths of the tallies. If they are too long to merge in one task, they are
    shuffled by a hash of the term, so that each shard can be pruned alone.
    """
    stage = Stage("merge_vocabulary", "merge the vocabulary")
    shards: Sequence[Delayed] = [lazy(load_tallies, group) for group in _groups(tallies, sizes)]
    if len(shards) > 1:
        sources = [lazy(route_terms, part, len(shards)) for part in shards]
        shards = deliver(stage, sources, len(shards)).parts
    combine = partial(prune_terms, limits=limits, known=known)
    return stage.reduce(prune_shard, combine, shards, limits=limits, known=known)


def _groups(tallies: Sequence[Slot], sizes: Sequence[int]) -> list[list[Slot]]:
    groups: list[list[Slot]] = []
    room = -1
    for tally, size in zip(tallies, sizes, strict=True):
        if size > room:
            groups.append([])
            room = TERMS_PER_TASK
        groups[-1].append(tally)
        room -= size
    return groups


def load_tallies(slots: Sequence[Slot]) -> WordTally:
    return _joined([slot.load() for slot in slots])


def route_terms(tally: WordTally, n_shards: int) -> tuple[NDArray[np.int64], WordTally]:
    tally = tally.summed(*number_strings(tally.words))
    return (hash_strings(tally.terms) >> np.uint64(32)).astype(np.int64) % n_shards, tally


def prune_shard(tally: WordTally, limits: Limits, known: pa.Array) -> WordTally:
    """Give each term one row, under its commonest word. Ties go to the shortest, then the first."""
    tally = tally.summed(*number_strings(tally.words))
    numbers, rows = number_strings(tally.terms)
    shared = np.flatnonzero(np.bincount(numbers)[numbers] > 1)
    shared = shared[pc.sort_indices(tally.words.take(shared)).to_numpy()]
    lengths = np.asarray(pc.utf8_length(tally.words.take(shared)))
    ranked = shared[np.lexsort((lengths, -tally.uses[shared]))]
    terms, best = np.unique(numbers[ranked], return_index=True)
    rows[terms] = ranked[best]
    return prune_terms(tally.summed(numbers, rows), limits=limits, known=known)


def prune_terms(*tallies: WordTally, limits: Limits, known: pa.Array) -> WordTally:
    """Prune and sort tallies that share no term. Ties for the last places go by spelling."""
    tally = _joined(tallies)
    is_known = np.asarray(pc.is_in(tally.terms, known))
    rows = np.flatnonzero(is_known | limits.allow(tally))
    rows = rows[pc.sort_indices(tally.terms.take(rows)).to_numpy()]
    if limits.max_terms is not None:
        new = np.flatnonzero(~is_known[rows])
        ranked = new[np.argsort(-tally.uses[rows[new]], kind="stable")]
        rows = np.delete(rows, ranked[limits.max_terms :])
    return tally.take(rows)


def appended(terms: pa.Array, words: pa.Array, tally: WordTally, cap: int | None) -> WordTally:
    """The known `terms` and `words`, and then those others of `tally` that there is room for."""
    columns = Index(terms).find(tally.terms)
    known = WordTally(terms, words, *np.zeros((2, len(terms)), np.int64))
    known.documents[columns[columns >= 0]] = tally.documents[columns >= 0]
    new = np.flatnonzero(columns < 0)
    if cap:
        new = new[_admitted(tally.documents[new], len(terms), cap)]
    return _joined([known, tally.take(new)])


def _admitted(documents: NDArray[np.int64], n_known: int, cap: int) -> NDArray[np.bool_]:
    """Which new terms get a column. Those in most documents go first.

    Beyond the cap, the documents needed double with each tenth of it. So batch after batch of
    fresh ids soon adds nothing, while a new topic, whose words are commoner, is still learnt.
    """
    order = np.argsort(-documents, kind="stable")
    beyond = n_known + np.arange(len(order)) - cap
    admitted = np.empty(len(order), np.bool_)
    doublings = np.log2(documents[order] / _LEAST_DOCUMENTS)
    admitted[order] = (beyond < 0) | (doublings >= beyond // max(cap // 10, 100))
    return admitted


def _joined(tallies: Sequence[WordTally]) -> WordTally:
    terms, words, documents, uses = zip(*tallies, strict=True)
    return WordTally(
        *map(pa.concat_arrays, (terms, words)), *map(np.concatenate, (documents, uses))
    )
