"""A sample of distinct texts that depends on neither their order nor their split into blocks."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._runtime import Stage
from dskclust._runtime.blocks import register_sizes
from dskclust.io import DocumentBlocks, as_numpy
from dskclust.text._tokens.strings import byte_lengths, change_where, hash_strings, picked, strings

MOST_TEXTS = 20_000
MOST_BYTES = 3_000_000
# A long text is cut to its two ends, which is where headers and signatures stand.
_END_CHARACTERS = 3_000


@dataclass(frozen=True)
class Sample:
    """The texts with the lowest hashes, in that order, and the documents that have each.

    It is `full` if others found no room.
    """

    texts: pa.Array
    hashes: NDArray[np.uint64]
    copies: NDArray[np.int64]
    full: bool = False


register_sizes(Sample)


def sample_texts(blocks: DocumentBlocks) -> Sample:
    # Blocks of a large collection offer only their lowest hashes, to keep what travels small.
    # That gives the same sample, unless the collection is mostly copies.
    share = min(1.0, 4 * MOST_TEXTS / blocks.n_rows)
    sample = _sample(blocks, share)
    return sample if sample.full or share == 1 else _sample(blocks, 1.0)


def _sample(blocks: DocumentBlocks, share: float) -> Sample:
    stage, parts = (
        Stage("sample_texts", "sample the texts"),
        [slot.lazy(["text"]) for slot in blocks.slots],
    )
    return stage.reduce(sample_block, merge_samples, parts, split_every=4, share=share)


def sample_block(documents: pa.Table, share: float) -> Sample:
    texts = strings(documents["text"])
    hashes = hash_strings(texts)
    rows = np.flatnonzero(hashes <= share * 2.0**64)
    texts = picked(texts, rows)
    long = as_numpy(pc.utf8_length(texts)) > 2 * _END_CHARACTERS
    return merge_samples(
        Sample(change_where(texts, long, _ends), hashes[rows], np.ones(len(rows), np.int64))
    )


def merge_samples(*samples: Sample) -> Sample:
    texts = pa.concat_arrays([sample.texts for sample in samples])
    hashes, rows, inverse = np.unique(
        np.concatenate([s.hashes for s in samples]), return_index=True, return_inverse=True
    )
    copies = np.bincount(inverse, np.concatenate([s.copies for s in samples])).astype(np.int64)
    # A text is taken if those before it leave any room, so a part never drops what the whole needs.
    sizes = byte_lengths(texts)[rows]
    n_kept = min(np.count_nonzero(np.cumsum(sizes) - sizes < MOST_BYTES), MOST_TEXTS)
    full = n_kept < len(rows) or any(sample.full for sample in samples)
    return Sample(picked(texts, rows[:n_kept]), hashes[:n_kept], copies[:n_kept], full)


def _ends(texts: pa.Array) -> pa.Array:
    head = pc.utf8_slice_codeunits(texts, 0, _END_CHARACTERS)
    tail = pc.utf8_slice_codeunits(texts, -_END_CHARACTERS)
    return pc.binary_join_element_wise(head, tail, strings(["\n"])[0])
