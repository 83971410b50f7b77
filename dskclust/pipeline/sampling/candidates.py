"""A small record for each document: its topics, its lot, and the step that removes it, if any.

A lot is a random number that only the text and the seed decide. The lowest lots are drawn.
"""

from collections.abc import Iterator
from hashlib import blake2b
from operator import add
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._numeric.matrix import NOISE, Ints
from dskclust._runtime import Slot, Stage
from dskclust.io import Block
from dskclust.pipeline.duplicates.groups import Links, find_copies
from dskclust.pipeline.labelling.counted import LabelledInput, labels_of
from dskclust.pipeline.labelling.lookup import COUNTED, UNSEEN
from dskclust.pipeline.sampling.request import Request
from dskclust.pipeline.writing.export import with_columns

BLANK, COPY, DROPPED, ELIGIBLE = range(4)
"""A document's `fate`: the first step that removes it, or none."""
N_LOTS = 2.0**64


def stage_candidates(source: LabelledInput, request: Request) -> tuple[list[Slot], Ints]:
    """Save the records of each block, and count the fates in each leaf.

    The counts are fates by leaves. The last column, which -1 indexes, is for no topic.
    """
    levels, blocks = source.model.topics.levels, source.documents.blocks()
    copies = find_copies(source.documents).parts
    stage = Stage("candidates", "draw the sample")
    labels, slots = stage.slots(len(copies), "labels"), stage.slots(len(copies))
    for slot, table in zip(labels, _labels(source), strict=True):
        slot.save(table)
    is_dropped = np.isin(np.append(levels.groups(request.level), NOISE), request.drop)
    columns = blocks.slots, blocks.offsets, labels, copies, slots
    counts = stage.reduce(save_candidates, add, *columns, is_dropped=is_dropped, request=request)
    return slots, counts


def save_candidates(
    block: Block,
    offset: int,
    labels: Slot,
    copies: Links,
    slot: Slot,
    is_dropped: NDArray[np.bool_],
    request: Request,
) -> Ints:
    texts, table = block.load(["text"])["text"], labels.load()
    leaves = table["subtopic"].to_numpy()
    fates = np.where(is_dropped[leaves], DROPPED, ELIGIBLE).astype(np.int8)
    fates[copies.rows - offset] = COPY
    fates[~pc.match_substring_regex(texts, r"[^\s\pZ]").to_numpy()] = BLANK
    lots = np.zeros((2, len(texts)), np.uint64)
    lots[:, fates == ELIGIBLE] = _lots(texts.filter(fates == ELIGIBLE), request.random_state).T
    is_held_out = lots[1] / N_LOTS < (request.holdout or 0)
    added = {"fate": fates, "lot": lots[0], "is_held_out": is_held_out}
    slot.save(with_columns(table, {name: pa.array(each) for name, each in added.items()}))
    counts = np.zeros((ELIGIBLE + 1, len(is_dropped)), np.int64)
    np.add.at(counts, (fates, leaves), 1)
    return counts


def _lots(texts: pa.ChunkedArray, seed: int) -> NDArray[np.uint64]:
    """Two independent lots for each text: one for the draw, and one for the holdout."""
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
