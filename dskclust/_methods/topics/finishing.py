"""The last stage: from a draft to a model, with every row assigned and the tree in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dskclust._methods.method import Fit, check_enough, find_core_rows
from dskclust._methods.model import Model, assign_and_count, renumbered
from dskclust._methods.topics.calibration import Calibration
from dskclust._methods.topics.linking import branches_of
from dskclust._methods.topics.model import Pins, ProfileModel
from dskclust._methods.topics.partitions import row_keys
from dskclust._methods.topics.points import Keys
from dskclust._methods.topics.settings import Settings
from dskclust._methods.topics.space import Sums, Weighting
from dskclust._methods.topics.space.adjustment import Adjustment
from dskclust._numeric import tree
from dskclust._numeric.communities import largest_members, renumber
from dskclust._numeric.levels import Levels, Repeats, by_size
from dskclust._numeric.matrix import Floats, Ints
from dskclust._runtime import constant
from dskclust._runtime.blocks import RowBlocks


@dataclass(frozen=True, kw_only=True)
class Draft:
    """The leaves of a tree, before any document is assigned to them.

    Each leaf has its sum under `weighting`, its cluster and theme, a place in `linkage`, and an
    anchor, which is the key of a central point. The first clusters and themes have `fixed_ids`, as
    many as the user has given. The last three fields are those of `ProfileModel`.
    """

    weighting: Weighting
    sums: Sums
    clusters: Ints
    themes: Ints
    linkage: Floats
    anchors: Keys
    calibration: Calibration
    repeats: Repeats
    core_keys: Keys
    bytes_sent: int
    known_groups: Sequence[int] | Ints = ()
    fixed_ids: tuple[int, int] = (0, 0)
    adjustments: tuple[Adjustment, ...] = ()
    assigns_all: bool = False
    pins: Pins | None = None

    def model(self) -> ProfileModel:
        """A model with no tree yet, in which profile i is leaf i."""
        return replace(
            ProfileModel.flat(self.weighting, self.sums, self.calibration),
            branches=branches_of(self.linkage, self.clusters),
            families=self.clusters,
            bytes_sent=self.bytes_sent,
            fixed_ids=self.fixed_ids,
            adjustments=self.adjustments,
            assigns_all=self.assigns_all,
            pins=self.pins,
        )


def finish(blocks: RowBlocks, draft: Draft, settings: Settings) -> Fit:
    """Assign every row, drop the leaves that none chose, and number all levels by size."""
    n_clusters = int(draft.clusters.max()) + 1
    check_enough(settings.n_clusters, n_clusters, "groups that can be told apart", blocks.n_rows)
    model = draft.model()
    assigned, sizes = assign_and_count(blocks, model)
    is_exact = settings.n_clusters is not None or settings.granularity != 1
    pinned = np.zeros(len(sizes), bool)
    while is_exact or not sizes.any():
        filled = np.bincount(draft.clusters, sizes)
        if filled.all():
            break
        # A given count must be met, so each cluster of under two rows has its anchor pinned to it.
        pinned[np.unique(draft.clusters, return_index=True)[1][filled < 2]] = True
        model = replace(model, pins=Pins.of(settings.seed, draft.anchors, np.flatnonzero(pinned)))
        assigned, sizes = assign_and_count(blocks, model)

    drafted = Levels(draft.linkage, draft.clusters, draft.themes, draft.repeats)
    levels, leaves = _numbered(drafted, sizes, draft.fixed_ids)
    core_rows = partial(
        find_core_rows, blocks.map(row_keys, settings.seed), [constant(draft.core_keys)]
    )
    return Fit(model.arranged(levels, leaves), renumbered(assigned, leaves), core_rows)


def numbered_by_size(model: Model, sizes: Ints) -> tuple[Model, Ints]:
    """Renumber a finished model for new `sizes` of its leaves. Also give each leaf's new id."""
    assert isinstance(model, ProfileModel)
    levels, ids = _numbered(model.levels, sizes, model.fixed_ids)
    return model.arranged(levels, ids[model.leaves]), ids


def _numbered(draft: Levels, sizes: Ints, fixed_ids: tuple[int, int]) -> tuple[Levels, Ints]:
    """Drop empty leaves, and number the rest by cluster and size. Also give the leaves' new ids."""
    kept = sizes > 0
    kept[largest_members(draft.clusters, sizes)[: fixed_ids[0]]] = True
    linkage, stand_ins = tree.pruned(draft.linkage, kept)
    clusters, themes = (
        by_size(renumber(ids[kept]), sizes[kept], n_fixed)
        for ids, n_fixed in zip((draft.clusters, draft.themes), fixed_ids, strict=True)
    )
    order = np.lexsort((-sizes[kept], clusters))
    ids = np.argsort(order).astype(np.int32)
    repeats = draft.repeats and draft.repeats.regroup(ids[stand_ins], len(ids))
    levels = Levels(tree.renamed(linkage, ids), clusters[order], themes[order], repeats)
    return levels, ids[stand_ins]
