"""`sample`, which calls the steps in order, and tells what each one removed."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd
from dask.base import tokenize

from dskclust._numeric.matrix import NOISE, Ints
from dskclust._parameters import option
from dskclust._runtime.resume import resumable
from dskclust.io import Documents
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.labelling.counted import LabelledInput
from dskclust.pipeline.sampling.candidates import BLANK, COPY, DROPPED, ELIGIBLE, stage_candidates
from dskclust.pipeline.sampling.cutoffs import find_cutoffs
from dskclust.pipeline.sampling.output import write_output
from dskclust.pipeline.sampling.pieces import Draw, stage_pieces
from dskclust.pipeline.sampling.quotas import quotas
from dskclust.pipeline.sampling.request import Request
from dskclust.pipeline.snapshot import Snapshot
from dskclust.pipeline.writing.export import topic_names

logger = logging.getLogger("dskclust")


def sample(
    snapshot: Snapshot, documents: Documents, request: Request, work_dir: str | None
) -> pd.DataFrame:
    """Write the sample. Return the counts of each topic, step by step."""
    model, topics = snapshot.model, snapshot.model.topics
    target = request.check(topics)
    if not documents.text_column:
        raise ValueError(f"A sample needs text, to find copies. Give {option('text_column')}.")
    with resumable(target, work_dir, _token(snapshot, documents, request)):
        source = LabelledInput.of(model, snapshot.history, documents, is_staged=True)
        edges = np.cumsum([0, *documents.blocks().lengths])
        candidates, counts = stage_candidates(source, request)
        sizes = counts[ELIGIBLE]
        drawn = quotas(_size(request.n, int(sizes.sum())), sizes, topics.levels, request.balance)
        draw = Draw(candidates, edges, find_cutoffs(candidates, sizes, drawn), topics, request)
        home, pieces, n_held_out = stage_pieces(documents, draw)
        write_output(home, pieces, request)
    steps = {
        "documents": counts.sum(axis=0),
        "blank": counts[BLANK],
        "copies": counts[COPY],
        "dropped": counts[DROPPED],
        "not_drawn": sizes - drawn,
        "written": drawn,
        "holdout": n_held_out,
    }
    return _by_topic(steps, topics, request.level)


def _token(snapshot: Snapshot, documents: Documents, request: Request) -> str:
    """Changes with all that shapes the output, so that only the same run is resumed."""
    model, levels = snapshot.model, snapshot.model.topics.levels
    names = [each.to_pylist() for each in topic_names(model.topics).values()]
    options = repr(replace(request, overwrite=False))
    return tokenize(
        documents.fingerprint, model.labels_mark, levels.clusters, levels.themes, names, options
    )


def _size(n: int | None, n_eligible: int) -> int:
    if not n_eligible:
        raise ValueError(
            f"No document is left to sample: all are blank, or in the topics of {option('drop')}."
        )
    if n is not None and n > n_eligible:
        logger.warning(
            "Only %s documents are left, fewer than %s. All of them are written.",
            *(f"{n_eligible:,}", option("n", n)),
        )
    return int(min(n or n_eligible, n_eligible))


def _by_topic(of_leaves: dict[str, Ints], topics: Topics, level: str) -> pd.DataFrame:
    ids = pd.Index(np.append(topics.levels.groups(level), NOISE), name=level)
    table = pd.DataFrame(of_leaves, ids).groupby(level).sum()
    names = topics.description.names(level)
    table.insert(0, "name", ["(none)" if i == NOISE else names[i] for i in table.index])
    return table
