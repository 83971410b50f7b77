"""Giving the known groups their ids and themes in a draft, and a leaf even if they are empty."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from dskclust._methods.known import Known
from dskclust._methods.topics.finishing import Draft
from dskclust._methods.topics.linking import link_nested
from dskclust._methods.topics.model import Pins, ProfileModel
from dskclust._methods.topics.partitions import row_keys
from dskclust._methods.topics.points import Keys
from dskclust._methods.topics.space import Sums
from dskclust._methods.topics.teaching.lesson import Lesson
from dskclust._numeric.communities import renumber
from dskclust._numeric.keys import looked_up_by_key
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks


def with_known_groups(draft: Draft, groups: Ints, known: Known) -> Draft:
    """`groups` give each of the draft's clusters its known group, or a higher number."""
    is_required = np.ones(known.n_groups) if known.earlier is None else known.earlier.required
    empty = np.setdiff1d(np.flatnonzero(is_required), groups)
    kept = np.union1d(groups[groups < known.n_groups], empty).astype(np.int32)
    clusters = renumber(np.append(groups[draft.clusters], empty))
    vectors = sp.csr_array((len(empty), draft.sums.vectors.shape[1]), dtype=np.float32)
    sums = Sums.join(draft.sums, Sums(vectors, np.zeros(len(empty)), np.zeros(len(empty))))

    given = np.full(clusters.max() + 1, NOISE)
    if known.themes is not None:
        given[: len(kept)] = renumber(known.themes[kept])
    # Nothing tells where an empty group belongs, so those share a theme.
    found = np.append(draft.themes, np.full(len(empty), draft.themes.max() + 1))
    others = given.max() + 1 + np.arange(found.max() + 1)
    if known.earlier is not None:
        others = _with_most_documents(found, given[clusters], sums.sizes, others)
    themes = renumber(np.where(given[clusters] != NOISE, given[clusters], others[found]))
    return replace(
        draft,
        sums=sums,
        clusters=clusters,
        themes=themes,
        linkage=link_nested(sums, draft.weighting.space, [clusters, themes]),
        repeats=draft.repeats.regroup(np.arange(len(draft.sums)), len(sums)),
        fixed_ids=(len(kept), int(given.max()) + 1),
        known_groups=kept,
    )


def _with_most_documents(found: Ints, given: Ints, sizes: Floats, otherwise: Ints) -> Ints:
    """For each `found` theme, the `given` one that holds most of its documents, if one does."""
    shared = sp.coo_array((sizes, (found, given + 1)), (len(otherwise), given.max() + 2)).toarray()
    has_most = 2 * shared[:, 1:].max(axis=1, initial=0) > shared.sum(axis=1)
    return np.where(has_most, shared.argmax(axis=1) - 1, otherwise)


def with_pins(draft: Draft, blocks: RowBlocks, lesson: Lesson, seed: int) -> Draft:
    """Give each labelled row, by its content, the best leaf of its group outright."""
    levels = Levels(draft.linkage, draft.clusters, draft.themes)
    common = {
        "model": draft.model().with_levels(levels),
        "keys": lesson.keys,
        "labels": lesson.labels,
        "seed": seed,
    }
    parts = Stage("pin", "read the labels").map(pin_rows, blocks.parts, **common)
    keys, profiles = map(np.concatenate, zip(*parts, strict=True))
    keys, first = np.unique(keys, return_index=True)
    return replace(draft, pins=Pins(seed, keys, profiles[first]) if len(keys) else None)


def pin_rows(
    block: Block, model: ProfileModel, keys: Keys, labels: Ints, seed: int
) -> tuple[Keys, Ints]:
    own = row_keys(block, seed)
    groups = looked_up_by_key(keys, labels, own)
    rows = np.flatnonzero(groups != NOISE)
    return own[rows], model.profiles_within(model.weighting.points(block[rows]), groups[rows])
