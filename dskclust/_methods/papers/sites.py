"""The papers' partitions: rows dealt at random, or the input's own blocks."""

from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from dskclust._numeric.matrix import Block, Ints
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.shuffle import deliver, spread


class Points(NamedTuple):
    """Rows, and their numbers in the whole matrix."""

    rows: Block
    numbers: Ints


def random_sites(blocks: RowBlocks, count: int, seed: int) -> list[Delayed]:
    """Lazy `Points`, some of which may have no rows."""
    pairs = zip(blocks.parts, blocks.offsets, strict=True)
    sources = [lazy(route_at_random, part, offset, seed, count) for part, offset in pairs]
    sites = deliver(Stage("shuffle", "partition at random"), sources, count).parts
    return [lazy(in_random_order, site) for site in sites]


def given_sites(blocks: RowBlocks) -> list[Delayed]:
    pairs = zip(blocks.parts, blocks.offsets, strict=True)
    return [lazy(number_rows, part, offset) for part, offset in pairs]


def route_at_random(block: Block, offset: int, seed: int, count: int) -> tuple[Ints, tuple]:
    # Row i takes number i of one random stream, however the rows are split into blocks.
    keys = np.random.PCG64(seed).advance(offset).random_raw(block.shape[0])
    return spread(keys, count), (block, offset + np.arange(block.shape[0]), keys)


def in_random_order(site: tuple[Block, Ints, Ints]) -> Points:
    rows, numbers, keys = site
    order = np.argsort(keys, kind="stable")
    return Points(rows[order], numbers[order])


def number_rows(block: Block, offset: int) -> Points:
    return Points(block, offset + np.arange(block.shape[0]))
