"""Timing a command, and watching the memory of its whole process tree."""

import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

DSKCLUST = sys.executable, "-m", "dskclust"


class Run(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float
    own_cpu_seconds: float
    log: str


def measure(*command):
    """Memory is the peak of the summed resident sets, which counts shared libraries each time."""
    start, peak, spent = time.perf_counter(), 0, {}
    process = psutil.Popen(
        [str(part) for part in command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    family, polls = [process], 0
    while process.poll() is None:
        with suppress(psutil.Error):
            if polls % 20 == 0:
                family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            spent |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        polls += 1
        time.sleep(0.03)
    seconds, log = time.perf_counter() - start, process.stderr.read()
    if process.returncode:
        raise RuntimeError(f"{command} failed: {log}")
    return Run(seconds, peak / 1e6, sum(spent.values()), spent[process.pid], log)
