"""Lost workers, interrupted clients and full disks, on real processes."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from urllib.request import urlopen

import dask
import pandas as pd
import psutil
import pytest
from dask.delayed import delayed
from distributed import Client, LocalCluster, WorkerPlugin, get_client
from pandas.testing import assert_frame_equal

import dskclust as dc
from dskclust._cli.resources import scheduler_for
from dskclust._runtime import Stage
from dskclust._runtime.stage import watcher
from tests.topics import topic_corpus

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and mounts")
OPTIONS = {"n_clusters": 5, "n_partitions": 3}
FIT = [sys.executable, "-m", "dskclust", "fit", "--n-clusters=5", "--n-partitions=3"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "texts.parquet"
    pd.DataFrame({"text": topic_corpus(1500, 5)[0]}).to_parquet(path)
    return path


@pytest.fixture(scope="module")
def expected(source):
    with dask.config.set(scheduler="sync"):
        return {name: dc.cluster(source, method=name, **OPTIONS) for name in ("dsnn", "rachet")}


@pytest.fixture
def client():
    with scheduler_for(0, 2, None, None):
        yield get_client()


@contextmanager
def at_each_stage(action):
    token = watcher.set(contextmanager(action))
    try:
        yield
    finally:
        watcher.reset(token)


def labels_in(folder):
    return pd.read_parquet(folder / "labels.parquet")


class Killer(WorkerPlugin):
    """The first worker to finish a task while `fuse` exists dies before it can report."""

    def __init__(self, fuse):
        self.fuse = fuse

    def transition(self, key, start, finish, **details):
        if start == "executing":
            with suppress(FileNotFoundError):
                self.fuse.unlink()
                os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("job", ["dsnn", "rachet", "predict"])
def test_a_worker_killed_in_each_stage_changes_nothing(job, client, source, expected, tmp_path):
    fuse, killed_in = tmp_path / "fuse", []
    client.register_plugin(Killer(fuse))

    def kill_one(title):
        client.wait_for_workers(2, timeout=120)
        fuse.touch()
        yield
        assert not fuse.exists()
        killed_in.append(title)

    with at_each_stage(kill_one):
        if job == "predict":
            table = expected["dsnn"].assign(source).to_pandas()
        else:
            table = dc.cluster(source, method=job, **OPTIONS).table
    assert len(killed_in) >= (1 if job == "predict" else 10)
    assert_frame_equal(table, expected.get(job, expected["dsnn"]).table)


def test_a_task_that_kills_every_worker_is_named(client):
    with pytest.raises(ChildProcessError, match=r"workers died in exit, in the stage 'doomed'"):
        Stage("doomed").compute(delayed(os._exit)(1))


@pytest.mark.parametrize("method", ["dsnn", "rachet"])
def test_a_run_resumes_after_every_stage_on_any_scheduler(
    method, client, source, expected, tmp_path, monkeypatch
):
    monkeypatch.setattr("dskclust._runtime.stage._EARLY_SECONDS", 0)
    whole, computed, result = [], [], None

    def record(title):
        whole.append(title)
        yield

    def allow_one(title):
        if len(computed) > attempt:
            raise KeyboardInterrupt
        computed.append(title)
        yield

    with at_each_stage(record), dask.config.set(scheduler="sync"):
        dc.cluster(source, method=method, **OPTIONS)
    # Kept between tries, as in a notebook, so that it remembers having been read.
    documents = dc.read_documents(source)
    for attempt in range(len(whole)):
        assert not (tmp_path / "out").exists()
        with (
            at_each_stage(allow_one),
            dask.config.set(scheduler=[client, "threads"][attempt % 2]),
            suppress(KeyboardInterrupt),
        ):
            result = dc.cluster(documents, method=method, output=tmp_path / "out", **OPTIONS)
    assert computed == whole
    assert_frame_equal(result.table, expected[method].table)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_short_run_repeats_its_reductions_to_the_same_end(
    source, expected, tmp_path, monkeypatch
):
    def interrupt(title):
        if title == "describe":
            raise KeyboardInterrupt
        yield

    def record(title):
        repeated.append(title)
        yield

    monkeypatch.setattr("dskclust._runtime.stage._EARLY_SECONDS", float("inf"))
    output, repeated = tmp_path / "out", []
    with at_each_stage(interrupt), pytest.raises(KeyboardInterrupt):
        dc.cluster(source, output=output, **OPTIONS)
    with at_each_stage(record):
        result = dc.cluster(source, output=output, **OPTIONS)
    assert "reassign documents" in repeated
    assert not {"count terms", "route to regions", "find subtopics"} & set(repeated)
    assert_frame_equal(result.table, expected["dsnn"].table)


@pytest.mark.parametrize("change", ["input", "seed"])
def test_a_changed_input_or_setting_starts_again(change, source, tmp_path, caplog):
    def interrupt(title):
        if title == "assign":
            raise KeyboardInterrupt
        yield

    path, output = shutil.copy(source, tmp_path), tmp_path / "out"
    with at_each_stage(interrupt), pytest.raises(KeyboardInterrupt):
        dc.cluster(path, output=output, **OPTIONS)
    options = OPTIONS | {"random_state": int(change == "seed")}
    if change == "input":
        pd.read_parquet(path)[::-1].reset_index(drop=True).to_parquet(path)
    with caplog.at_level("INFO", "dskclust"):
        result = dc.cluster(path, output=output, **options)
    assert "starting again" in caplog.text
    assert_frame_equal(result.table, dc.cluster(path, **options).table)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_command_resumes_after_a_signal(how, source, expected, tmp_path):
    command = [*FIT, source, "-o", tmp_path / "out"]
    # A job in the background would hand on its deafness to Ctrl-C.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    first = subprocess.Popen(
        [*command, "--workers=2"], stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    signal.signal(signal.SIGINT, handler)
    with first:
        lines = iter(first.stderr)
        link = next(line for line in lines if line.startswith("Dashboard: ")).split()[1]
        next(line for line in lines if line.startswith("count terms"))
        # Or it might end while it is looked at.
        first.send_signal(signal.SIGSTOP)
        family = [psutil.Process(first.pid), *psutil.Process(first.pid).children(recursive=True)]
        hosts = {c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"}
        # A terminal sends Ctrl-C to all processes, while a kill takes only the client.
        (os.killpg if how == signal.SIGINT else os.kill)(first.pid, how)
        first.send_signal(signal.SIGCONT)
        # The pipe closes only when every worker has gone too.
        rest = first.stderr.read()
    assert hosts == {"127.0.0.1"}
    assert link.startswith("http://127.0.0.1:")
    assert "Traceback" not in rest
    assert first.returncode == (130 if how == signal.SIGINT else -how)
    assert not (tmp_path / "out").exists()

    second = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Resuming" in second.stderr
    assert "count terms" not in second.stderr
    assert_frame_equal(labels_in(tmp_path / "out"), expected["dsnn"].table)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("full", ["work dir", "output"])
def test_a_full_disk_gives_one_line_and_keeps_the_old_output(full, source, expected, tmp_path):
    private_mounts = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private_mounts, "true"]).returncode:
        pytest.skip("cannot mount a small disk here")
    expected["rachet"].save(tmp_path / "old")
    (tmp_path / "disk").mkdir()
    script = """
        mount -t tmpfs -o size=8m none disk && cp -r old disk/out || exit
        head -c 20000 /dev/zero > disk/spare; cat /dev/zero > disk/filler 2> /dev/null
        rm disk/spare; "$@"; echo $?; diff -r old disk/out; ls -A disk
    """
    elsewhere = ["--work-dir=roomy"] if full == "output" else []
    fit = [*FIT, source, "-o", "disk/out", "--overwrite", "--quiet", "--text-column=text"]
    done = subprocess.run(
        [*private_mounts, "sh", "-c", script, "sh", *fit, *elsewhere],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    (line,) = done.stderr.splitlines()
    assert line.startswith("Error: The disk is full")
    assert done.stdout.split() == ["1", "filler", "out"]


def test_a_work_dir_that_workers_do_not_share_is_named(client, source):
    with pytest.raises(FileNotFoundError, match=r"cannot reach the work folder.*--work-dir"):
        dc.cluster(source, work_dir="memory://mine")


def test_workers_may_join_late_and_leave(source, expected, tmp_path, caplog):
    file = tmp_path / "scheduler.json"

    def come_and_go(title):
        if title == "read":
            threading.Timer(0.3, cluster.scale, [2]).start()
        if title == "merge copies":
            threading.Timer(0.02, cluster.scale, [1]).start()
        yield

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False}
    with LocalCluster(n_workers=0, threads_per_worker=1, protocol="tcp", **local) as cluster:
        file.write_text(json.dumps({"address": cluster.scheduler_address}))
        with (
            caplog.at_level("INFO", "dskclust"),
            scheduler_for(0, None, None, str(file)),
            at_each_stage(come_and_go),
        ):
            assert_frame_equal(dc.cluster(source, **OPTIONS).table, expected["dsnn"].table)
        assert "no workers yet" in caplog.text
        with urlopen(caplog.text.partition("Dashboard: ")[2].split()[0]) as page:
            assert b"bokeh" in page.read()


def test_a_scheduler_that_dies_midway_is_named():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, **local) as cluster, Client(cluster.scheduler_address):
        threading.Timer(0.3, cluster.close).start()
        with pytest.raises(ConnectionError, match="scheduler went away"):
            Stage("waiting").compute(delayed(abs)(1))


def test_a_wrong_scheduler_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("not JSON")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        cases = {
            f"127.0.0.1:{silent.getsockname()[1]}": "No scheduler answers",
            str(tmp_path / "notes.txt"): "is not a file that",
            str(tmp_path / "missing.json"): "neither a file nor",
        }
        for scheduler, message in cases.items():
            with (
                dask.config.set({"distributed.comm.timeouts.connect": "0.3s"}),
                pytest.raises((OSError, ValueError), match=message),
                scheduler_for(0, None, None, scheduler),
            ):
                pass
