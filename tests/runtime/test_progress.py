import re

import dask

import dskclust as dc
from dskclust._runtime import Stage, progress


def test_a_long_stage_tells_how_long_is_left(monkeypatch, capsys):
    now = [1.0]

    def half_a_minute(item):
        now[0] += 30

    monkeypatch.setattr(progress, "time", type("time", (), {"perf_counter": lambda: now[0]}))
    with dask.config.set(scheduler="sync"), dc.progress():
        Stage("slow", "embed").map(half_a_minute, range(10))
    lines = capsys.readouterr().err.strip().splitlines()
    assert re.findall(r"about (.*?) left", " ".join(lines)) == ["4 min", "3 min", "2 min", "60 s"]
    assert lines[-1].split() == ["embed", "300.0", "s"]
