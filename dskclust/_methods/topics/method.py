"""Adaptive D-SNN, the default method, and adaptive RACHET, which gives its leaves another tree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from dask.delayed import Delayed

from dskclust._methods.known import Known
from dskclust._methods.method import Fit, RachetMethod, TreeMethod, check_enough, seed_from
from dskclust._methods.model import Model
from dskclust._methods.topics.driver import find_topics
from dskclust._methods.topics.finishing import finish
from dskclust._methods.topics.linking import link, natural_count
from dskclust._methods.topics.model import ProfileModel
from dskclust._methods.topics.partitions import Partitions, learned_rows, partition
from dskclust._methods.topics.teaching.drafting import with_pins
from dskclust._methods.topics.teaching.lesson import Lesson
from dskclust._methods.topics.teaching.review import rows_to_review
from dskclust._methods.topics.teaching.training import taught
from dskclust._methods.topics.update import update_model
from dskclust._numeric import tree
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import Ints
from dskclust._parameters import check_choice, option
from dskclust._runtime.blocks import RowBlocks
from dskclust.neighbors import METRICS


@dataclass(frozen=True, kw_only=True)
class AdaptiveDSNN(TreeMethod):
    name = "dsnn"
    takes = "counts"
    can_update = True

    metric: str = "cosine"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("metric", self.metric, METRICS)

    @property
    def learns_from(self) -> int | None:
        return None if self.on_sites else learned_rows(self)

    def fit(self, blocks: RowBlocks) -> Fit:
        blocks = self.placed(blocks)
        parts = _checked_partitions(blocks, self)
        return finish(blocks, find_topics(parts), parts.settings)

    def update(self, model: Model, blocks: RowBlocks, keep_rows: bool = True) -> Fit:
        return update_model(model, blocks, self, "ward", keep_rows)

    @property
    def can_be_taught(self) -> bool:
        return not self.on_sites

    def fit_known(self, blocks: RowBlocks, known: Known, pin: bool = False) -> Fit:
        self.check_can_be_taught()
        if self.n_clusters is not None or self.granularity != 1:
            raise ValueError(
                f"Leave out {option('n_clusters')} and {option('granularity')}: the categories "
                "and the data decide the count."
            )
        parts = _checked_partitions(blocks, self)
        lesson = Lesson.of(known, blocks, parts.settings.seed)
        draft = find_topics(parts, lesson)
        if pin and known.labels is not None:
            draft = with_pins(draft, blocks, lesson, parts.settings.seed)
        sizes = np.bincount(draft.clusters, draft.sums.sizes)[: len(draft.known_groups)]
        fit = finish(blocks, draft, parts.settings)
        groups = np.asarray(draft.known_groups, np.int32)
        return replace(fit, known_groups=groups, without_evidence=groups[sizes == 0].tolist())

    def teach(self, model: Model, blocks: RowBlocks, labels: Sequence[Delayed]) -> Model:
        assert isinstance(model, ProfileModel)
        return taught(model, blocks, labels, seed_from(self.random_state))

    def rows_to_review(
        self, model: Model, blocks: RowBlocks, n: int, labels: Sequence[Delayed]
    ) -> Ints:
        assert isinstance(model, ProfileModel)
        return rows_to_review(model, blocks, n, labels, seed_from(self.random_state))


@dataclass(frozen=True, kw_only=True)
class AdaptiveRACHET(RachetMethod):
    takes = "counts"
    can_update = True

    @property
    def learns_from(self) -> int | None:
        return None if self.on_sites else learned_rows(self)

    def fit(self, blocks: RowBlocks) -> Fit:
        """The leaves are the clusters that D-SNN finds when it is asked for that many."""
        blocks = self.placed(blocks)
        parts = _checked_partitions(blocks, self)
        fine = find_topics(parts.with_count(self._n_leaves(parts.statistics.n_points)))
        groups, firsts = np.unique(fine.clusters, return_index=True)
        sums = fine.sums.regroup(fine.clusters, len(groups))
        space = fine.weighting.space
        linkage = link(sums, space, self.linkage)
        count = min(self.scaled(natural_count(sums, space), len(sums)), len(sums))
        levels = Levels.above(linkage, tree.cut(linkage, n_clusters=count), sums.sizes)
        draft = replace(
            fine,
            sums=sums,
            clusters=levels.clusters,
            themes=levels.themes,
            linkage=linkage,
            anchors=fine.anchors[firsts],
            repeats=fine.repeats.regroup(fine.clusters, len(groups)),
        )
        return finish(blocks, draft, parts.settings)

    def update(self, model: Model, blocks: RowBlocks, keep_rows: bool = True) -> Fit:
        return update_model(model, blocks, self, self.linkage, keep_rows)

    def _n_leaves(self, n_points: int) -> int:
        """By default half the root of the points: more leaves would have too noisy centroids."""
        if self.n_leaves != "auto":
            return int(self.n_leaves)
        n_clusters = self.n_clusters or 1
        usual = max(min(int(0.5 * math.sqrt(n_points)), 256), min(math.ceil(n_points / 2), 20))
        return max(usual, min(2 * n_clusters, math.ceil(1.1 * n_clusters) + 50))


def _checked_partitions(blocks: RowBlocks, method: TreeMethod) -> Partitions:
    parts = partition(blocks, method)
    what = "distinct documents with any terms"
    check_enough(method.n_clusters, parts.statistics.n_points, what, blocks.n_rows)
    return parts
