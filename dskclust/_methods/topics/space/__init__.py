"""How points are weighted, summed up and scored, for each kind of data."""

from dskclust._methods.topics.space.descent import Descent
from dskclust._methods.topics.space.kinds import (
    DIRECTIONS,
    QUICK_VIEW,
    TERMS,
    Space,
    View,
    Weighting,
    space_from_record,
)
from dskclust._methods.topics.space.scoring import Scores
from dskclust._methods.topics.space.sums import Sums, add_sums

__all__ = [
    "DIRECTIONS",
    "QUICK_VIEW",
    "TERMS",
    "Descent",
    "Scores",
    "Space",
    "Sums",
    "View",
    "Weighting",
    "add_sums",
    "space_from_record",
]
