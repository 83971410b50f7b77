"""The model of Euclidean D-SNN: prototypes, which can trace a cluster of any shape."""

from dataclasses import dataclass

import numpy as np

from dskclust._methods.model import Assignment, Model
from dskclust._methods.shapes.distances import squared_distances
from dskclust._numeric.matrix import NOISE, Block, Floats, Ints


@dataclass(frozen=True, eq=False)
class ShapeModel(Model):
    """Prototypes, leaf by leaf. A row beyond the `reach` of its nearest one is noise.

    `groups` are the prototypes' clusters in the fit, which confidence goes by after any cut.
    """

    kind = "shapes"

    prototypes: Block
    leaves: Ints
    groups: Ints
    reach: Floats

    def assign(self, block: Block, assign_all: bool = False) -> Assignment:
        """Each row's result is a function of the model and that row.

        Confidence is 0 halfway between two clusters, and nears 1 far from any other cluster.
        """
        nearest = np.zeros(block.shape[0], np.intp)
        own, rival = np.zeros((2, block.shape[0]))
        starts = np.flatnonzero(np.diff(self.leaves, prepend=-1))
        for rows, squares in squared_distances(block, self.prototypes):
            nearest[rows] = squares.argmin(axis=1)
            by_leaf = np.minimum.reduceat(squares, starts, axis=1)
            own[rows] = by_leaf.min(axis=1)
            others = self.groups[starts] != self.groups[nearest[rows], None]
            rival[rows] = by_leaf.min(axis=1, where=others, initial=np.inf)
        limit = np.maximum(self.reach[nearest] ** 2, np.finfo(float).tiny)
        placed = (own <= limit) | assign_all
        confidence = (1 - (own + limit) / (rival + limit)) * (limit / np.maximum(own, limit))
        leaves = np.where(placed, self.leaves[nearest], NOISE).astype(np.int32)
        return Assignment(leaves, np.where(placed, confidence, 0).astype(np.float32))
