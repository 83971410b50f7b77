"""A sample of distinct texts that depends on neither their order nor their split into blocks."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._runtime import Stage
from dskclust._runtime.blocks import register_sizes
from dskclust.io import Block, DocumentBlocks
from dskclust.text._tokens.strings import byte_lengths, change_where, hash_strings, strings

MOST_TEXTS = 20_000
MOST_BYTES = 3_000_000
MANY_ROWS = 50_000
# A long text is cut to its two ends, which is where headers and signatures stand.
_END_CHARACTERS = 3_000


@dataclass(frozen=True)
class TextSample:
    """The texts with the lowest hashes, in that order, and the number of copies of each.

    It is `full` if some texts were left out for lack of room.
    """

    texts: pa.Array
    hashes: NDArray[np.uint64]
    copies: NDArray[np.int64]
    full: bool = False


register_sizes(TextSample)


def sample_texts(blocks: DocumentBlocks) -> TextSample:
    """A large collection is sampled from a sixteenth of it, unless that is too little."""
    stage = Stage("sample_texts", "sample the texts")
    if blocks.n_rows >= MANY_ROWS:
        sample = stage.reduce(sample_sixteenth, merge_samples, blocks.slots)
        if sample.full:
            return sample
    return stage.reduce(sample_block, merge_samples, [b.lazy(["text"]) for b in blocks.slots])


def sample_sixteenth(block: Block) -> TextSample:
    return sample_block(block.sixteenth())


def sample_block(documents: pa.Table) -> TextSample:
    texts = strings(documents["text"])
    long = byte_lengths(texts) > 2 * _END_CHARACTERS
    long[long] = pc.utf8_length(texts.filter(long)).to_numpy() > 2 * _END_CHARACTERS
    clipped, copies = change_where(texts, long, _ends), np.ones(len(texts), np.int64)
    return merge_samples(TextSample(clipped, hash_strings(texts), copies))


def merge_samples(*samples: TextSample) -> TextSample:
    texts = pa.concat_arrays([sample.texts for sample in samples])
    hashes, rows, inverse = np.unique(
        np.concatenate([s.hashes for s in samples]), return_index=True, return_inverse=True
    )
    copies = np.bincount(inverse, np.concatenate([s.copies for s in samples])).astype(np.int64)
    # The text that crosses the limit is kept, so the result is the same for any split into blocks.
    sizes = byte_lengths(texts)[rows]
    n_kept = min(int(np.count_nonzero(np.cumsum(sizes) - sizes < MOST_BYTES)), MOST_TEXTS)
    full = n_kept < len(rows) or any(sample.full for sample in samples)
    return TextSample(texts.take(rows[:n_kept]), hashes[:n_kept], copies[:n_kept], full)


def _ends(texts: pa.Array) -> pa.Array:
    head = pc.utf8_slice_codeunits(texts, 0, _END_CHARACTERS)
    tail = pc.utf8_slice_codeunits(texts, -_END_CHARACTERS)
    return pc.binary_join_element_wise(head, tail, pa.scalar("\n", texts.type))
