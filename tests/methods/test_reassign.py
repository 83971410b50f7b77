"""Hard EM, against the same in dense arithmetic, in one region and in several."""

from dataclasses import fields

import dask
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dskclust._methods import build_method
from dskclust._methods.topics.collection import Collection, ManyRegions, OneRegion
from dskclust._methods.topics.copies import Distinct
from dskclust._methods.topics.partitions import partition
from dskclust._methods.topics.reassign import reassign
from dskclust._runtime import lazy
from dskclust._runtime.matrices import as_row_blocks
from tests.topics import topic_vectors

N_POINTS, N_GROUPS = 150, 5
START = np.random.default_rng(0).integers(N_GROUPS, size=N_POINTS, dtype=np.int32)


@pytest.fixture(scope="module")
def one_region():
    vectors, _ = topic_vectors(N_POINTS, 3)
    parts = partition(as_row_blocks(vectors), build_method("dsnn", {}))
    distinct = Distinct.join(*dask.compute(*parts.parts))
    return OneRegion.of(distinct, parts.settings, parts.statistics, np.ones(N_POINTS, bool))


@pytest.fixture(params=["one region", "three regions"])
def collection(request, one_region):
    if request.param == "one region":
        return one_region
    regions = np.array_split(np.arange(N_POINTS), 3)
    return ManyRegions(
        **{field.name: getattr(one_region, field.name) for field in fields(Collection)},
        regions=[lazy(Distinct.take, one_region.distinct, rows) for rows in regions],
        chosen=[np.ones(len(rows), bool) for rows in regions],
    )


@pytest.fixture(scope="module")
def points(one_region):
    return one_region.points.vectors.toarray()


def plain_pass(points, labels):
    """Each point picks the group whose other points have the centroid closest in angle."""
    picks = []
    for i, point in enumerate(points):
        others = np.arange(len(points)) != i
        totals = [points[others & (labels == group)].sum(axis=0) for group in range(N_GROUPS)]
        picks.append(np.argmax([point @ t / np.linalg.norm(t) if t.any() else -9 for t in totals]))
    return np.array(picks)


@pytest.mark.parametrize("n_passes", [1, 3])
@pytest.mark.parametrize("n_fixed", [0, 40])
def test_passes_equal_plain_hard_em(collection, points, n_passes, n_fixed):
    fixed, expected = np.arange(N_POINTS) < n_fixed, START
    for _ in range(n_passes):
        expected = np.where(fixed, START, plain_pass(points, expected))
    found = reassign(collection, START, n_passes, fixed=fixed)
    assert np.mean(expected != START) > 0.4
    assert_array_equal(found.labels, expected)
    assert_array_equal(found.sums.sizes, np.bincount(expected, minlength=N_GROUPS))
    totals = np.eye(N_GROUPS)[expected].T @ points
    assert_allclose(found.sums.vectors.toarray(), totals, atol=1e-4)


def test_points_without_a_group_join_one(collection, points):
    labels = np.where(np.arange(N_POINTS) % 3 == 0, -1, START)
    assert_array_equal(reassign(collection, labels).labels, plain_pass(points, labels))


def test_points_stay_within_their_branches(collection):
    branches = np.array([0, 0, 1, 1, 1], np.int32)
    labels = reassign(collection, START, branches=branches, within=branches[START]).labels
    assert_array_equal(branches[labels], branches[START])
    assert (labels != START).any()


def test_groups_that_become_too_small_are_dissolved_or_kept(collection, points):
    moved, min_size = plain_pass(points, START), 20
    is_small = np.bincount(moved, minlength=N_GROUPS) < min_size
    assert is_small[moved].any()
    dissolved = reassign(collection, START, min_size=min_size)
    assert_array_equal(dissolved.labels, np.where(is_small[moved], -1, moved))
    assert not dissolved.sums.sizes[is_small].any()
    kept = reassign(collection, START, min_size=min_size, keep_groups=True)
    assert_array_equal(kept.sums.sizes, np.bincount(kept.labels))
    assert kept.sums.sizes.min() >= min_size


def test_a_gathered_sample_is_reassigned_like_one_left_in_its_regions(collection, points):
    chosen = np.arange(N_POINTS) % 4 != 0
    sample = collection.only(chosen).gathered()
    assert_array_equal(sample.keys, collection.keys[chosen])
    labels = reassign(sample, START[chosen]).labels
    assert_array_equal(labels, plain_pass(points[chosen], START[chosen]))
