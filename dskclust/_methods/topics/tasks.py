"""The tasks and graphs that adaptive D-SNN and RACHET are made of."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.graph import QUICK_VIEW, VIEWS, Neighborhood, view_neighbors
from dskclust._methods.topics.leaves import Leaves
from dskclust._methods.topics.master import Master
from dskclust._methods.topics.model import Model, margins_of
from dskclust._methods.topics.profiles import Profiles
from dskclust._methods.topics.refine import reassign, reassign_all
from dskclust._methods.topics.sampling import Sample
from dskclust._methods.topics.sums import Sums
from dskclust._methods.topics.weighting import Survey, Weighting
from dskclust._numeric.matrix import Block, Floats, Ints, stack
from dskclust._numeric.rows import content_keys
from dskclust._runtime.blocks import register_sizes
from dskclust._runtime.reduce import tree_reduce

register_sizes(Distinct, Leaves, Master, Model, Neighborhood, Profiles, Sample, Sums, Survey)

_FAN_IN = 4


def surveyed(blocks: Sequence[Delayed]) -> Delayed:
    return tree_reduce([delayed(survey_block)(b) for b in blocks], merge_surveys, split_every=8)


def survey_block(block: Block | Distinct) -> Survey:
    return Survey.of(block.rows if isinstance(block, Distinct) else block)


def merge_surveys(*parts: Survey) -> Survey:
    return Survey.merge(*parts)


def hash_rows(block: Block, weighting: Weighting, seed: int) -> Distinct:
    rows = weighting.raw(block)
    return Distinct.of(rows, content_keys(rows, seed), np.ones(rows.shape[0]))


def merge_copies(part: tuple[Any, ...] | Distinct, everywhere: NDArray[np.bool_]) -> Distinct:
    """`everywhere` is empty for data other than terms, which has no near-copies."""
    distinct = part if isinstance(part, Distinct) else Distinct.of(*part)
    return distinct.without_templates(everywhere) if len(everywhere) else distinct


def crowds_of(parts: Sequence[Delayed], everywhere: Delayed) -> Delayed:
    crowds = [delayed(find_crowds)(part) for part in parts]
    return tree_reduce(crowds, merge_crowds, split_every=8, everywhere=everywhere)


def find_crowds(part: Distinct) -> Distinct:
    return part.crowds()


def merge_crowds(*parts: Distinct, everywhere: NDArray[np.bool_]) -> Distinct:
    crowds = Distinct.join(*parts)
    return (crowds.without_templates(everywhere, 0) if len(everywhere) else crowds).crowds()


def weigh_points(
    weighting: Weighting, crowds: Distinct, *parts: Distinct
) -> tuple[Any, NDArray[np.uint64]]:
    """Copies count, but only by their logarithm, so that no one text can take over a cluster."""
    distinct = Distinct.join(*parts).without(crowds, weighting.terms)
    return weighting.points(distinct.rows, 1 + np.log(distinct.copies) / 4), distinct.keys


def neighborhood(points: Delayed, terms: bool, n_neighbors: int, *, thorough: bool) -> Delayed:
    """Two views of the terms, as two tasks, or one heavily pruned view with fewer neighbours."""
    views = VIEWS if thorough and terms else (QUICK_VIEW,)
    k = n_neighbors if thorough else (n_neighbors + 1) // 2
    tables = [delayed(find_neighbors)(points, terms, k, view) for view in views]
    return delayed(build_snn_graph)(points, *tables)


def find_neighbors(points: Any, terms: bool, n_neighbors: int, view: float) -> Any:
    return view_neighbors(points[0], terms, n_neighbors, view)


def build_snn_graph(points: Any, *tables: Any) -> Neighborhood:
    return Neighborhood.of(*points, *tables)


def sampled(blocks: Sequence[Delayed], sizes: Sequence[int], size: int) -> Delayed:
    """The master's sample. Each block sends its share and a margin, and each merge is bounded."""
    share = 1.3 * size / sum(sizes)
    draws = [
        delayed(sample_core_points)(block, min(size, int(share * length) + 10))
        for block, length in zip(blocks, sizes, strict=True)
    ]
    merged = tree_reduce(draws, merge_samples, split_every=8, size=size)
    return delayed(receive_sample)(merged)


def sample_core_points(block: Neighborhood, size: int) -> Sample:
    return Sample.draw(block, size)


def merge_samples(*parts: Sample, size: int) -> Sample:
    return Sample.merge(*parts, size=size)


def receive_sample(sample: Sample) -> tuple[Any, NDArray[np.uint64]]:
    return sample.points, sample.keys


def refinement_pass(
    blocks: Sequence[Delayed], profiles: Delayed, labels: Sequence[Delayed | None]
) -> tuple[list[Delayed], Delayed]:
    """Each block's new labels, and the sums of all blocks under them."""
    # One task takes several blocks, which spares sending them and merging their sums.
    step = min(max(len(blocks) // 8, 1), _FAN_IN)
    move = reassign if len(blocks) > 1 else reassign_all
    moved, sums = [], []
    for start in range(0, len(blocks), step):
        group = blocks[start : start + step]
        result = delayed(reassign_blocks)(move, profiles, *group, *labels[start : start + step])
        moved += [delayed(keep_labels)(result, i) for i in range(len(group))]
        sums.append(delayed(keep_sums)(result))
    return moved, tree_reduce(sums, merge_sums, split_every=_FAN_IN)


def reassign_blocks(move: Any, profiles: Profiles, *inputs: Any) -> tuple[list[Ints], Sums]:
    """`inputs` are the blocks, and then their last labels."""
    blocks, labels = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
    moved = [move(block, profiles, old) for block, old in zip(blocks, labels, strict=True)]
    points = stack([block.points for block in blocks])
    return moved, Sums.of(points, np.concatenate(moved), len(profiles.sums))


def keep_labels(result: tuple[list[Ints], Sums], block: int) -> Ints:
    return result[0][block]


def keep_sums(result: tuple[list[Ints], Sums]) -> Sums:
    return result[1]


def merge_sums(*parts: Sums) -> Sums:
    return Sums.add(*parts)


def build_profiles(sums: Sums, terms: bool, earlier: Profiles | None = None) -> Profiles:
    """A cluster that lost all its points keeps its `earlier` profile, and may win some back."""
    if earlier is not None and not sums.sizes.all():
        source = np.arange(len(sums)) + len(sums) * (sums.sizes == 0)
        sums = Sums.join(sums, earlier.sums).take(source)
    return Profiles.of(sums.bounded(), terms)


def score_held_out(block: Neighborhood, profiles: Profiles, labels: Ints) -> tuple[Floats, ...]:
    scores = profiles.score(block.points, labels)
    margins = margins_of(block.points, scores, profiles.terms)
    return scores.best, profiles.surprise(block.points), margins


def core_keys(block: Neighborhood) -> NDArray[np.uint64]:
    return block.keys[block.is_core]


def row_keys(block: Block, weighting: Weighting, seed: int) -> NDArray[np.uint64]:
    return content_keys(weighting.raw(block), seed)


def assign_block(block: Block, model: Any, assign_all: bool) -> Any:
    return model.assign(block, assign_all)
