"""How a fit of 100 million documents scales with workers, on a real Dask scheduler.

    python ci/benchmarks/simulate.py record DATA SCRATCH     (real fits, at two sizes)
    python ci/benchmarks/simulate.py replay SCRATCH

`record` notes every step of two real fits: its blocks, the CPU time of each call, the size of what
it shares and returns, and the client's own time before it. `replay` runs those steps through the
same `Stage` methods on a real scheduler, with each call replaced by a wait of its measured
length (see stand_ins.py). A step whose blocks grew between the two fits gets blocks in proportion
to the documents, and the client's time goes on along the line through its two measurements.
"""

import argparse
import gc
import json
import math
import multiprocessing
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from dask.delayed import Delayed
from dask.task_spec import Task, TaskRef
from recorder import BYTES_PER_SECOND, Recorder
from spliced import splice
from stand_ins import run_workers, wait_block, wait_combine, wait_task
from tables import write_table

import dskclust as dc
from dskclust._runtime import Stage, Workspace, lazy, n_threads
from dskclust._runtime.calls import new_key

LONGEST_REPLAY = 60
"""Seconds. With few workers all waits are cut by one factor, and the time is multiplied by it.

That enlarges Dask's own overheads by the factor, so those rows are pessimistic.
"""


def record(data, scratch, sizes):
    paths = splice(data / "arxiv", scratch / "abstracts", max(sizes))
    # As in the command, the collector seldom runs. A first fit loads all kernels and modules.
    gc.set_threshold(200_000, 20, 100)
    dc.cluster(pd.read_parquet(paths[0])[:80_000], output=scratch / "out", overwrite=True)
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
        return list
    waits = np.resize(step["calls"], round(len(step["calls"]) * step["copies"])) / speed
    items = [bytes(step["row_bytes"]) for _ in waits]
    common = {"name": new_key("step"), "note": step["note_bytes"], "reduces": step["reduces"]}
    common["load"] = step["load"] / speed
    if not step["reduces"]:
        return partial(stage.map, wait_block, waits.tolist(), items, **common)
    send = step["result_bytes"] / BYTES_PER_SECOND / speed
    combine = partial(wait_combine, [wait / speed for wait in _combine_waits(step)], send)
    columns = waits.tolist(), items
    return partial(stage.map_reduce, wait_block, combine, *columns, **common)


def client_seconds(step):
    """Its own time, sending the rows and what they share, and receiving the result."""
    rows = step.get("row_seconds", 0) * _width(step) * step["copies"]
    receiving = 2 * step.get("result_bytes", 0) / BYTES_PER_SECOND
    return step["client"] + rows + step.get("share", 0) + receiving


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


def main():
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


if __name__ == "__main__":
    # Workers should import the waits by name, as they do dskclust's functions.
    import simulate

    simulate.main()
