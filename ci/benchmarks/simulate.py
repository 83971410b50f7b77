"""How a fit of 100 million documents scales with workers, on a real Dask scheduler.

    python ci/benchmarks/simulate.py record DATA SCRATCH     (real fits, at two sizes)
    python ci/benchmarks/simulate.py replay SCRATCH

`record` notes every step of two real fits: its blocks, the CPU time of each call, the size of what
it shares and returns, and the client's own time before it. `replay` runs those steps through the
same `Stage` methods, scheduler and `Worker` class, with each call replaced by a wait of its
measured length. A step whose blocks grew between the two fits gets blocks in proportion to the
documents, and the client's time goes on along the line through its two measurements.

All workers live in one process. So data between them is not sent, but waited for at 1 GB/s.
"""

import argparse
import asyncio
import json
import logging
import math
import multiprocessing
import threading
import time
from collections import Counter
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cloudpickle
import dask
import numpy as np
import pandas as pd
from dask._task_spec import convert_legacy_graph
from dask.delayed import Delayed
from dask.task_spec import Task, TaskRef
from spliced import splice
from tables import write_table

import dskclust as dc
from dskclust._runtime import Stage, Workspace, lazy, n_threads, runs, schedulers
from dskclust._runtime.calls import Lazy, inputs_of, new_key
from dskclust._runtime.graph import flattened

BYTES_PER_SECOND = 1e9
LONGEST_REPLAY = 60
"""Seconds. With few workers all waits are cut by one factor, and the time is multiplied by it.

That enlarges Dask's own overheads by the factor, so those rows are pessimistic.
"""
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}


class Recorder:
    """Times are CPU times, so that a busy machine does not lengthen them."""

    def __init__(self):
        self.steps, self._counts, self._mark = [], Counter(), time.process_time()

    def fit(self, paths, output):
        hooks = {
            (Stage, "_once"): self._once,
            (Stage, "_run"): self._run,
            (runs._Loaded, "outcome"): self._outcome,
            (runs._Loaded, "joined"): self._joined,
            (schedulers, "run"): self._graph,
        }
        self._job, self._in_stage = None, False
        for (owner, name), hook in hooks.items():
            patch.object(owner, name, _around(hook, getattr(owner, name))).start()
        # As on a cluster, workers free the files at the end.
        patch.object(Workspace, "close", lambda workspace: workspace.remove_files("")).start()
        dc.cluster(paths, output=output, overwrite=True)
        patch.stopall()
        self._begin("save")
        return self.steps

    def _begin(self, name):
        self._counts[name] += 1
        client = time.process_time() - self._mark
        self.steps.append({"name": f"{name} {self._counts[name]}", "client": client})

    def _run(self, real, stage, job, columns, name):
        self._job = job, columns
        return real(stage, job, columns, name)

    def _once(self, real, stage, work):
        self._begin(stage.title)
        step, (job, columns) = self.steps[-1], self._job or (None, None)
        if job:
            step["brief"] = stage._is_brief
            step |= {"calls": [], "combines": [], "reduces": bool(job.combine)}
        self._in_stage = True
        result, self._job, self._in_stage = real(stage, work), None, False
        if job:
            row = [column[0] for column in columns if len(column)]
            step["row_bytes"] = _bytes([each for each in row if not isinstance(each, Delayed)])
            step["lazy_calls"] = sum(map(_count_calls, row))
            step["shared_bytes"] = _bytes([job.common, row])
            step["note_bytes"] = _bytes(result[0]) // max(len(result[0]), 1)
        step["result_bytes"] = _bytes(result[1] if job else result)
        self._mark = time.process_time()
        return result

    def _outcome(self, real, loaded, rows, computed):
        start, outcome = time.thread_time(), real(loaded, rows, computed)
        if len(rows) == 1:
            self.steps[-1]["calls"].append(time.thread_time() - start)
        return outcome

    def _joined(self, real, loaded, outcomes):
        start, outcome = time.thread_time(), real(loaded, outcomes)
        if len(outcomes) > 1:
            self.steps[-1]["combines"].append((len(outcome[0]), time.thread_time() - start))
        return outcome

    def _removal(self, real, parts):
        """Every worker gets an equal share of the files to free."""
        self._begin("remove files")
        start, result = time.process_time(), real(parts)
        self._mark = time.process_time()
        self.steps[-1]["spread"] = self._mark - start
        return result

    def _graph(self, real, parts, in_order=()):
        if self._job or not parts:
            return real(parts)
        if not self._in_stage:
            return self._removal(real, parts)
        (tasks, _), keys = flattened(parts)
        tasks = convert_legacy_graph(tasks)
        numbers = {key: i for i, key in enumerate(tasks)}
        graph = self.steps[-1]["graph"] = [None] * len(tasks)

        def timed(key, needs, *values):
            start, value = time.thread_time(), tasks[key](dict(zip(needs, values, strict=True)))
            graph[numbers[key]] = time.thread_time() - start, [numbers[need] for need in needs]
            return value

        def task(key):
            needs = list(tasks[key].dependencies)
            return Task(key, partial(timed, key, needs), *map(TaskRef, needs))

        return dask.threaded.get({key: task(key) for key in tasks}, keys)


def _around(hook, real):
    return lambda *args: hook(real, *args)


def _bytes(value):
    return len(cloudpickle.dumps(value))


def _count_calls(item):
    return 1 + sum(map(_count_calls, inputs_of(item))) if isinstance(item, Lazy) else 0


def record(data, scratch, sizes):
    paths = splice(data / "arxiv", scratch / "abstracts", max(sizes))
    # The first fit loads the kernels.
    dc.cluster(pd.read_parquet(paths[0], columns=["text"])[:30_000])
    for name, size in zip(("small", "large"), sorted(sizes), strict=True):
        steps = Recorder().fit(paths[: math.ceil(len(paths) * size / max(sizes))], scratch / "out")
        (scratch / f"{name}.json").write_text(json.dumps({"documents": size, "steps": steps}))


def scaled_steps(scratch, n_documents):
    """The large fit's steps, each with its number of `copies` and its client's time at scale."""
    small, large = (json.loads((scratch / f"{n}.json").read_text()) for n in ("small", "large"))
    earlier = {step["name"]: step for step in small["steps"]}
    ratio, factor = large["documents"] / small["documents"], n_documents / large["documents"]
    most = max(map(_width, large["steps"]))
    for step in large["steps"]:
        if before := earlier.get(step["name"]):
            grows = _width(step) > math.sqrt(ratio) * _width(before)
            slope = (step["client"] - before["client"]) / (1 - 1 / ratio)
            step["client"] += slope * (factor - 1)
        else:
            grows = _width(step) > most / 10
        step["copies"] = factor if grows else 1
    return large["steps"]


def _width(step):
    return len(step.get("calls") or step.get("graph") or ()) or step.get("spread", 0)


def _combine_waits(step):
    """Seconds to combine two parts, by the depth of the branch that results."""
    depths = {}
    for n_blocks, seconds in step["combines"]:
        depths.setdefault(_depth(n_blocks), []).append(seconds)
    return [float(np.mean(depths[depth])) for depth in sorted(depths)] or [0.0]


def _depth(n_blocks):
    return (n_blocks - 1).bit_length()


def one_worker_seconds(step):
    """What the step would take with no overhead at all."""
    seconds = sum(step.get("calls", ())) + sum(each[0] for each in step.get("graph", ()))
    seconds += step.get("spread", 0)
    if step.get("reduces"):
        level, waits = round(_width(step) * step["copies"]), _combine_waits(step)
        for depth in range(_depth(level)):
            seconds += level // 2 * waits[min(depth, len(waits) - 1)] / step["copies"]
            level = math.ceil(level / 2)
    return step["client"] + seconds * step["copies"]


_worker = threading.local()


def wait_block(seconds, item, *, name, load, note, reduces):
    if getattr(_worker, "loaded", None) != name:
        _worker.loaded, seconds = name, seconds + load
    time.sleep(seconds)
    return (bytes(note), (1, threading.get_ident())) if reduces else bytes(note)


def wait_combine(waits, send, *parts):
    n_blocks, here = sum(size for size, _ in parts), threading.get_ident()
    seconds = waits[min(_depth(n_blocks), len(waits)) - 1]
    time.sleep(seconds + send * sum(where != here for _, where in parts))
    return n_blocks, here


def wait_task(seconds, *inputs):
    time.sleep(seconds)


def nothing(*inputs):
    return None


def prepared(step, speed):
    """A function that replays the step. Making the rows is part of the client's measured time."""
    stage = Stage(step["name"], brief=step.get("brief", False))
    if "spread" in step:
        seconds = step["spread"] * step["copies"] / speed / (n_tasks := n_threads())
        return partial(stage.compute, *(lazy(wait_task, seconds) for _ in range(n_tasks)))
    if "graph" in step:
        tasks = {}
        for _ in range(round(step["copies"])):
            keys = [new_key("wait") for _ in step["graph"]]
            for key, (seconds, needs) in zip(keys, step["graph"], strict=True):
                inputs = [TaskRef(keys[need]) for need in needs]
                tasks[key] = Task(key, wait_task, seconds / speed, *inputs)
        inner = {need for task in tasks.values() for need in task.dependencies}
        return partial(stage.compute, *(Delayed(key, tasks) for key in tasks if key not in inner))
    if not step.get("calls"):
        return nothing
    waits = np.resize(step["calls"], round(len(step["calls"]) * step["copies"])) / speed
    items = [[stage.slot(i), b"%*d" % (step["row_bytes"] // 4, i)] for i in range(len(waits))]
    items = [
        lazy(nothing, *item, *(lazy(nothing, item[0]) for _ in range(step["lazy_calls"] - 1)))
        for item in items
    ]
    common = {"name": new_key("step"), "note": step["note_bytes"], "reduces": step["reduces"]}
    common["load"] = step["shared_bytes"] / BYTES_PER_SECOND / speed
    if not step["reduces"]:
        return partial(stage.map, wait_block, waits.tolist(), items, **common)
    send = step["result_bytes"] / BYTES_PER_SECOND / speed
    combine = partial(wait_combine, [wait / speed for wait in _combine_waits(step)], send)
    columns = waits.tolist(), items
    return partial(stage.map_reduce, wait_block, combine, *columns, **common)


def client_seconds(step):
    """Its own time, writing what it shares, and a result's way here through the scheduler."""
    sent = step.get("shared_bytes", 0) + 2 * step.get("result_bytes", 0)
    return step["client"] + sent / BYTES_PER_SECOND


def run_workers(address, n_workers, folder):
    from distributed import Worker

    workers = {}

    async def fetch(*, keys, worker, **details):
        return {"status": "OK", "data": {key: workers[worker].data[key] for key in keys}}

    async def serve():
        options = {"nthreads": 1, "memory_limit": None, "local_directory": folder, **LOOPBACK}
        for _ in range(n_workers):
            worker = await Worker(address, **options)
            workers[worker.address] = worker
        await worker.finished()

    logging.disable(logging.CRITICAL)
    patch("distributed.worker.get_data_from_worker", fetch).start()
    # Each real worker would watch itself on a core of its own.
    quiet = {"admin.tick.interval": "1h", "admin.system-monitor.interval": "1h"}
    quiet |= {"worker.profile.enabled": False, "admin.system-monitor.gil.enabled": False}
    with dask.config.set({f"distributed.{name}": value for name, value in quiet.items()}):
        asyncio.run(serve())


def replay_on(n_workers, steps, speed, scratch):
    """The seconds that each step takes."""
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **local) as cluster,
        Client(cluster) as client,
        Workspace.temporary().activated(),
    ):
        arguments = cluster.scheduler_address, n_workers, str(scratch)
        process = multiprocessing.get_context("spawn").Process(target=run_workers, args=arguments)
        process.start()
        try:
            client.wait_for_workers(n_workers, timeout=300)
            took = []
            for step in steps:
                action, start = prepared(step, speed), time.perf_counter()
                action()
                took.append((time.perf_counter() - start) * speed + client_seconds(step))
            return took
        finally:
            process.kill()


def replay(scratch, documents, workers):
    steps = scaled_steps(scratch, documents)
    alone, rows = [one_worker_seconds(step) for step in steps], []
    for n_workers in workers:
        speed = max(1, math.ceil(sum(alone) / n_workers / LONGEST_REPLAY)) if n_workers < 128 else 1
        took = replay_on(n_workers, steps, speed, scratch)
        losses = {
            step["name"]: (step["client"], seconds - ideal / n_workers, ideal / n_workers)
            for step, seconds, ideal in zip(steps, took, alone, strict=True)
        }
        print(f"{n_workers} workers: {sum(took):.0f} s. Steps that lose most:", flush=True)
        for name, seconds in sorted(losses.items(), key=lambda item: -item[1][1])[:12]:
            print(
                "  {:<32} client {:5.1f} s, lost {:5.1f} s, ideal {:5.1f} s".format(name, *seconds)
            )
        rows.append(
            {
                "Workers": n_workers,
                "Seconds": round(sum(took)),
                "Speed-up": round(sum(alone) / sum(took)),
                "Efficiency": f"{sum(alone) / sum(took) / n_workers:.0%}",
                "Waits cut by": speed,
            }
        )
    return pd.DataFrame(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    recording, replaying = commands.add_parser("record"), commands.add_parser("replay")
    recording.add_argument("data", type=Path)
    recording.add_argument("--sizes", type=int, nargs=2, default=[1_000_000, 4_000_000])
    replaying.add_argument("--documents", type=int, default=100_000_000)
    replaying.add_argument("--workers", type=int, nargs="+", default=[2**i for i in range(3, 10)])
    for command in recording, replaying:
        command.add_argument("scratch", type=Path)
    options = vars(parser.parse_args())
    if options.pop("command") == "record":
        record(**options)
    else:
        write_table("hpc.md", "simulation", replay(**options))
