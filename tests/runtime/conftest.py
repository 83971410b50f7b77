import dask
import pytest
from distributed import Client

LOCAL = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "processes": False,
    "protocol": "tcp",
}


@pytest.fixture(params=["sync", "threads", "distributed"])
def scheduler(request):
    if request.param == "distributed":
        with Client(n_workers=2, threads_per_worker=1, **LOCAL):
            yield
    else:
        with dask.config.set(scheduler=request.param):
            yield
