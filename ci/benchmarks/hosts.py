"""Fit on several hosts that share no folder, with the input and the work dir on an S3 server.

    python ci/benchmarks/hosts.py [--source FILE.parquet] [--workers 3]    (as root, on Linux)

Each host is a network namespace with a scratch folder that no other can see. They are joined by a
bridge that has no way out. The server is SeaweedFS: `weed` on PATH, or else installed from
conda-forge with micromamba. The labels must equal a local run's, also when a host's link is cut.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
STORE, HEAD = "10.213.0.1", "10.213.0.2"
KEY, SECRET = "test-key", "test-secret"
PYTHON = sys.executable
SETTINGS = {
    "AWS_ACCESS_KEY_ID": KEY,
    "AWS_SECRET_ACCESS_KEY": SECRET,
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": f"http://{STORE}:8333",
    "AWS_EC2_METADATA_DISABLED": "true",
    # Dask would wait five minutes for a silent host.
    "DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "8s",
    "DASK_DISTRIBUTED__COMM__TIMEOUTS__TCP": "11s",
    "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "8s",
    "OPENBLAS_NUM_THREADS": "1",
}
KEPT = "PATH", "PYTHONPATH", "NUMBA_CACHE_DIR", "OPENBLAS_CORETYPE", "LANG"
S3 = "import s3fs, sys; fs = s3fs.S3FileSystem()\n"


class Network:
    """Hosts on one bridge. Everything in it ends with `stack`."""

    def __init__(self, stack, scratch):
        self.stack, self.prefix, self.logs = stack, f"dskclust{os.getpid()}", scratch / "logs"
        self.private = scratch / "private"
        self.logs.mkdir()
        self.private.mkdir()
        self._namespace("switch")
        self.ip("switch", "link add bridge type bridge")
        self.ip("switch", "link set dev bridge up")

    def _namespace(self, host):
        subprocess.run(["ip", "netns", "add", f"{self.prefix}-{host}"], check=True)
        self.stack.callback(subprocess.run, ["ip", "netns", "delete", f"{self.prefix}-{host}"])

    def ip(self, host, command):
        subprocess.run(["ip", "-n", f"{self.prefix}-{host}", *command.split()], check=True)

    def add(self, host, address):
        self._namespace(host)
        self.ip("switch", f"link add {host} type veth peer name eth0 netns {self.prefix}-{host}")
        self.ip("switch", f"link set dev {host} master bridge up")
        self.ip(host, f"address add {address}/24 dev eth0")
        self.ip(host, "link set dev eth0 up")
        self.ip(host, "link set dev lo up")

    def start(self, host, *command, **streams):
        """Each process gets a new, empty folder as its home, its TMPDIR and its working folder."""
        folder = str(self.private)
        enter = 'mount -t tmpfs none "$HOME" && cd "$HOME" && exec "$@"'
        env = {name: os.environ[name] for name in KEPT if name in os.environ}
        log = self.stack.enter_context((self.logs / host).open("a"))
        process = subprocess.Popen(
            ["ip", "netns", "exec", f"{self.prefix}-{host}", "sh", "-c", enter, "sh", *command],
            env=env | SETTINGS | {"HOME": folder, "TMPDIR": folder},
            start_new_session=True,
            **{"stdout": log, "stderr": log} | streams,
        )
        self.stack.callback(stop, process)
        return process

    def python(self, code, data=b""):
        """Run `code` on the head host, and return what it prints."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = self.start("head", PYTHON, "-c", code, **pipes)
        output, _ = process.communicate(data, timeout=180)
        if process.returncode:
            raise RuntimeError(f"This failed on the head host: {code}")
        return output


def stop(process):
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def seaweed(scratch):
    if found := shutil.which("weed"):
        return found
    install = "micromamba", "create", "-qy", "-p", scratch / "weed", "-c", "conda-forge"
    subprocess.run([*install, "seaweedfs"], check=True, stdout=subprocess.DEVNULL)
    return scratch / "weed" / "bin" / "weed"


def start_store(network, scratch, source):
    identity = {"name": "test", "actions": ["Admin", "Read", "Write", "List"]}
    identity["credentials"] = [{"accessKey": KEY, "secretKey": SECRET}]
    (scratch / "s3.json").write_text(json.dumps({"identities": [identity]}))
    network.add("store", STORE)
    network.start(
        "store",
        *(seaweed(scratch), "server", "-dir=.", f"-ip={STORE}", "-master.telemetry=false"),
        *("-master.volumeSizeLimitMB=1024", "-volume.max=50", "-filer.localSocket=filer.sock"),
        *("-s3", f"-s3.config={scratch / 's3.json'}", "-s3.localSocket=s3.sock"),
    )
    upload = f"""{S3}
import socket, time
for _ in range(240):
    with socket.socket() as probe:
        if not probe.connect_ex(({STORE!r}, 8333)):
            break
    time.sleep(0.25)
fs.mkdir("corpus")
fs.pipe_file("corpus/texts.parquet", sys.stdin.buffer.read())"""
    network.python(upload, source.read_bytes())


def start_dask(network, n_workers):
    dask, pages = (PYTHON, "-m", "dask"), ("--no-dashboard", "--dashboard-address=127.0.0.1:0")
    network.start("head", *dask, "scheduler", f"--host={HEAD}", "--port=8786", *pages)
    for i in range(n_workers):
        network.add(f"worker{i}", address := f"10.213.0.{10 + i}")
        options = f"--host={address}", "--nthreads=1", "--no-nanny", "--death-timeout=120"
        network.start(f"worker{i}", *dask, "worker", f"{HEAD}:8786", *options, *pages)
    client = f"distributed.Client('{HEAD}:8786', timeout=60)"
    network.python(f"import distributed; {client}.wait_for_workers({n_workers}, timeout=90)")


def fit(network, labels, cut=None):
    """Fit from the head host. Cut the link of the host `cut` once the terms are counted."""
    command = (
        f"{PYTHON} -m dskclust fit s3://corpus/texts.parquet -o out --scheduler {HEAD}:8786 "
        "--work-dir s3://corpus/work >&2 && cat out/labels.parquet"
    )
    start = time.perf_counter()
    with labels.open("wb") as file:
        pipes = {"stdout": file, "stderr": subprocess.PIPE, "text": True}
        process = network.start("head", "timeout", "600", "sh", "-c", command, **pipes)
    for line in process.stderr:
        print(f"    {line}", end="", flush=True)
        if cut and line.startswith("count terms"):
            network.ip("switch", f"link set dev {cut} down")
            cut = None
    if process.wait() or cut:
        raise RuntimeError("The fit failed, or ended before the cut.")
    return time.perf_counter() - start


def main(source, workers):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        scratch = Path(folder)
        if source is None:
            sys.path.insert(0, str(ROOT))
            from tests.topics import topic_corpus

            source = scratch / "texts.parquet"
            pd.DataFrame({"text": topic_corpus(30_000, 8)[0]}).to_parquet(source)
        local = PYTHON, "-m", "dskclust", "fit", source, "-o", scratch / "local", "--quiet"
        subprocess.run(local, check=True)
        expected = pd.read_parquet(scratch / "local" / "labels.parquet")

        network = Network(stack, scratch)
        try:
            network.add("head", HEAD)
            start_store(network, scratch, source)
            start_dask(network, workers)
            for title, cut in [("All hosts", None), ("One host cut off", "worker0")]:
                seconds = fit(network, scratch / "labels.parquet", cut)
                pd.testing.assert_frame_equal(pd.read_parquet(scratch / "labels.parquet"), expected)
                print(f"{title}: {len(expected):,} labels as in a local run, in {seconds:.0f} s.")
            left = network.python(f"{S3}print(*fs.glob('corpus/work/*/*/*'), end='')")
            assert not left, f"Files were left in the work dir: {left}"
        except BaseException:
            for log in sorted(network.logs.iterdir()):
                print(f"--- {log.name}", *log.read_text().splitlines()[-15:], sep="\n")
            raise


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, help="a Parquet file; by default made-up texts")
    parser.add_argument("--workers", type=int, default=2, help="hosts with one worker each")
    main(**vars(parser.parse_args()))
