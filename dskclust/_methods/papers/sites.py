"""The papers' partitions: rows dealt at random, or the input's own blocks."""

from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from dskclust._numeric.matrix import Block, Ints
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.calls import lazy, reader
from dskclust._runtime.shuffle import Routed, shuffle


class Points(NamedTuple):
    """Rows, and their numbers in the whole matrix."""

    rows: Block
    numbers: Ints


def random_sites(blocks: RowBlocks, count: int, seed: int) -> list[Delayed]:
    """Lazy `Points`, some of which may have no rows."""
    routed = shuffle("partition at random", blocks, route_at_random, count, seed)
    return [lazy(receive_rows, part) for part in routed]


def given_sites(blocks: RowBlocks) -> list[Delayed]:
    pairs = zip(blocks.parts, blocks.offsets, strict=True)
    return [lazy(number_rows, part, offset) for part, offset in pairs]


def route_at_random(block: Block, offset: int, seed: int) -> Routed:
    # Row i takes number i of one random stream, however the rows are split into blocks.
    keys = np.random.PCG64(seed).advance(offset).random_raw(block.shape[0])
    return Routed(block, keys, offset + np.arange(block.shape[0]))


@reader
def receive_rows(routed: Routed) -> Points:
    return Points(routed.rows, routed.tags)


@reader
def number_rows(block: Block, offset: int) -> Points:
    return Points(block, offset + np.arange(block.shape[0]))
