"""How a fit of 100 million documents scales with workers, on a real Dask scheduler.

    python ci/benchmarks/simulate.py record DATA SCRATCH     (real fits, at two sizes)
    python ci/benchmarks/simulate.py replay SCRATCH

`record` notes every step of two real fits: its blocks, the CPU time of each call, the size of what
it shares and returns, and the client's own time before it. `replay` runs those steps through the
same `Stage` methods on a real scheduler, with each call replaced by a wait of its measured
length (see stand_ins.py). A step whose input grew between the two fits gets more blocks, or longer
calls, in proportion to the documents. The client's time rises along the line through its two
measurements, but not that for the report, which reads only the summary of the topics.
"""

import argparse
import gc
import json
import math
import multiprocessing
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from dask.delayed import Delayed
from dask.task_spec import Task, TaskRef
from recorder import BYTES_PER_SECOND, Recorder, depth
from spliced import splice
from stand_ins import run_workers, wait_ahead, wait_block, wait_combine, wait_task
from tables import write_table

from dskclust._runtime import Stage, Workspace, lazy, n_threads
from dskclust._runtime.ahead import working_ahead
from dskclust._runtime.calls import new_key

LONGEST_REPLAY = 60
"""Seconds. With few workers all waits are cut by one factor, and the time is multiplied by it.

That enlarges Dask's own overheads by the factor, so those rows are pessimistic.
"""


def record(data, scratch, sizes):
    paths = splice(data / "arxiv", scratch / "abstracts", max(sizes))
    # As in the command, the collector seldom runs. A first fit loads all kernels and modules.
    gc.set_threshold(200_000, 20, 100)
    for name, size in zip(("small", "small", "large"), [min(sizes), *sorted(sizes)], strict=True):
        steps = Recorder().fit(paths[: math.ceil(len(paths) * size / max(sizes))], scratch / "out")
        (scratch / f"{name}.json").write_text(json.dumps({"documents": size, "steps": steps}))


def scaled_steps(scratch, n_documents):
    """The large fit's steps, each with its number of `copies` and its client's time at scale."""
    small, large = (json.loads((scratch / f"{n}.json").read_text()) for n in ("small", "large"))
    earlier = {step["name"]: step for step in small["steps"]}
    ratio, factor = large["documents"] / small["documents"], n_documents / large["documents"]
    early = []
    for step in large["steps"]:
        before = earlier.get(step["name"], {"client": step["client"]})
        slope = max(0, step["client"] - before["client"]) / (1 - 1 / ratio)
        step["client"] += slope * (factor - 1)
        grows = [size(step) > math.sqrt(ratio) * size(before) for size in (_width, _row_bytes)]
        step["client"] += step.get("report", 0)
        step["copies"] = factor if grows[0] else 1
        if grows == [False, True]:
            step["calls"] = [factor * seconds for seconds in step["calls"]]
            step["row_bytes"] = round(factor * step["row_bytes"])
            step["row_seconds"] *= factor
        if "ahead" in step or step.get("after_ahead"):
            step["early"] = early = [*early, float(np.mean(step["after_ahead"] or step["calls"]))]
    return large["steps"]


def _width(step):
    return step.get("width") or len(step.get("graph", ())) or step.get("spread", 0)


def _row_bytes(step):
    return step.get("row_bytes", 0) * _width(step)


def _waits(step):
    return np.resize(step["calls"], round(step["width"] * step["copies"]))


def _load(step):
    """What each worker pays once: the shared values, and the tables that a first call builds."""
    return step["load"] + max(0, step["calls"][0] - np.quantile(step["calls"], 0.9))


def _combine_waits(step):
    """Seconds to combine two parts, by the depth of the branch that results."""
    depths = {}
    for n_blocks, seconds in step["combines"]:
        depths.setdefault(depth(n_blocks), []).append(seconds)
    return [float(np.mean(depths[level])) for level in sorted(depths)] or [0.0]


def one_worker_seconds(step):
    """What the step would take with no overhead at all, and so with no work ahead."""
    seconds = sum(each[0] for each in step.get("graph", ())) + step.get("spread", 0)
    if step.get("calls") and "ahead" not in step:
        seconds += np.mean(step["calls"]) * step["width"]
    if step.get("reduces"):
        level, waits = round(_width(step) * step["copies"]), _combine_waits(step)
        for height in range(depth(level)):
            seconds += level // 2 * waits[min(height, len(waits) - 1)] / step["copies"]
            level = math.ceil(level / 2)
    return step["client"] + seconds * step["copies"]


def prepared(step, speed, later, lanes):
    """A function that replays the step. Making the rows is part of the client's measured time.

    Work ahead for the `later` stage goes on until the stack of `lanes` is closed.
    """
    stage = later if "early" in step else Stage(step["name"], brief=step.get("brief", False))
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
    waits, early = _waits(step) / speed, [seconds / speed for seconds in step.get("early", ())]
    columns = waits.tolist(), range(len(waits)), [bytes(step["row_bytes"]) for _ in waits]
    common = {"early": early, "load": _load(step) / speed}
    if "ahead" in step:
        return partial(
            lanes.enter_context, working_ahead(stage, wait_ahead, *columns[1:], **common)
        )
    common |= {"name": new_key("step"), "note": step["note_bytes"], "reduces": step["reduces"]}
    if not step["reduces"]:
        return partial(stage.map, wait_block, *columns, **common)
    sizes = [step["part_bytes"][level] for level in sorted(step["part_bytes"], key=int)]
    sends = [size / BYTES_PER_SECOND / speed for size in (*sizes, step["result_bytes"])]
    combine = partial(wait_combine, [wait / speed for wait in _combine_waits(step)], sends)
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
        ExitStack() as lanes,
    ):
        arguments = cluster.scheduler_address, n_workers, str(scratch)
        process = multiprocessing.get_context("spawn").Process(target=run_workers, args=arguments)
        process.start()
        try:
            client.wait_for_workers(n_workers, timeout=300)
            took, later = [], Stage("later")
            for step in steps:
                start = time.perf_counter()
                action = prepared(step, speed, later, lanes)
                time.sleep(max(0, start + client_seconds(step) / speed - time.perf_counter()))
                if "early" in step:
                    lanes.close()
                action()
                took.append((time.perf_counter() - start) * speed)
            return took
        finally:
            process.kill()


def replay(scratch, documents, workers):
    steps = scaled_steps(scratch, documents)
    alone, rows = [one_worker_seconds(step) for step in steps], []
    for n_workers in workers:
        speed = max(1, math.ceil(sum(alone) / n_workers / LONGEST_REPLAY)) if n_workers < 128 else 1
        took = replay_on(n_workers, steps, speed, scratch)
        print(f"{n_workers} workers: {sum(took):.1f} s", flush=True)
        for step, seconds, ideal in zip(steps, took, alone, strict=True):
            name, own, ideal = step.get("ahead", step["name"]), step["client"], ideal / n_workers
            print(f"  {name:<26} {seconds:6.2f} s, the client's {own:5.2f} s, ideal {ideal:6.2f} s")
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
    recording.add_argument("--sizes", type=int, nargs=2, default=[4_000_000, 16_000_000])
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
