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
