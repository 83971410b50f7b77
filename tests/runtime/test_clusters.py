"""Who may use a cluster, what its workers need, and where rows may go."""

import gc
import logging
import socket
import subprocess
import sys
from http.cookiejar import CookieJar
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPCookieProcessor, build_opener, urlopen

import dask
import dask.array as da
import numpy as np
import psutil
import pytest
import scipy.sparse as sp
from dask.delayed import delayed
from distributed import Client, LocalCluster, Security, WorkerPlugin, get_client, get_worker
from distributed.system import MEMORY_LIMIT
from sklearn.pipeline import make_pipeline

import dskclust as dc
from dskclust._cli.resources import plan
from dskclust._runtime import Slot, Stage
from dskclust._runtime.cluster.starting import started
from dskclust._runtime.matrices import as_row_blocks
from tests.runtime.conftest import LOCAL


def listening(processes):
    connections = [c for process in processes for c in process.net_connections()]
    return {tuple(c.laddr) for c in connections if c.status == "LISTEN"}


def test_a_started_cluster_admits_only_its_owner(caplog):
    me = psutil.Process()
    before = listening([me, *me.children(recursive=True)])
    caplog.set_level(logging.INFO, "dskclust")
    with started(2, None, []):
        client, link = get_client(), caplog.text.partition("Dashboard: ")[2].split()[0]
        workers = client.scheduler_info()["workers"]
        assert [worker["memory_limit"] for worker in workers.values()] == [MEMORY_LIMIT // 2] * 2

        addresses = [client.scheduler.address, *workers, *(w["nanny"] for w in workers.values())]
        ports = {("127.0.0.1", urlsplit(address).port) for address in [*addresses, link]}
        assert listening([me, *me.children(recursive=True)]) - before == ports
        stranger = Security.temporary().get_connection_args("client")["ssl_context"]
        stranger.verify_mode = 0
        for address in addresses:
            place = "127.0.0.1", urlsplit(address).port
            # Dask greets whoever it lets in.
            with socket.create_connection(place, 10) as plain:
                plain.sendall(b"hello, scheduler")
                assert len(received(plain)) < 10
            with socket.create_connection(place, 10) as plain:
                assert not received(plain, stranger)

        home = link.partition("/status")[0]
        browser = build_opener(HTTPCookieProcessor(CookieJar()))
        assert b"bokeh" in browser.open(link).read()
        for route in ("status", "metrics", "info/main/workers.html", "json/counts.json"):
            assert browser.open(f"{home}/{route}").status == 200
            for query in ("", "?token=wrong"):
                with pytest.raises(HTTPError, match="403"):
                    urlopen(f"{home}/{route}{query}")


def received(connection, context=None):
    try:
        with context.wrap_socket(connection) if context else connection as opened:
            return opened.recv(100)
    except TimeoutError:
        raise
    except OSError:
        return b""


@pytest.mark.skipif("lo" not in psutil.net_if_addrs(), reason="needs the interface lo")
def test_a_jobqueue_cluster_takes_own_options_and_leaves_no_key(tmp_path):
    jobqueue = pytest.importorskip("dask_jobqueue.local")
    guards = dc.owner_only(
        worker_extra_args=["--resources", "GPU=1"], scheduler_options={"idle_timeout": "7m"}
    )
    size = {"n_workers": 1, "cores": 1, "memory": "1GB", "nanny": False, "interface": "lo"}
    cluster = jobqueue.LocalCluster(**size, shared_temp_directory=str(tmp_path), **guards)
    with cluster, Client(cluster) as client:
        client.wait_for_workers(1, timeout=60)
        ((address, worker),) = client.scheduler_info()["workers"].items()
        assert address.startswith("tls://127.0.0.1:")
        assert (worker["resources"], cluster.scheduler.idle_timeout) == ({"GPU": 1}, 420)
        pages = client.submit(lambda: get_worker().http_server.port).result()
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", pages))
        assert list(tmp_path.iterdir())
    assert not list(tmp_path.iterdir())


def test_workers_start_under_a_long_temporary_folder(tmp_path):
    (folder := tmp_path / ("long" * 30)).mkdir()
    script = f"""
import tempfile
from dskclust._cli.resources import plan
from dskclust._runtime import Slot, Stage
from dskclust._runtime.cluster.starting import started
tempfile.tempdir = {str(folder)!r}
with started(1, None, []):
    print(Stage("work").map(abs, [-1]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[1]\n", done.stderr


@pytest.mark.parametrize("joins", ["before", "midway"])
def test_a_worker_without_dskclust_is_named(joins):
    script = "import sys; sys.modules['dskclust'] = None; from dask.__main__ import main; main()"
    with LocalCluster(n_workers=0, **LOCAL) as cluster, Client(cluster) as client:
        local = ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        command = ["worker", cluster.scheduler_address, "--no-nanny", *local]
        with subprocess.Popen([sys.executable, "-c", script, *command]) as worker:
            try:
                if joins == "before":
                    client.wait_for_workers(1, timeout=60)
                with pytest.raises(ImportError, match=r"need dskclust .* tcp://.* has none"):
                    Stage("work").map(abs, [-1])
            finally:
                worker.kill()


def place(block):
    return get_worker().name


def test_annotations_reach_the_scheduler_and_pins_are_inherited():
    with Client(n_workers=2, threads_per_worker=1, **LOCAL):
        blocks = []
        for site in [1] * 8 + [0] * 2:
            with dask.annotate(workers=[site]):
                blocks.append(da.ones((2, 3)) + site)
        parts = as_row_blocks(da.concatenate(blocks)).parts
        assert Stage("place").map(place, parts) == [1] * 8 + [0] * 2

        tries = iter([ValueError, ValueError, None])
        FLAKY[:] = [tries]
        with dask.annotate(retries=2):
            task = delayed(flaky)()
        assert Stage("retry").compute(task) == ("done",)


FLAKY = []


def flaky():
    if error := next(FLAKY[0]):
        raise error
    return "done"


def test_a_persisted_matrix_outlives_the_array_it_came_from(corpus):
    with LocalCluster(n_workers=1, threads_per_worker=1, **LOCAL) as cluster, Client(cluster):
        expected = dc.TfidfVectorizer().fit_transform(corpus[0]).compute()
        X = dc.TfidfVectorizer().fit_transform(corpus[0])
        cluster.scale(0)
        X = X.persist()
        gc.collect()
        cluster.scale(1)
        assert (X.compute() != expected).nnz == 0


def test_a_cached_pipeline_needs_no_staged_file(corpus, tmp_path):
    def fit():
        steps = dc.TfidfVectorizer(), dc.KMeans(5, random_state=0)
        return make_pipeline(*steps, memory=str(tmp_path / "cache")).fit_predict(corpus[0])

    with dask.config.set({"dskclust.work-dir": str(tmp_path / "work")}):
        first = np.asarray(fit())
        gc.collect()
        assert not any((tmp_path / "work").iterdir())
        np.testing.assert_array_equal(fit(), first)


class Witness(WorkerPlugin):
    """Notes the results that arrive from another worker."""

    def setup(self, worker):
        self.worker = worker

    def transition(self, key, start, finish, **details):
        if (start, finish) == ("flight", "memory"):
            MOVED.append(self.worker.data[key])


MOVED = []


def site_rows(number):
    """Rows with 40 copies of one among them."""
    rows = sp.random_array((120, 300), density=0.05, format="lil", rng=number, dtype="f4")
    rows[:40] = rows[[0] * 40]
    return sp.csr_array(np.ceil(rows.toarray() * 3))


def holds_rows(value):
    """Whether anything within `value` is a matrix with as many rows as a site has distinct."""
    if sp.issparse(value):
        return value.shape[0] > 60 and value.shape[1] == 300
    if isinstance(value, dict):
        return holds_rows(list(value.values()))
    if isinstance(value, list | tuple):
        return any(holds_rows(item) for item in value)
    return hasattr(value, "__dict__") and holds_rows(vars(value))


@pytest.mark.parametrize("how", ["annotated", "scattered"])
@pytest.mark.parametrize("variant", ["adaptive", "classic"])
def test_rows_stay_at_their_site(how, variant, tmp_path, monkeypatch):
    MOVED.clear()
    staged, save = [], Slot.save
    monkeypatch.setattr(Slot, "save", lambda slot, value: save(slot, staged.append(value) or value))
    meta, blocks = sp.csr_array((0, 0), dtype="f4"), []
    with Client(n_workers=3, threads_per_worker=1, **LOCAL) as client:
        client.register_plugin(Witness())
        # Uneven, so that the idle workers would like to take some.
        for number, site in enumerate([0] * 6 + [1]):
            if how == "annotated":
                with dask.annotate(workers=[site]):
                    block = delayed(site_rows)(number)
            else:
                block = client.scatter(site_rows(number), workers=[site])
            blocks.append(da.from_delayed(block, (120, 300), meta=meta))
        X = da.concatenate(blocks)
        options = {"n_leaves": 10} if variant == "adaptive" else {}
        model = dc.RACHET(n_clusters=3, shuffle=False, variant=variant, **options).fit(X)
    assert len(model.labels_) == 840
    assert MOVED or variant == "classic"
    assert not [type(value) for value in MOVED if holds_rows(value)]
    assert not [type(value) for value in staged if holds_rows(value)]


def test_the_least_memory_limit_grows_with_the_topics_and_then_stops():
    assert plan(200_000_000, None, "800MB").n_tasks == 1
    for size in 10**9, 10**12:
        with pytest.raises(ValueError, match="Give 1124MB"):
            plan(size, None, "800MB")
