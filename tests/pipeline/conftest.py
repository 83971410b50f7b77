import dask
import pytest

import dskclust as dc


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.fixture(scope="module")
def result(corpus):
    return dc.cluster(corpus[0], n_clusters=5)
