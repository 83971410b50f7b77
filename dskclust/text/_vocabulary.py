"""Merging the terms of all blocks into one pruned vocabulary, exactly and in bounded memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from dskclust._runtime.blocks import RowBlocks, register_sizes
from dskclust._runtime.reduce import tree_reduce
from dskclust._runtime.shuffle import Routed, shuffle
from dskclust.text._tokens.strings import Index, flags, hash_strings, number_strings, strings
from dskclust.text.settings import Settings

TERMS_PER_TASK = 1_000_000
_FAN_IN = 16
# The documents that a word needs to join a full vocabulary. Stray ids are in fewer.
_SUPPORT = 5


class EmptyVocabularyError(ValueError):
    """No term is left: the documents are empty, hold only stop words, or share no word.

    Examples
    --------
    >>> issubclass(EmptyVocabularyError, ValueError)
    True
    """


@dataclass(frozen=True)
class Tally:
    """Distinct terms, and for each a row: the documents that hold it, and its occurrences."""

    terms: pa.Array
    totals: NDArray[np.int64]

    def take(self, rows: NDArray[np.intp]) -> "Tally":
        return Tally(self.terms.take(rows), self.totals[rows])


register_sizes(Tally)


@dataclass(frozen=True)
class Limits:
    """The least and most documents that a term may be in, and the most terms."""

    min_documents: float
    max_documents: float
    max_terms: int | None

    @classmethod
    def of(cls, settings: Settings, n_documents: int) -> "Limits":
        """The limits on terms to be learnt. With a given vocabulary, none are."""
        if settings.vocabulary is not None:
            return cls(1, 0, 0)
        least, most = (
            float(limit) if isinstance(limit, Integral) else limit * n_documents
            for limit in (settings.min_df, settings.max_df)
        )
        return cls(least, most, settings.max_features)


def merge_vocabularies(
    tallies: Sequence[Delayed], sizes: Sequence[int], limits: Limits, known: Any
) -> Delayed:
    """The total tally of the `known` terms and of others within `limits`, in sorted order.

    `sizes` bounds the length of each tally. If they are too long to merge in one task, they
    are shuffled by a hash of the term, here and now, so that each shard can be pruned alone.
    """
    groups = _groups(tallies, sizes)
    parts = [tree_reduce(group, merge_terms, split_every=_FAN_IN) for group in groups]
    if len(parts) > 1:
        n_shards = math.ceil(sum(sizes) / TERMS_PER_TASK)
        blocks = RowBlocks(parts, [0] * len(parts), 2, is_sparse=False)
        shards = shuffle("shard the vocabulary", blocks, route_terms, n_shards)
        parts = [delayed(merge_shard)(shard) for shard in shards]
    pruned = [delayed(prune_terms)(part, limits=limits, known=known) for part in parts]
    return tree_reduce(pruned, prune_terms, split_every=4, limits=limits, known=known)


def _groups(tallies: Sequence[Delayed], sizes: Sequence[int]) -> list[list[Delayed]]:
    groups: list[list[Delayed]] = []
    room = -1
    for tally, size in zip(tallies, sizes, strict=True):
        if size > room:
            groups.append([])
            room = TERMS_PER_TASK
        groups[-1].append(tally)
        room -= size
    return groups


def merge_terms(*tallies: Tally) -> Tally:
    joined = _joined(tallies)
    numbers, first = number_strings(joined.terms)
    totals = [np.bincount(numbers, column) for column in joined.totals.T]
    return Tally(joined.terms.take(first), np.stack(totals, axis=1).astype(np.int64))


def route_terms(tally: Tally, offset: int) -> Routed:
    terms = tally.terms.to_numpy(zero_copy_only=False)
    return Routed(tally.totals, hash_strings(tally.terms), terms)


def merge_shard(shard: Routed) -> Tally:
    return merge_terms(Tally(strings(shard.tags), shard.rows))


def prune_terms(*tallies: Tally, limits: Limits, known: pa.Array) -> Tally:
    """Prune and sort tallies that share no term. Ties for the last places go by spelling."""
    tally = _joined(tallies)
    documents = tally.totals[:, 0]
    is_known = flags(pc.is_in(tally.terms, known))
    within = (documents >= max(limits.min_documents, 1)) & (documents <= limits.max_documents)
    rows = np.flatnonzero(is_known | within)
    rows = rows[pc.sort_indices(tally.terms.take(rows)).to_numpy()]
    if limits.max_terms is not None:
        new = np.flatnonzero(~is_known[rows])
        ranked = new[np.argsort(-tally.totals[rows[new], 1], kind="stable")]
        rows = np.delete(rows, ranked[limits.max_terms :])
    return tally.take(rows)


def appended(known: pa.Array, tally: Tally, cap: int | None) -> Tally:
    """The `known` terms, and then those others of a sorted tally that there is room for."""
    columns = Index(known).find(tally.terms)
    totals = np.zeros((len(known), 2), np.int64)
    totals[columns[columns >= 0]] = tally.totals[columns >= 0]
    new = np.flatnonzero(columns < 0)
    if cap:
        new = new[_admitted(tally.totals[new, 0], len(known), cap)]
    return _joined([Tally(known, totals), tally.take(new)])


def _admitted(documents: NDArray[np.int64], n_known: int, cap: int) -> NDArray[np.bool_]:
    """Which new terms get a column. Those in most documents go first.

    Beyond the cap, the documents needed double with each tenth of it. So batch after batch of
    fresh ids soon adds nothing, while a new topic, whose words are commoner, is still learnt.
    """
    order = np.argsort(-documents, kind="stable")
    beyond = n_known + np.arange(len(order)) - cap
    admitted = np.empty(len(order), np.bool_)
    doublings = np.log2(documents[order] / _SUPPORT)
    admitted[order] = (beyond < 0) | (doublings >= beyond // max(cap // 10, 100))
    return admitted


def _joined(tallies: Sequence[Tally]) -> Tally:
    terms = pa.concat_arrays([tally.terms for tally in tallies])
    return Tally(terms, np.concatenate([tally.totals for tally in tallies], dtype=np.int64))
