import dask
import pytest

import dskclust as dc
from tests.topics import topic_corpus


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.fixture(scope="module")
def result(corpus):
    return dc.cluster(corpus[0], n_clusters=5)


@pytest.fixture(scope="session")
def many():
    """900 texts on 24 topics."""
    return topic_corpus(900, 24, length=30)[0]


@pytest.fixture(scope="module")
def deep(many):
    """A result whose three levels all differ. Tests must not set names in its tables."""
    result = dc.cluster(many, method="rachet", n_clusters=10, n_leaves=24)
    assert len(result.themes) < len(result.clusters) < len(result.subtopics)
    return result
