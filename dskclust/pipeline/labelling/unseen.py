"""Which documents of an update are new, so that each is counted once."""

import logging
import math
from collections.abc import Iterable
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from dskclust._parameters import option
from dskclust.io import subset_of
from dskclust.pipeline.inputs.sources import Source
from dskclust.pipeline.labelling.history import History
from dskclust.pipeline.labelling.labeller import leaves_of
from dskclust.pipeline.labelling.lookup import UNSEEN, Rows, hashed, look_up
from dskclust.pipeline.model import TopicModel

logger = logging.getLogger("dskclust")
_ROWS_AT_ONCE = 4_000_000
_LEAST_AGREEMENT = 0.75


def unseen(model: TopicModel, history: History, source: Source) -> Source | None:
    """The documents of `source` that are yet to be counted, or None if there are none."""
    with_ids = {mark: batch for mark, batch in history.batches.items() if batch.has_ids}
    for mark, content in zip(model.origin.marks, model.origin.contents, strict=True):
        is_repeat = content is not None and content in (source.content, source.digest)
        if is_repeat and not (source.has_ids and mark in with_ids):
            raise ValueError(
                f"The model has counted the documents of {source.name} already, and an update "
                "would count them twice. To label them, use predict. If they are others with "
                f"the same texts, give every batch an {option('id_column')}."
            )
    if source.documents is None or not source.has_ids:
        return source
    if history.batches and not with_ids:
        logger.warning(
            "The documents that the model has counted had no ids. Any of "
            "those that are also in %s count twice.",
            source.name,
        )
    blocks = source.documents.blocks()
    exact = {mark: batch for mark, batch in with_ids.items() if batch.has_checksums}
    rows = look_up(model, History(exact), source.documents, is_staged=True)
    is_new = (rows["state"] == UNSEEN) & ~_are_resent(rows)
    if others := [batch.read() for batch in with_ids.values() if not batch.has_checksums]:
        leaves = np.concatenate(list(model.assign(source).ids_at("subtopic")))
        is_new &= ~_are_known_by_id(rows["id"], leaves, chain(*others))
    if is_new.all():
        return source
    logger.info(
        "%s of %s documents were known, and are not counted again.",
        *(f"{np.count_nonzero(~is_new):,}", f"{len(is_new):,}"),
    )
    if not is_new.any():
        return None
    return Source(source.name, subset_of(source.documents, np.split(is_new, blocks.offsets[1:])))


def _are_resent(rows: Rows) -> NDArray[np.bool_]:
    """Flag the rows with the id and text of an earlier row, a share of the ids at a time."""
    n_shares = min(math.ceil(len(rows) / _ROWS_AT_ONCE), 255)
    shares, are_resent = rows["id"].astype(np.uint8) % n_shares, np.zeros(len(rows), bool)
    for share in range(n_shares):
        at = np.flatnonzero(shares == share)
        are_resent[at] = pd.Series(rows["id"][at] ^ rows["checksum"][at]).duplicated()
    return are_resent


def _are_known_by_id(
    ids: NDArray[np.uint64], leaves: NDArray[np.int32], earlier: Iterable[pa.Table]
) -> NDArray[np.bool_]:
    """With no checksums, known ids mean known documents if most get the same subtopics again.

    If few do, the ids were reused, as happens when every export numbers its rows from 1.
    """
    has_id, agrees = np.zeros((2, len(ids)), bool)
    labels = ids ^ leaves.astype(np.uint64)
    for table in earlier:
        known = hashed(table["id"])
        has_id |= np.isin(ids, known)
        agrees |= np.isin(labels, known ^ leaves_of(table).astype(np.uint64))
    if agrees.sum() >= _LEAST_AGREEMENT * has_id.sum():
        return has_id
    logger.warning(
        "%s documents have ids that were counted before, but get other topics than those did. "
        "They are taken for new ones.",
        f"{has_id.sum():,}",
    )
    return np.zeros_like(has_id)
