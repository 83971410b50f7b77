"""A small record for each document: its topics, its lots, and the step that removes it, if any."""

from collections.abc import Iterator
from hashlib import blake2b
from operator import add
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._numeric.matrix import Ints
from dskclust._runtime import Slot, Stage
from dskclust.io import Block
from dskclust.pipeline.duplicates import first_copies
from dskclust.pipeline.labelling.counted import LabelledInput, labels_of
from dskclust.pipeline.labelling.lookup import COUNTED, UNSEEN
from dskclust.pipeline.sampling.request import Request

BLANK, COPY, DROPPED, ELIGIBLE = range(4)
"""A document's `fate`: the first step that removes it, or none."""


def stage_candidates(source: LabelledInput, request: Request) -> tuple[list[Slot], Ints]:
    """Save the records of each block, and count the fates in each leaf.

    The counts are fates by leaves. The last column, which -1 indexes, is for no topic.
    """
    levels, blocks = source.model.topics.levels, source.documents.blocks().slots
    are_first = first_copies(source.documents)
    stage = Stage("candidates", "draw the lots")
    labels, slots = stage.slots(len(blocks), "labels"), stage.slots(len(blocks))
    for slot, table in zip(labels, _labels(source), strict=True):
        slot.save(table)
    is_dropped = np.isin(np.append(levels.groups(request.level), -1), request.drop)
    columns = blocks, labels, are_first, slots
    counts = stage.reduce(
        save_candidates, add, *columns, is_dropped=is_dropped, seed=int(request.random_state)
    )
    return slots, counts


def save_candidates(
    block: Block,
    labels: Slot,
    is_first: NDArray[np.bool_],
    slot: Slot,
    is_dropped: NDArray[np.bool_],
    seed: int,
) -> Ints:
    texts, table = block.load(["text"])["text"], labels.load()
    leaves = table["subtopic"].to_numpy()
    has_text = pc.match_substring_regex(texts, r"[^\s\pZ]").to_numpy()
    fates = np.select([~has_text, ~is_first, is_dropped[leaves]], [BLANK, COPY, DROPPED], ELIGIBLE)
    lots = np.zeros((2, len(texts)), np.uint64)
    lots[:, fates == ELIGIBLE] = _lots(texts.filter(fates == ELIGIBLE), seed).T
    for name, column in {"fate": fates.astype(np.int8), "lot": lots[0], "split": lots[1]}.items():
        table = table.append_column(name, pa.array(column))
    slot.save(table)
    counts = np.zeros((ELIGIBLE + 1, len(is_dropped)), np.int64)
    np.add.at(counts, (fates, leaves), 1)
    return counts


def _lots(texts: pa.ChunkedArray, seed: int) -> NDArray[np.uint64]:
    """Two independent random numbers for each text, which only it and the seed decide."""
    start = f"{seed} ".encode()
    contents = texts.cast(pa.large_binary()).to_numpy()
    digests = b"".join(blake2b(start + text, digest_size=16).digest() for text in contents)
    return np.frombuffer(digests, "<u8").reshape(-1, 2)


def _labels(source: LabelledInput) -> Iterator[pa.Table]:
    """The labels of each block, as an export gives them, but without ids and names."""
    model, blocks = source.model, source.documents.blocks()
    if not model.origin.cuts_passages and source.count(UNSEEN):
        _label_the_unseen(source)
    for block, offset in zip(blocks.slots, blocks.offsets, strict=True):
        rows = source.rows[offset : offset + block.length]
        # All others have their labels by now, so only a model that cuts needs the text.
        documents: Any = block.load() if model.origin.cuts_passages else None
        found = labels_of(model, documents, pa.nulls(len(rows)), rows, source.passages)
        yield found.drop_columns(["id", "name"])


def _label_the_unseen(source: LabelledInput) -> None:
    """Complete the records of `source` on the workers. `labels_of` would use this process."""
    source.tell_of_unseen()
    model, start = source.model, 0
    for found in model.assign(model.open(source.documents, {})).batches():
        rows = source.rows[start : start + len(found)]
        is_unseen = rows["state"] == UNSEEN
        for name in ("subtopic", "confidence"):
            rows[name][is_unseen] = found[name].to_numpy()[is_unseen]
        rows["state"][is_unseen] = COUNTED
        start += len(found)
