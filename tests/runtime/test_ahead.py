"""Work that spare workers start early."""

import time

import pytest
from distributed import Client, get_worker

from dskclust._runtime import Stage, ahead, n_threads
from dskclust._runtime.ahead import working_ahead
from tests.runtime.conftest import LOCAL

ENDLESS = 20_000


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setattr(ahead, "_LEAST_SPARED", 1)
    with Client(n_workers=3, threads_per_worker=1, **LOCAL) as client:
        yield client


def note_worker(number, folder):
    (folder / str(number)).write_text(get_worker().address)
    time.sleep(0.02)


def address(_):
    return get_worker().address


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_stages_keep_clear_of_the_workers_that_work_ahead(client, tmp_path):
    with working_ahead(later := Stage("later"), note_worker, range(ENDLESS), folder=tmp_path):
        wait_until(lambda: len(list(tmp_path.iterdir())) > 5)
        assert n_threads() == 1
        used = set(Stage("now").map(address, range(8)))
    wait_until(lambda: not any(w.state.executing for w in client.cluster.workers.values()))
    others = {file.read_text() for file in tmp_path.iterdir()}
    assert (len(used), len(others), len(used | others), n_threads()) == (1, 2, 3, 3)
    assert len(list(tmp_path.iterdir())) < ENDLESS
    assert not later.is_brief


def test_any_first_calls_are_spread_evenly_over_the_blocks():
    first_quarter = ahead._spread(list(range(64)))[:16]
    assert sorted(first_quarter) == list(range(0, 64, 4))


def test_a_stage_whose_work_is_all_done_ahead_is_brief(client, tmp_path):
    with working_ahead(later := Stage("later"), note_worker, range(5), folder=tmp_path):
        wait_until(lambda: n_threads() == 3)
    assert sorted(int(file.name) for file in tmp_path.iterdir()) == [0, 1, 2, 3, 4]
    assert later.is_brief


def test_work_ahead_gives_way_when_the_other_workers_are_lost(client, tmp_path):
    with working_ahead(Stage("later"), note_worker, range(ENDLESS), folder=tmp_path):
        client.retire_workers([min(client.nthreads())])
        assert Stage("now").map(abs, [-1, -2]) == [1, 2]
        assert len(list(tmp_path.iterdir())) < ENDLESS / 2


def test_an_error_ahead_is_left_to_the_later_stage(client):
    with working_ahead(Stage("later"), int, ["one", "two"]):
        wait_until(lambda: n_threads() == 3)
        assert Stage("now").map(abs, [-1]) == [1]


def test_nothing_runs_ahead_without_a_cluster():
    calls = []
    with working_ahead(Stage("later"), calls.append, range(5)):
        assert not calls
