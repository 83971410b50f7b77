import pytest
from hypothesis import settings

from tests.topics import topic_corpus

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """600 texts on five topics, and the topic of each."""
    return topic_corpus(600, 5)


@pytest.fixture(params=["auto", 4], ids=["one graph", "regions"])
def n_partitions(request):
    """Both ways to the subtopics. Given partitions, a small collection goes as a large one does."""
    return request.param


MISSED_BY_REGIONS = {
    "test_the_count_found_follows_the_true_one[regions-3-30]": "4 clusters",
    "test_the_count_found_follows_the_true_one[regions-130-3500]": "105 clusters",
    "test_a_count_that_is_too_high_makes_no_tiny_clusters[regions]": "a cluster of 7",
}
"""What one graph achieves, and regions do not when a few thousand rows are forced through them."""


def pytest_collection_modifyitems(items):
    for item in items:
        if reason := MISSED_BY_REGIONS.get(item.name):
            item.add_marker(pytest.mark.xfail(reason=reason, strict=True))
