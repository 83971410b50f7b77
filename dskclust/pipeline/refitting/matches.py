"""What became of each cluster of an earlier result."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from dskclust._methods import Assignment
from dskclust._numeric.communities import contract_columns
from dskclust._numeric.matrix import NOISE, Floats
from dskclust._numeric.rows import group_sums
from dskclust.pipeline.editing.topics import Topics

MATCHES_FILE = "matches.csv"
_SURE = 0.5
"""The earlier model is sure of a document's topic if its confidence is at least this."""
_SHRUNK = 0.8
"""A new cluster counts as split from an old one only if that fell under this much of its share."""


class Match(NamedTuple):
    """`old` is None for a new cluster, and `cluster` for one that is gone."""

    old: int | None
    cluster: int | None
    match: str
    old_name: str
    name: str


Matches = list[Match]


class Overlaps(NamedTuple):
    """Old leaves by new leaves: the documents in both, and those of which the old model is sure."""

    documents: sp.csr_array
    sure: sp.csr_array


def count_overlaps(old: Assignment, new: Assignment, shape: tuple[int, int]) -> Overlaps:
    both = (old.leaves != NOISE) & (new.leaves != NOISE)
    pairs, is_sure = (old.leaves[both], new.leaves[both]), old.confidence[both] >= _SURE
    weights = np.ones(len(is_sure), np.float32), is_sure.astype(np.float32)
    return Overlaps._make(sp.csr_array((each, pairs), shape=shape) for each in weights)


def add_overlaps(first: Overlaps, second: Overlaps) -> Overlaps:
    return Overlaps(first.documents + second.documents, first.sure + second.sure)


def matches_of(old: Topics, new: Topics, overlaps: Overlaps) -> Matches:
    """A cluster was split off or merged if the old model was sure of most documents concerned."""
    documents, sure = (_by_cluster(each, old, new) for each in overlaps)
    before, after = (each.description.names("cluster") for each in (old, new))
    old_ids, new_ids, matches = old.ids("cluster"), new.ids("cluster"), []
    for number in old_ids:
        into = int(sure[number].argmax())
        if number in new_ids:
            matches.append(Match(number, number, "kept", before[number], after[number]))
        elif 2 * sure[number, into] > documents[number].sum() > 0:
            matches.append(Match(number, into, "merged", before[number], after[into]))
        else:
            matches.append(Match(number, None, "gone", before[number], ""))
    for number in sorted(set(new_ids).difference(old_ids)):
        source = int(sure[:, number].argmax())
        has_shrunk = _share(new, source) < _SHRUNK * _share(old, source)
        if has_shrunk and 2 * sure[source, number] > documents[:, number].sum():
            matches.append(Match(source, number, "split", before[source], after[number]))
        else:
            matches.append(Match(None, number, "new", "", after[number]))
    return matches


def _share(topics: Topics, cluster: int) -> float:
    return topics.sizes("cluster").get(cluster, 0) / topics.summary.sizes.sum()


def _by_cluster(leaves: sp.csr_array, old: Topics, new: Topics) -> Floats:
    rows, columns = old.levels.clusters, new.levels.clusters
    return group_sums(contract_columns(leaves, columns), rows, rows.max() + 1).toarray()


def matches_table(matches: Matches) -> pd.DataFrame:
    return pd.DataFrame(matches, columns=Match._fields).astype({"old": "Int64", "cluster": "Int64"})


def read_matches(folder: Path) -> Matches | None:
    """None if the file is missing, or a person has saved it in another form."""
    try:
        table = pd.read_csv(folder / MATCHES_FILE, dtype=str, keep_default_na=False)
        rows = table[list(Match._fields)].to_numpy().tolist()
        return [Match(_id(old), _id(new), *words) for old, new, *words in rows]
    except (FileNotFoundError, KeyError, ValueError):
        return None


def _id(cell: str) -> int | None:
    return int(cell) if cell else None
