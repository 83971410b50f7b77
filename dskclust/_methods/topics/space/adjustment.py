"""What labelled rows add to the profiles' scores: a weight for each pair of a column and a group.

A profile counts every term alike. These weights learn, by softmax regression among each point's
best few profiles, the terms that decide between them. Pairs share one table by a hash.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from dskclust._numeric.jit import kernel
from dskclust._numeric.matrix import NOISE, Floats, Ints, mapped
from dskclust._numeric.rows import mix

_MOST_BITS = 21
_NEGLIGIBLE = 0.01
_RATE = 1.0
_DETOUR_ODDS = -3.0
"""Those of a detour against the best profile, before the weights have their say."""


@dataclass(frozen=True)
class Adjustment:
    """`groups` has an entry for each profile that there was, and `detours` a row.

    Those are further profiles, padded with -1, for the points that score this one best. Corrections
    may lead where the profiles themselves never would.
    """

    groups: Ints
    detours: Ints
    weights: Floats

    @classmethod
    def untrained(cls, groups: Ints, detours: Ints, n_entries: int) -> Self:
        bits = min(int(16 * n_entries).bit_length() + 1, _MOST_BITS)
        return cls(groups, detours, np.zeros(2**bits, np.float32))

    def with_detours(self, profiles: Ints, odds: Floats) -> tuple[Ints, Floats]:
        """Add the detours of each point's first profile to its candidates."""
        added = self.detours[profiles[:, 0].clip(0, len(self.detours) - 1)]
        added[(profiles[:, 0] == NOISE) | (profiles[:, 0] >= len(self.detours))] = NOISE
        same = self._groups_of(added)[:, :, None] == self._groups_of(profiles)[:, None]
        added[same.any(axis=2)] = NOISE
        added_odds = np.where(added == NOISE, -np.inf, odds[:, :1] + np.float32(_DETOUR_ODDS))
        return np.hstack([profiles, added]), np.hstack([odds, added_odds])

    def added_to(self, points: sp.csr_array, profiles: Ints, odds: Floats) -> Floats:
        """The log odds of each point's candidate `profiles`, with the weights' say."""
        odds = odds.astype(np.float32)
        _add_weights(_rows(points), self._groups_of(profiles), self.weights, odds)
        return odds

    def trained(
        self, points: sp.csr_array, profiles: Ints, odds: Floats, targets: tuple, order: Ints
    ) -> Self:
        """`targets` are each point's group, and how much it counts. `order` may repeat points."""
        weights, (groups, strengths) = self.weights.copy(), targets
        candidates = self._groups_of(profiles), odds.astype(np.float32)
        reachable = (candidates[0] == groups[:, None]).any(axis=1)
        wanted = groups.astype(np.int32), strengths.astype(np.float32)
        order = order[reachable[order]].astype(np.int64)
        _descend(_rows(points), candidates, wanted, order, np.float32(_RATE), weights)
        return replace(self, weights=weights)

    def _groups_of(self, profiles: Ints) -> Ints:
        """-1 for a profile that an update has added since."""
        return mapped(np.where(profiles < len(self.groups), profiles, NOISE), self.groups)


def _rows(points: sp.csr_array) -> tuple:
    return points.indptr, points.indices, points.data


@kernel
def _place(column: np.int32, group: np.int32, size: int) -> np.uint64:
    """A column's groups lie side by side, and so share the processor's cache lines."""
    return (mix(np.uint64(column) + np.uint64(1)) + np.uint64(group)) & np.uint64(size - 1)


@kernel
def _add_row(rows: tuple, row: int, groups: Ints, weights: Floats, odds: Floats) -> None:
    indptr, indices, data = rows
    for at in range(indptr[row], indptr[row + 1]):
        for i in range(len(groups)):
            if groups[i] != NOISE:
                odds[i] += data[at] * weights[_place(indices[at], groups[i], len(weights))]


@kernel
def _add_weights(rows: tuple, groups: Ints, weights: Floats, odds: Floats) -> None:
    for row in range(len(groups)):
        _add_row(rows, row, groups[row], weights, odds[row])


@kernel
def _descend(
    rows: tuple, candidates: tuple, wanted: tuple, order: Ints, rate: np.float32, weights: Floats
) -> None:
    """Stochastic gradient descent. Steps shrink for a weight that has had many (AdaGrad)."""
    (indptr, indices, data), (groups, first_odds), (targets, strengths) = rows, candidates, wanted
    squares = np.full(len(weights), 0.05, np.float32)
    for row in order:
        odds = first_odds[row].copy()
        _add_row(rows, row, groups[row], weights, odds)
        chances = np.exp(odds - odds.max())
        chances /= chances.sum()
        for i, group in enumerate(groups[row]):
            error = chances[i] - (group == targets[row])
            if group == NOISE or abs(error) < _NEGLIGIBLE:
                continue
            for at in range(indptr[row], indptr[row + 1]):
                place = _place(indices[at], group, len(weights))
                slope = error * strengths[row] * data[at]
                squares[place] += slope * slope
                weights[place] -= rate * slope / np.sqrt(squares[place])
