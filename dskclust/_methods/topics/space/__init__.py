"""How points are weighted, summed up and scored, for each kind of data."""

from dskclust._methods.topics.space.descent import Descent, Ranking
from dskclust._methods.topics.space.kinds import QUICK_VIEW, TERMS, Space, View
from dskclust._methods.topics.space.scoring import Scores
from dskclust._methods.topics.space.sums import Sums, add_sums
from dskclust._methods.topics.space.vectors import DIRECTIONS
from dskclust._methods.topics.space.weighting import Weighting, space_from_record

__all__ = [
    "DIRECTIONS",
    "QUICK_VIEW",
    "TERMS",
    "Descent",
    "Ranking",
    "Scores",
    "Space",
    "Sums",
    "View",
    "Weighting",
    "add_sums",
    "space_from_record",
]
