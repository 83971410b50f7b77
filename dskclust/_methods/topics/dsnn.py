"""Adaptive D-SNN, the default method."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dskclust._methods.method import Fit, TreeMethod, check_enough
from dskclust._methods.model import Model
from dskclust._methods.topics.leaves import settle
from dskclust._methods.topics.linking import link
from dskclust._methods.topics.master import master_groups
from dskclust._methods.topics.partitions import partition
from dskclust._methods.topics.update import update_model
from dskclust._parameters import check_choice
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

    def fit(self, blocks: RowBlocks) -> Fit:
        blocks = self.placed(blocks)
        parts = partition(blocks, self)
        n_crowds = len(parts.crowds)
        distinct = parts.n_points + n_crowds
        check_enough(self.n_clusters, distinct, "distinct documents with any terms", blocks.n_rows)
        n_others = self.n_clusters and self.n_clusters - n_crowds
        groups = master_groups(parts, replace(self, n_clusters=n_others))
        leaves = settle(blocks, parts, groups, self.n_clusters or 1)
        sums = leaves.model.sums
        check_enough(self.n_clusters, len(sums), "groups that can be told apart", blocks.n_rows)
        fit = leaves.under(link(sums, parts.space, n_apart=n_crowds), np.arange(len(sums)))
        return replace(fit, core_rows=partial(parts.core_rows, blocks))

    def update(self, model: Model, blocks: RowBlocks) -> Fit:
        return update_model(model, blocks, self, "average")
