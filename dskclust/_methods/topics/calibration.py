"""How far a point's best score can be trusted: whether it is noise, and its confidence."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._methods.topics.space import (
    Descent,
    Ranking,
    Space,
)
from dskclust._numeric.matrix import NOISE, Floats, Ints

_NOISE_QUANTILE = 0.02
_WEAK_QUANTILE = 0.25
_SURE_LEAD, _LEAST_SURE = 2, 1.0
"""A sure score is this many times the typical one, and at least this, which no cosine passes."""


class Evidence(NamedTuple):
    """For each point: its best profile and score, and how far that can be trusted.

    `fit` tells a point that belongs from one off topic. `margin` is the lead over the best rival,
    and `support` is the score, both weighed by how much the point has to tell. `overlap` is false
    where the point shares no term with that profile.
    """

    profiles: Ints
    best: Floats
    fit: Floats
    margin: Floats
    support: Floats
    overlap: NDArray[np.bool_]

    @classmethod
    def concatenate(cls, *parts: "Evidence") -> "Evidence":
        return cls._make(np.concatenate(arrays) for arrays in zip(*parts, strict=True))


def evidence_of(
    descent: Descent,
    points: sp.csr_array,
    labels: Ints | None = None,
    ranking: Ranking | None = None,
) -> Evidence:
    """`labels` are the profiles that hold the points. Give their `ranking` if it is at hand."""
    scores = ranking or descent.score(points, labels, 2)
    is_empty = scores.groups[:, :1] == NOISE
    first, second = np.where(is_empty, 0, scores.values[:, :2]).T
    best = np.where(is_empty[:, 0], 0, scores.best)
    amounts = descent.profiles.amounts(points)
    fit = descent.fit(points, labels, scores.labels, best)
    margin = (first.astype(np.float64) - second) * np.sqrt(amounts)
    return Evidence(scores.labels, best, fit, margin, best * amounts, descent.overlap(scores))


@dataclass(frozen=True)
class Calibration:
    """What scores look like for documents that the model has not seen, but that belong.

    Confidence falls to 0 with the support under `weak_evidence`, unless that is None.
    A score over `sure_score` is never noise: a rare topic's words are unlikely in any profile.
    """

    threshold: float
    typical_score: float
    typical_margin: float
    weak_evidence: float | None = None
    sure_score: float | None = None

    @classmethod
    def of(cls, held_out: Evidence, space: Space) -> "Calibration":
        lowest, low, high = np.quantile(held_out.fit, [_NOISE_QUANTILE, 0.25, 0.75])
        weak = float(np.quantile(held_out.support, _WEAK_QUANTILE))
        typical = float(np.median(held_out.best))
        return cls(
            # In a tidy collection even the lowest scores are good, and nothing should be noise.
            float(min(lowest, space.fence(low, high))),
            typical,
            float(max(np.median(np.minimum(held_out.margin, 1e6)), 1e-3)),
            weak if weak > 0 else None,
            max(_SURE_LEAD * typical, _LEAST_SURE),
        )

    def accepts(self, evidence: Evidence) -> NDArray[np.bool_]:
        is_sure = evidence.best > (self.sure_score or np.inf)
        return evidence.overlap & ((evidence.fit >= self.threshold) | is_sure)

    def confidence(self, evidence: Evidence) -> Floats:
        # 1 - 1 / (1 + x)^2 needs no library function, whose rounding could depend on the batch.
        lead = 1 + np.maximum(evidence.margin, 0) / self.typical_margin
        confidence = 1 - 1 / (lead * lead)
        if self.weak_evidence is None:
            return confidence
        return confidence * np.clip(evidence.support / self.weak_evidence, 0, 1)
