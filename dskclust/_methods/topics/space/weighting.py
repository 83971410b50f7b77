"""Which space a matrix lies in, and how its rows become points there."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from dskclust._methods.survey import Survey
from dskclust._methods.topics.space.joint import JointSpace
from dskclust._methods.topics.space.kinds import TERMS, Space, TermSpace
from dskclust._methods.topics.space.term_weights import Spread
from dskclust._methods.topics.space.vectors import DirectionSpace, is_dense
from dskclust._numeric.matrix import Block, Floats, as_csr
from dskclust._numeric.rows import smooth_idf
from dskclust._store.schema.methods import SpaceRecord


def space_from_record(record: SpaceRecord) -> Space:
    if record["smoothing"] is None or record["prior_mass"] is None:
        return DirectionSpace(record["center"])
    terms = TermSpace(record["smoothing"], record["many_groups"], record["prior_mass"])
    return (
        terms if record["center"] is None else JointSpace(DirectionSpace(record["center"]), terms)
    )


@dataclass(frozen=True)
class Weighting:
    """Turns the rows that the user gave into points of a space.

    `idf` is what term weights are thought to have been multiplied by, and else None.
    """

    space: Space
    idf: Floats | None
    columns: Floats

    @classmethod
    def of(cls, survey: Survey, holds: str, dimension: int = 0) -> Self:
        """`dimension` is that of `RowBlocks`."""
        ones = np.ones(len(survey.frequency), np.float32)
        if dimension:
            return cls(JointSpace(DirectionSpace(0 * ones[:dimension]), TERMS), None, ones)
        contents = survey.contents(holds)
        if contents == "vectors":
            # Centring would fill in sparse vectors.
            center = 0 * ones if is_dense(survey.n_entries, survey.n_filled, len(ones)) else None
            return cls(DirectionSpace(center), None, ones)
        idf = smooth_idf(survey.frequency, survey.n_filled) if contents == "weights" else None
        return cls(TERMS, idf, ones)

    @property
    def may_widen(self) -> bool:
        """Only plain counts can gain columns, as their vocabulary grows."""
        return not isinstance(self.space, DirectionSpace) and self.idf is None

    def widened(self, n_features: int) -> Self:
        extra = n_features - len(self.columns)
        return replace(self, columns=np.pad(self.columns, (0, extra), constant_values=1))

    def focused(self, spread: Spread) -> Self:
        """Let the terms count by how well they tell apart the groups of their `spread`."""
        columns, weights = self.columns.copy(), spread.weights()
        columns[len(columns) - len(weights) :] *= weights
        return replace(self, space=self.space.focused(), columns=columns)

    def points(self, block: Block, lengths: Floats | None = None) -> sp.csr_array:
        """Each row at length 1, or at its entry in `lengths`."""
        return self.space.points(as_csr(block), self.idf, self.columns, lengths)
