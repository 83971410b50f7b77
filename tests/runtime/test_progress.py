import re

import dask

import dskclust as dc
from dskclust._numeric.jit import kernel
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


def test_a_bar_says_when_kernels_are_compiled(monkeypatch, capsys, tmp_path):
    @kernel
    def never_seen(x):
        return x + 1

    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("FORCE_COLOR", "1")
    with dc.progress():
        Stage("quick").map(abs, [1])
    assert "compile" not in capsys.readouterr().err
    monkeypatch.setattr("numba.core.config.CACHE_DIR", str(tmp_path))
    with dc.progress():
        never_seen(1)
    assert "first run only" in capsys.readouterr().err
