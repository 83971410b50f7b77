"""The fitted model of the topic methods: a profile for each leaf."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from dskclust._methods.model import (
    Assignment,
    Model,
    flat_levels,
    levels_from_record,
    levels_to_record,
)
from dskclust._methods.topics.profiles import DirectionProfiles, Profiles, TermProfiles
from dskclust._methods.topics.scoring import ScoreTable
from dskclust._methods.topics.space import SPACES, Space, Weighting
from dskclust._methods.topics.sums import Sums
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints
from dskclust._runtime.blocks import register_sizes
from dskclust._store.schema.methods import ProfilesRecord

_NOISE_QUANTILE = 0.02


@dataclass(frozen=True)
class Calibration:
    """What scores look like for documents that the model has not seen, but that belong."""

    threshold: float
    typical_score: float
    typical_margin: float

    @classmethod
    def of(cls, best: Floats, surprise: Floats, margins: Floats, space: Space) -> "Calibration":
        lowest, low, high = np.quantile(best - surprise, [_NOISE_QUANTILE, 0.25, 0.75])
        # In a tidy collection even the lowest scores are good, and nothing should be noise.
        fence = space.fence(low, high)
        margin = np.median(np.minimum(margins, 1e6))
        return cls(float(min(lowest, fence)), float(np.median(best)), float(max(margin, 1e-3)))

    def accepts(self, best: Floats, surprise: Floats) -> Any:
        return best - surprise >= self.threshold


@dataclass(frozen=True, eq=False)
class ProfileModel(Model):
    """Row i of `sums` is the profile of leaf ``leaves[i]``.

    Leaves are numbered by their sizes, once every row has one. Sorting the profiles then could
    change the rounding of a score, and so a label. `offsets` shift each profile's scores; they
    are 0 but for those that needed a nudge. `bytes_sent` is RACHET's.
    """

    weighting: Weighting
    sums: Sums
    offsets: Floats
    calibration: Calibration
    leaves: Ints
    bytes_sent: int = 0

    @classmethod
    def flat(
        cls, weighting: Weighting, sums: Sums, offsets: Floats, calibration: Calibration
    ) -> Self:
        """A model with no tree yet, in which profile i is leaf i."""
        levels, n_features = flat_levels(len(sums)), len(weighting.columns)
        return cls(levels, n_features, weighting, sums, offsets, calibration, levels.clusters)

    @property
    def space(self) -> Space:
        return self.weighting.space

    @cached_property
    def profiles(self) -> Profiles:
        return self.space.profiles(self.sums, self.offsets)

    @property
    def leaf_sums(self) -> Sums:
        """The sums in order of leaf."""
        return self.sums.take(np.argsort(self.leaves))

    def assign(self, block: Block, assign_all: bool = False) -> Assignment:
        """Each row's result is a function of the model and that row."""
        points = self.weighting.points(self.weighting.raw(block))
        scores = self.profiles.score(points)
        placed = scores.labels != NOISE
        if not assign_all:
            placed &= self.calibration.accepts(scores.best, self.profiles.surprise(points))
        # 1 - 1 / (1 + x)^2 needs no library function, whose rounding could depend on the batch.
        lead = 1 + self.profiles.margins(points, scores) / self.calibration.typical_margin
        confidence = np.where(placed, 1 - 1 / (lead * lead), 0).astype(np.float32)
        leaves = np.where(placed, self.leaves[scores.labels], NOISE)
        return Assignment(leaves.astype(np.int32), confidence)

    def for_workers(self) -> Self:
        """The model with its profiles built, so that no worker builds them again."""
        return self.arranged(self.levels, self.leaves)

    def arranged(self, levels: Levels, leaves: Ints) -> Self:
        """The same profiles, built once, as other leaves of another tree."""
        model = replace(self, levels=levels, leaves=leaves)
        vars(model)["profiles"] = self.profiles
        return model

    def to_record(self) -> ProfilesRecord:
        return {
            "kind": "profiles",
            "levels": levels_to_record(self.levels),
            "n_features": self.n_features,
            "space": self.space.name,
            "idf": self.weighting.idf,
            "column_weights": self.weighting.columns,
            "sums": self.sums.vectors,
            "sizes": self.sums.sizes,
            "masses": self.sums.masses,
            "offsets": self.offsets,
            "leaves": self.leaves,
            "threshold": self.calibration.threshold,
            "typical_score": self.calibration.typical_score,
            "typical_margin": self.calibration.typical_margin,
            "bytes_sent": self.bytes_sent,
        }

    @classmethod
    def from_record(cls, record: ProfilesRecord) -> Self:
        return cls(
            levels_from_record(record["levels"]),
            record["n_features"],
            Weighting(SPACES[record["space"]], record["idf"], record["column_weights"]),
            Sums(record["sums"], record["sizes"], record["masses"]),
            record["offsets"],
            Calibration(record["threshold"], record["typical_score"], record["typical_margin"]),
            record["leaves"],
            record["bytes_sent"],
        )


register_sizes(DirectionProfiles, ProfileModel, ScoreTable, Sums, TermProfiles, Weighting)
