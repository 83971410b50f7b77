"""Timing every call of a real fit, for simulate.py."""

import io
import pickle
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import cloudpickle
import dask
from dask._task_spec import Task, TaskRef, convert_legacy_graph

import dskclust as dc
from dskclust._runtime import Stage, Workspace, packing, runs, schedulers
from dskclust._runtime.calls import Shared
from dskclust._runtime.graph import flattened
from dskclust.pipeline import folder, sampled

BYTES_PER_SECOND = 1e9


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
            (sampled, "working_ahead"): self._ahead,
            (folder, "ThreadPoolExecutor"): self._writers,
        }
        self._job, self._in_stage, self._begun = None, False, set()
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

    @contextmanager
    def _ahead(self, real, stage, function, *columns, **common):
        """Take half of the blocks, so that the later stage shows its cost with and without."""
        n_blocks, self._begun = len(columns[0]), set()
        half = random.Random(0).sample(range(n_blocks), n_blocks // 2)
        stage.map(function, *([column[i] for i in half] for column in columns), **common)
        self.steps[-1] |= {"ahead": function.__name__, "width": n_blocks}
        self._begun = {id(columns[-1][i]) for i in half}
        yield

    @contextmanager
    def _writers(self, real, n_threads):
        """The model and the report are made from the summary alone, and in steps of their own."""

        def submit(*call):
            self._begin("report")
            start = time.process_time()
            wait([future := ThreadPoolExecutor.submit(pool, *call)])
            self._mark = time.process_time()
            self.steps[-1]["report"] = self._mark - start
            return future

        with real(n_threads) as pool:
            pool.submit = submit
            yield pool

    def _run(self, real, stage, job, columns, name):
        self._job = job, columns
        return real(stage, job, columns, name)

    def _once(self, real, stage, work, **options):
        self._begin(stage.title)
        step, (job, columns) = self.steps[-1], self._job or (None, None)
        if job:
            step["brief"] = stage.is_brief
            step |= {
                "width": len(columns[0]),
                "calls": [],
                "after_ahead": [],
                "combines": [],
                "part_bytes": {},
                "reduces": bool(job.combine),
            }
        self._in_stage = True
        result, self._job, self._in_stage = real(stage, work, **options), None, False
        if job:
            step |= _sending(job, list(zip(*columns, strict=True))[:16])
            step["note_bytes"] = _bytes(result[0]) // max(len(result[0]), 1)
        step["result_bytes"] = _bytes(result[1] if job else result)
        self._mark = time.process_time()
        return result

    def _outcome(self, real, loaded, rows, computed):
        start, outcome = time.thread_time(), real(loaded, rows, computed)
        if len(rows) == 1:
            kind = "after_ahead" if id(rows[0][-1]) in self._begun else "calls"
            self.steps[-1][kind].append(time.thread_time() - start)
        return outcome

    def _joined(self, real, loaded, outcomes):
        start, outcome = time.thread_time(), real(loaded, outcomes)
        if len(outcomes) > 1:
            seconds, sizes = time.thread_time() - start, self.steps[-1]["part_bytes"]
            self.steps[-1]["combines"].append((len(outcome[0]), seconds))
            # The larger half is what might be sent to make a branch of this depth.
            if (level := depth(len(outcome[0]))) not in sizes:
                sizes[level] = max(map(_bytes, outcomes))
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


def depth(n_blocks):
    return (n_blocks - 1).bit_length()


def _around(hook, real):
    return lambda *args, **options: hook(real, *args, **options)


def _bytes(value):
    return len(cloudpickle.dumps(value))


def _sending(job, rows):
    """What it would cost to send a cluster each row, and what the rows share."""
    shared = {}

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, value):
            if isinstance(value, Shared):
                shared[value.key] = value
                return value.key
            return None

    start = time.thread_time()
    Pickler(file := io.BytesIO()).dump(rows)
    n_rows, seconds = max(len(rows), 1), time.thread_time() - start
    start, sent = time.thread_time(), packing.dumps([job, shared], compress=True)
    writing, start = time.thread_time() - start, time.thread_time()
    pickle.loads(sent)
    loading, moving = time.thread_time() - start, len(sent) / BYTES_PER_SECOND
    return {
        "row_bytes": file.tell() // n_rows,
        "row_seconds": seconds / n_rows,
        "share": writing + moving,
        "load": loading + moving,
    }
