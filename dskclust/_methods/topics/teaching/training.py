"""Teaching a model's profiles the labels of some rows, so that similar rows follow."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed

from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.finishing import Draft
from dskclust._methods.topics.leaves import Leaves
from dskclust._methods.topics.model import ProfileModel
from dskclust._methods.topics.partitions import hash_rows
from dskclust._methods.topics.points import Points
from dskclust._methods.topics.settings import Step
from dskclust._methods.topics.space import Space
from dskclust._methods.topics.space.adjustment import Adjustment
from dskclust._methods.topics.subtopics.graph import edges, symmetric
from dskclust._methods.topics.teaching.categories import MOST_LABELLED, some_labelled
from dskclust._methods.topics.teaching.lesson import Lesson, labels_by_key
from dskclust._methods.topics.teaching.seeds import N_CANDIDATES, one_hot, shares
from dskclust._numeric.blas import single_threaded_blas
from dskclust._numeric.keys import looked_up_by_key
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints, as_block, mapped, stack
from dskclust._numeric.rows import heaviest
from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks

_TRAINING_POINTS = 30_000
_N_EPOCHS, _LABELLED_VISITS = 2, 3
_GUESSED, _FEW_LABELS = 0.1, 5
"""What a point counts whose cluster EM has chosen, beside one that a person has labelled.
With more than a few labels to a group it counts ever less, as those know better."""
_FOLLOWING, _UNCORRECTED = 0.05, 0.02
"""What a point counts that follows a correction, and one that stays, which limits the reach."""
_N_DETOURS = 3
_N_NEIGHBORS, _N_STEPS, _DECAY = 10, 4, 0.9
_INERTIA = 0.03
"""The votes that a point's present cluster has, where a label casts 1."""


def trained_on_fit(draft: Draft, leaves: Leaves, lesson: Lesson) -> Draft:
    """Let the model repeat what EM made of the names and labels, which profiles alone forget."""
    model = draft.model()
    collection, fixed = leaves.collection, lesson.labels_of(leaves.collection.keys)
    n_labelled = max(int(np.count_nonzero(fixed != NOISE)), 1)
    chosen = some_labelled(collection, fixed) | collection.drawn(_TRAINING_POINTS)
    chosen &= leaves.labels != NOISE
    own, fixed = leaves.labels[chosen], fixed[chosen]
    pieces, _ = collection.only(chosen).map_reduce("learn categories", rank, max, own, model=model)
    vectors, profiles, odds = zip(*pieces, strict=True)
    wanted = model.families[own]
    ranked = stack(vectors), np.concatenate(profiles), np.concatenate(odds)
    detours = np.empty((len(model.sums), 0), np.int32)
    rng = collection.settings.rng(Step.TRAINING)
    guessed = _GUESSED * min(_FEW_LABELS * lesson.known.n_groups / n_labelled, 1) ** 2
    model = _trained(model, ranked, wanted, np.where(fixed != NOISE, 1, guessed), detours, rng)
    return replace(draft, adjustments=model.adjustments, assigns_all=lesson.known.only)


def rank(points: Points, leaves: Ints, model: ProfileModel) -> tuple[tuple, int]:
    return (points.vectors, *model.candidates(points.vectors, points.held_out(leaves))), 0


def taught(
    model: ProfileModel, blocks: RowBlocks, labels: Sequence[Delayed], seed: int
) -> ProfileModel:
    """The model after corrections, which `labels` give as clusters of its present levels."""
    keys, clusters = labels_by_key(blocks, labels, seed)
    if not len(keys):
        return model
    drawn = _TRAINING_POINTS / blocks.n_rows, MOST_LABELLED / len(keys)
    stage = Stage("correct", "learn the corrections")
    sample = stage.reduce(draw, Distinct.join, blocks.parts, labels, seed=seed, drawn=drawn)
    fixed, points = (
        looked_up_by_key(keys, clusters, sample.keys),
        model.weighting.points(sample.rows),
    )

    model = replace(model, families=model.levels.clusters[model.leaves].astype(np.int32))
    profiles, odds = model.candidates(points)
    now = mapped(
        np.take_along_axis(profiles, odds.argmax(axis=1)[:, None], 1)[:, 0], model.families
    )
    wanted = _followed(points, model.weighting.space, now, fixed)
    ends = model.profiles_within(points, np.where(wanted != now, wanted, NOISE))
    detours = _detours(model, profiles[:, 0], ends)
    strengths = np.where(fixed != NOISE, 1, np.where(wanted != now, _FOLLOWING, _UNCORRECTED))
    rng = np.random.default_rng([seed, Step.TRAINING])
    return _trained(model, (points, profiles, odds), wanted, strengths, detours, rng)


def draw(block: Block, labels: Ints, seed: int, drawn: tuple[float, float]) -> Distinct:
    """One share of the rows that have no label, and the other of those that have one."""
    rows, keys, copies = hash_rows(block, seed)
    taken = np.flatnonzero(keys / 2.0**64 < np.where(labels == NOISE, *drawn))
    return Distinct.of(rows[taken], keys[taken], copies[taken])


def _followed(points: sp.csr_array, space: Space, now: Ints, fixed: Ints) -> Ints:
    """Each point's cluster once the labels have spread over the neighbour graph."""
    tables = [space.neighbors(points, _N_NEIGHBORS, view) for view in space.quick_views(0)]
    first, *others = (edges(table) for table in tables)
    graph, n_groups = shares(symmetric(sum(others, first))), max(now.max(), fixed.max()) + 1
    votes = seeds = one_hot(fixed, n_groups)
    for _ in range(_N_STEPS):
        votes = heaviest(as_block(_DECAY * graph @ votes + seeds), N_CANDIDATES)
    best = heaviest(as_block(votes + _INERTIA * one_hot(now, n_groups)), 1)
    wanted = now.copy()
    wanted[np.diff(best.indptr) > 0] = best.indices
    return np.where(fixed != NOISE, fixed, wanted)


def _detours(model: ProfileModel, starts: Ints, ends: Ints) -> Ints:
    """For each profile, those of other clusters to which most of its points were corrected."""
    moved = (starts != NOISE) & (ends != NOISE) & (model.families[starts] != model.families[ends])
    pairs, counts = np.unique(np.c_[starts, ends][moved], axis=0, return_counts=True)
    detours = np.full((len(model.sums), _N_DETOURS), NOISE, np.int32)
    for start, end in pairs[np.argsort(-counts, stable=True)]:
        row = detours[start]
        if row[-1] == NOISE and model.families[end] not in mapped(row, model.families):
            row[np.argmax(row == NOISE)] = end
    return detours


@single_threaded_blas()
def _trained(
    model: ProfileModel,
    ranked: tuple[sp.csr_array, Ints, Floats],
    wanted: Ints,
    strengths: Floats,
    detours: Ints,
    rng: np.random.Generator,
) -> ProfileModel:
    points, profiles, odds = ranked
    visits = np.repeat(np.arange(len(wanted)), np.where(strengths == 1, _LABELLED_VISITS, 1))
    order = np.concatenate([rng.permutation(visits) for _ in range(_N_EPOCHS)])
    adjustment = Adjustment.untrained(model.families, detours, points.nnz)
    profiles, odds = adjustment.with_detours(profiles, odds)
    adjustment = adjustment.trained(points, profiles, odds, (wanted, strengths), order)
    return replace(model, adjustments=(*model.adjustments, adjustment))
