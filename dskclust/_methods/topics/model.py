"""The fitted model of the topic methods: profiles, and the leaf that each gives its rows to."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from dskclust._methods.model import (
    Assignment,
    Model,
    flat_levels,
    levels_from_record,
    levels_to_record,
)
from dskclust._methods.topics.calibration import Calibration, Evidence, evidence_of
from dskclust._methods.topics.passages import best_paths, profiles_on
from dskclust._methods.topics.space import (
    Descent,
    Ranking,
    Sums,
    Weighting,
    space_from_record,
)
from dskclust._methods.topics.space.adjustment import Adjustment
from dskclust._numeric.communities import largest_members
from dskclust._numeric.keys import looked_up_by_key
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints, as_csr, mapped
from dskclust._numeric.rows import content_keys
from dskclust._runtime.blocks import register_sizes
from dskclust._store.schema.methods import ProfilesRecord

_N_CANDIDATES = 5
_TYPICAL_ODDS = 1.0
"""The log odds that a typical margin stands for, beside the weights of an `Adjustment`."""


class Pins(NamedTuple):
    """Rows that are given a profile outright: their sorted hashes under `seed`, and theirs."""

    seed: int
    keys: Ints
    profiles: Ints

    @classmethod
    def of(cls, seed: int, anchors: Ints, profiles: Ints) -> "Pins":
        profiles = profiles[np.argsort(anchors[profiles])]
        return cls(seed, anchors[profiles], profiles)

    def find(self, block: Block) -> Ints:
        return looked_up_by_key(self.keys, self.profiles, content_keys(as_csr(block), self.seed))


@dataclass(frozen=True, eq=False)
class ProfileModel(Model):
    """Each array from `sums` to `families` has a row for each profile.

    Leaves are numbered once every row has one. Sorting or dropping profiles then could change a
    label, so `leaves` maps them. `branches` and `families` are as for `Descent`, and `offsets`
    shift the scores. `bytes_sent` is what RACHET's merges received. `adjustments` are what labels
    have taught, in turn. `fixed_ids` are those of `Draft`, and are needed only during a fit.
    `waiting` holds recent rows that no profile explains well, for the next update.
    """

    weighting: Weighting
    sums: Sums
    offsets: Floats
    leaves: Ints
    branches: Ints
    families: Ints
    calibration: Calibration
    pins: Pins | None = None
    bytes_sent: int = 0
    adjustments: tuple[Adjustment, ...] = ()
    fixed_ids: tuple[int, int] = (0, 0)
    waiting: sp.csr_array | None = None

    @classmethod
    def flat(cls, weighting: Weighting, sums: Sums, calibration: Calibration) -> Self:
        """A model with no tree yet, in which profile i is leaf i."""
        levels, n_features = flat_levels(len(sums)), len(weighting.columns)
        own = levels.clusters
        arrays = np.zeros(len(own)), own, np.zeros_like(own), own
        return cls(levels, n_features, weighting, sums, *arrays, calibration)

    @cached_property
    def descent(self) -> Descent:
        return Descent(self.weighting.space, self.sums, self.branches, self.families, self.offsets)

    @property
    def leaf_sums(self) -> Sums:
        return self.sums.regroup(self.leaves, self.levels.n_leaves)

    def assign(self, block: Block, assign_all: bool = False) -> Assignment:
        """Each row's result is a function of the model and that row."""
        return self._assigned(block, self.evidence(self.weighting.points(block)), assign_all)

    def _assigned(self, block: Block, evidence: Evidence, assign_all: bool) -> Assignment:
        placed = assign_all | self.assigns_all | self.calibration.accepts(evidence)
        profiles = np.where(placed, evidence.profiles, NOISE)
        confidence = np.where(profiles == NOISE, 0, self.calibration.confidence(evidence))
        if self.assigns_all:
            # A row with no term resembles nothing. The largest profile is the best guess.
            profiles[profiles == NOISE] = self.sums.sizes.argmax()
        if self.pins is not None:
            pinned = self.pins.find(block)
            moved = (pinned != NOISE) & (pinned != profiles)
            profiles[moved], confidence[moved] = pinned[moved], 0
        return Assignment(mapped(profiles, self.leaves), confidence.astype(np.float32))

    def assign_passages(
        self, block: Block, documents: Ints, assign_all: bool = False
    ) -> Assignment:
        """A passage that its neighbours overrule has no confidence of its own."""
        points = self.weighting.points(block)
        ranking = self.descent.score(points, None, _N_CANDIDATES)
        alone = self._assigned(block, self.evidence(points, ranking=ranking), assign_all)
        if not len(documents):
            return alone
        profiles, odds = self._adjusted(points, ranking)
        families = mapped(profiles, self.families)
        path = best_paths(families, odds / _TYPICAL_ODDS, documents)
        leaves = mapped(profiles_on(path, families, profiles, documents), self.leaves)
        if not (assign_all or self.assigns_all):
            # A stretch is in no topic only if none of its passages would be in one.
            stretches = np.cumsum(np.diff(path, prepend=0) | np.diff(documents, prepend=0) != 0)
            leaves[np.bincount(stretches, alone.leaves != NOISE)[stretches] == 0] = NOISE
        leaves = np.where((leaves == NOISE) & self.assigns_all, alone.leaves, leaves)
        return Assignment(leaves, np.where(leaves == alone.leaves, alone.confidence, np.float32(0)))

    def evidence(
        self, points: sp.csr_array, own: Ints | None = None, ranking: Ranking | None = None
    ) -> Evidence:
        """Adjustments may choose another profile, but whether a point is on topic stays."""
        if not self.adjustments:
            return evidence_of(self.descent, points, own, ranking)
        ranking = ranking or self.descent.score(points, own, _N_CANDIDATES)
        profiles, odds = self._adjusted(points, ranking)
        order = np.argsort(-odds, axis=1, stable=True)[:, :2]
        first, second = np.take_along_axis(odds, order, axis=1).clip(-1e6).T
        margin = (
            (first - second).astype(np.float64) / _TYPICAL_ODDS * self.calibration.typical_margin
        )
        plain = evidence_of(self.descent, points, own, ranking)
        chosen = np.take_along_axis(profiles, order, axis=1)[:, 0]
        return plain._replace(profiles=chosen, margin=np.where(second > -1e6, margin, plain.margin))

    def candidates(self, points: sp.csr_array, own: Ints | None = None) -> tuple[Ints, Floats]:
        """Each point's best profiles, one of each family and padded with -1, and their log odds."""
        return self._adjusted(points, self.descent.score(points, own, _N_CANDIDATES))

    def _adjusted(self, points: sp.csr_array, ranking: Ranking) -> tuple[Ints, Floats]:
        profiles, amounts = ranking.groups, np.sqrt(self.descent.profiles.amounts(points))
        scales = amounts * (_TYPICAL_ODDS / self.calibration.typical_margin)
        odds = np.where(profiles == NOISE, -np.inf, ranking.values * scales[:, None])
        for adjustment in self.adjustments:
            profiles, odds = adjustment.with_detours(profiles, odds)
            odds = adjustment.added_to(points, profiles, odds)
        return profiles, odds

    def leaves_within(self, block: Block, clusters: Ints) -> Ints:
        return mapped(self.profiles_within(self.weighting.points(block), clusters), self.leaves)

    def profiles_within(self, points: sp.csr_array, clusters: Ints) -> Ints:
        """Each point's best profile in its given cluster, or the largest if none suits."""
        own, rows = self.levels.clusters[self.leaves], np.flatnonzero(clusters != NOISE)
        largest = np.full(own.max() + 1, NOISE, np.int32)
        largest[np.unique(own)] = largest_members(own, self.sums.sizes)
        profiles = mapped(clusters, largest)
        if len(rows):
            descent = Descent(self.weighting.space, self.sums, own)
            best = descent.score_within(points[rows], None, clusters[rows]).labels
            profiles[rows] = np.where(best == NOISE, profiles[rows], best)
        return profiles

    def closeness(self, row: Block) -> Floats:
        sums = self.leaf_sums
        scores = self.weighting.space.profiles(sums).all_scores(self.weighting.points(row))
        return scores[0, : len(sums)].clip(0, 1)

    def arranged(self, levels: Levels, leaves: Ints) -> Self:
        """The same profiles, built once, as other leaves of another tree."""
        model = replace(self, levels=levels, leaves=leaves)
        vars(model)["descent"] = self.descent
        return model

    def to_record(self) -> ProfilesRecord:
        pins = self.pins
        return {
            "kind": "profiles",
            "levels": levels_to_record(self.levels),
            "n_features": self.n_features,
            "space": self.weighting.space.to_record(),
            "idf": self.weighting.idf,
            "column_weights": self.weighting.columns,
            "sums": self.sums.vectors,
            "sizes": self.sums.sizes,
            "masses": self.sums.masses,
            "offsets": self.offsets,
            "leaves": self.leaves,
            "branches": self.branches,
            "families": self.families,
            "pins": {"seed": pins.seed, "keys": pins.keys, "profiles": pins.profiles}
            if pins
            else None,
            "threshold": self.calibration.threshold,
            "typical_score": self.calibration.typical_score,
            "typical_margin": self.calibration.typical_margin,
            "weak_evidence": self.calibration.weak_evidence,
            "sure_score": self.calibration.sure_score,
            "bytes_sent": self.bytes_sent,
            "adjustments": [
                {"groups": each.groups, "detours": each.detours, "weights": each.weights}
                for each in self.adjustments
            ],
            "assigns_all": self.assigns_all,
            "waiting": self.waiting,
        }

    @classmethod
    def from_record(cls, record: ProfilesRecord) -> Self:
        pins = record["pins"]
        return cls(
            levels_from_record(record["levels"]),
            record["n_features"],
            Weighting(space_from_record(record["space"]), record["idf"], record["column_weights"]),
            Sums(record["sums"], record["sizes"], record["masses"]),
            record["offsets"],
            record["leaves"],
            record["branches"],
            record["families"],
            Calibration(
                record["threshold"],
                record["typical_score"],
                record["typical_margin"],
                record["weak_evidence"],
                record["sure_score"],
            ),
            Pins(pins["seed"], pins["keys"], pins["profiles"]) if pins else None,
            record["bytes_sent"],
            tuple(Adjustment(**each) for each in record["adjustments"]),
            assigns_all=record["assigns_all"],
            waiting=record["waiting"],
        )


register_sizes(ProfileModel, Sums, Weighting)
