"""The choice of the count, on curves measured from scientific abstracts."""

import numpy as np

from dskclust._methods.topics.scale import Curve, Trial
from dskclust._methods.topics.space import TERMS

COUNTS = [2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 64, 80]


def curve(n_points, gain_per_cost, separation):
    """Both lists are in hundredths."""
    trials = {
        count: Trial(gain / 100 * np.log(count), np.log(count), clean / 100)
        for count, gain, clean in zip(COUNTS, gain_per_cost, separation, strict=True)
    }
    return Curve(n_points, TERMS, {1: Trial(0, 0, 0), **trials})


def test_a_few_clean_fields_are_not_split_for_ever():
    fields = curve(
        10_000,
        [100, 79, 69, 64, 61, 56, 53, 50, 48, 46, 44, 43, 41, 40, 39, 38],
        [98, 87, 82, 79, 76, 68, 65, 60, 58, 55, 53, 51, 44, 44, 41, 40],
    )
    assert not fields.still_rising()
    assert fields.best(10_000) <= 3


def test_many_overlapping_fields_get_a_count_that_grows_with_the_collection():
    fields = curve(
        8_800,
        [100, 95, 86, 80, 77, 73, 70, 69, 67, 65, 62, 60, 59, 57, 55, 54],
        [79, 78, 73, 69, 67, 63, 61, 58, 56, 54, 53, 49, 43, 41, 39, 38],
    )
    assert 20 <= fields.best(50_000) < fields.best(250_000) < fields.best(2_500_000) < 500
