"""Hundreds of workers in one process, which wait in place of working.

Each is a Dask worker that registers, sends heartbeats and serves results as usual. But it takes
a task's inputs straight from the others, and ends the task by a timer: real workers would spend
2 ms on a task, each on a core of its own, and here that is added to the wait.
"""

import asyncio
import heapq
import logging
import pickle
import threading
import time

import dask
from dask.utils import key_split
from distributed import Status, Worker
from distributed.protocol import to_serialize

from dskclust._runtime import ahead, schedulers

OVERHEAD = 0.002
_values = {}
_running = None
_steps_taken = {}
"""For each block, how many of the steps that can be taken ahead have been."""
_lane = threading.local()


def wait_task(seconds, *inputs):
    _running.waited += seconds


def wait_ahead(block, item, *, early, load):
    """`early` has the seconds of each step up to this one. This runs in a thread, and sleeps."""
    seconds = sum(early[_steps_taken.get(block, 0) :]) + (0 if _lane.has_begun else load)
    time.sleep(seconds)
    _lane.has_begun, _steps_taken[block] = True, len(early)


def wait_block(seconds, block, item, *, name, load, note, reduces, early):
    """If the block was begun ahead, it takes what is left of the `early` steps in their place."""
    if early and block in _steps_taken:
        seconds = sum(early[_steps_taken[block] :])
    if _running.loaded != name:
        _running.loaded, seconds = name, seconds + load
    wait_task(seconds)
    return (bytes(note), (1, _running.address)) if reduces else bytes(note)


def wait_combine(waits, sends, *parts):
    """A part is the number of its blocks, and where it was made. Both lists go by depth."""
    n_blocks, here = sum(size for size, _ in parts), _running.address
    depth = (n_blocks - 1).bit_length()
    wait_task(waits[min(depth, len(waits)) - 1])
    wait_task(sends[min(depth, len(sends)) - 1] * sum(where != here for _, where in parts))
    return n_blocks, here


class StandIn(Worker):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.queue, self.is_busy, self.loaded, self.waited = [], False, None, 0.0
        self.made, self.lane = set(), None
        self.stream_handlers |= {
            "compute-task": self.take,
            "free-keys": self.free,
            "steal-request": self.give_up,
        }

    def take(self, *, key, priority, run_id, run_spec, **details):
        heapq.heappush(self.queue, (priority, run_id, key, run_spec))
        self.begin()

    def begin(self):
        global _running
        if self.is_busy or not self.queue:
            return
        _, run_id, key, task = heapq.heappop(self.queue)
        _running, self.is_busy, self.waited, start = self, True, OVERHEAD, time.time()
        if key_split(key) == schedulers.AHEAD:
            self.lane = key
            arguments = asyncio.get_running_loop(), key, run_id, task, start
            threading.Thread(target=self.work_ahead, args=arguments, daemon=True).start()
            return
        value = task({need: _values[need] for need in task.dependencies})
        delay = start + self.waited - time.time()
        asyncio.get_running_loop().call_later(delay, self.end, key, run_id, value, start)

    def work_ahead(self, loop, key, run_id, task, start):
        _lane.worker, _lane.has_begun = self, False
        task({})
        loop.call_soon_threadsafe(self.end, key, run_id, None, start)

    def end(self, key, run_id, value, start):
        _values[key] = value
        self.made.add(key)
        span = {"action": "compute", "start": start, "stop": time.time()}
        kind = {"nbytes": 1000, "type": pickle.dumps(tuple), "typename": "tuple", "metadata": {}}
        self.tell("task-finished", key=key, run_id=run_id, status="OK", startstops=[span], **kind)
        self.is_busy = False
        self.begin()

    def free(self, *, keys, **details):
        for key in keys:
            if key == self.lane:
                self.lane = None
            # A task that was stolen is freed where it waited, too.
            if key in self.made:
                del _values[key]

    async def get_data(self, comm, keys, **details):
        data = {key: to_serialize(_values[key]) for key in keys}
        await comm.write({"status": "OK", "data": data})
        await comm.read()
        return Status.dont_reply

    def give_up(self, *, key, stimulus_id):
        kept = [entry for entry in self.queue if entry[2] != key]
        state = "ready" if len(kept) < len(self.queue) else "executing"
        self.queue = sorted(kept)
        self.tell("steal-response", key=key, state=state, stimulus_id=stimulus_id)

    def tell(self, op, **message):
        self.batched_send({"op": op, "stimulus_id": f"{op}-{time.time()}"} | message)


def run_workers(address, n_workers, folder):
    async def serve():
        options = {"nthreads": 1, "memory_limit": None, "local_directory": folder}
        options |= {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
        workers = [await StandIn(address, **options) for _ in range(n_workers)]
        await workers[0].finished()

    ahead._must_give_way = lambda: _lane.worker.lane is None or bool(_lane.worker.queue)
    logging.disable(logging.WARNING)
    quiet = {"admin.tick.interval": "1h", "admin.system-monitor.interval": "1h"}
    quiet |= {"worker.profile.enabled": False, "admin.system-monitor.gil.enabled": False}
    with dask.config.set({f"distributed.{name}": value for name, value in quiet.items()}):
        asyncio.run(serve())
