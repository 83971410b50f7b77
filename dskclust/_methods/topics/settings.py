"""What the user asked of a fit."""

from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np


class Step(IntEnum):
    """The steps that draw random numbers. Each has its own stream, so their order is free."""

    REGIONS = auto()
    SUBTOPICS = auto()
    SUBTOPIC_CONSENSUS = auto()
    COUNT = auto()
    CLUSTERS = auto()
    CLUSTER_CONSENSUS = auto()
    CHANCE = auto()
    GIVEN_COUNT = auto()
    THEMES = auto()
    TRAINING = auto()


@dataclass(frozen=True)
class Settings:
    """An update has to keep the weighting of its model, so only a first fit `may_reweight`."""

    n_neighbors: int
    n_clusters: int | None
    granularity: float
    seed: int
    may_reweight: bool

    def rng(self, step: Step, *repeat: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, step, *repeat])
