"""Which documents to compare: each with the leader of each of its buckets, so in linear time."""

from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from dskclust._numeric.matrix import Ints
from dskclust._numeric.minhash import Hashes, Signatures, bucket_leaders, buckets_of
from dskclust._runtime import Stage, lazy
from dskclust._runtime.lookup import NumberedRows
from dskclust._runtime.shuffle import deliver

_TITLE = "find similar documents"


class Signed(NamedTuple):
    """Documents by row number. A rank is a hash of the text and id; the lowest one leads."""

    rows: Ints
    ranks: Hashes
    signatures: Signatures


class Pairs(NamedTuple):
    """Places in a part, and the row numbers of the leaders that they may be copies of."""

    places: Ints
    leaders: Ints


class _Entries(NamedTuple):
    """Documents in buckets. Each is given by its part, and its place in that."""

    buckets: Hashes
    ranks: Hashes
    parts: Ints
    cells: Ints
    """Flat indices into the part's array of (bands, documents)."""
    rows: Ints


def candidate_pairs(documents: NumberedRows) -> list[Delayed]:
    """The lazy `Pairs` of each part."""
    n_parts = len(documents.parts)
    bucketing, replying = Stage("buckets", _TITLE), Stage("leaders", _TITLE)
    entries = [lazy(_entries, part, i, n_parts) for i, part in enumerate(documents.parts)]
    partitions = deliver(bucketing, entries, n_parts).parts
    replies = deliver(replying, [lazy(_outranked, each) for each in partitions], n_parts).parts
    bucketing.discard()
    pairs = [lazy(_pairs, *each) for each in zip(documents.parts, replies, strict=True)]
    slots, _ = Stage("pairs", _TITLE).store(pairs)
    replying.discard()
    return [slot.lazy() for slot in slots]


def _local_leaders(buckets: Hashes, ranks: Hashes) -> Ints:
    return np.stack([bucket_leaders(band, ranks) for band in buckets])


def _entries(part: Signed, number: int, n_partitions: int) -> tuple[Ints, _Entries]:
    """Only the part's own leader of a bucket is sent, so that a flood fills no partition."""
    buckets = buckets_of(part.signatures)
    leads = _local_leaders(buckets, part.ranks) == np.arange(len(part.rows))
    cells = np.flatnonzero(leads).astype(np.int32)
    sent = buckets[leads]
    ranks, rows = (np.broadcast_to(each, leads.shape)[leads] for each in (part.ranks, part.rows))
    partitions = ((sent >> np.uint64(32)) * np.uint64(n_partitions)) >> np.uint64(32)
    parts = np.full(len(sent), number, np.int32)
    return partitions.astype(np.int32), _Entries(sent, ranks, parts, cells, rows)


def _outranked(entries: _Entries) -> tuple[Ints, tuple[Ints, Ints]]:
    """Tell each part of the buckets that have their leader in another."""
    leaders = bucket_leaders(entries.buckets, entries.ranks)
    led = np.flatnonzero(leaders != np.arange(len(leaders)))
    return entries.parts[led], (entries.cells[led], entries.rows[leaders[led]])


def _pairs(part: Signed, outranked: tuple[Ints, Ints]) -> Pairs:
    local = _local_leaders(buckets_of(part.signatures), part.ranks)
    leaders = np.tile(part.rows, (len(local), 1))
    np.put(leaders, *outranked)
    leaders = np.take_along_axis(leaders, local, axis=1)
    led = np.flatnonzero((leaders != part.rows).any(axis=0))
    # Copies meet in many buckets, and need only one comparison.
    leaders = np.sort(leaders[:, led].T, axis=1)
    is_new = (np.diff(leaders, axis=1, prepend=-1) != 0) & (leaders != part.rows[led, None])
    return Pairs(led[np.nonzero(is_new)[0]], leaders[is_new])
