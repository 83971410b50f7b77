"""What a killed writer leaves behind."""

import subprocess
import sys

import dskclust as dc
from dskclust._store import replacing

KILLED = """
import os, sys
from dskclust._store import replacing

with replacing(sys.argv[1], True) as draft:
    draft.write_text("half")
    os._exit(9)
"""


def test_the_next_writer_removes_the_draft_of_a_killed_one(tmp_path):
    target = tmp_path / "a[1].csv"
    assert subprocess.run([sys.executable, "-c", KILLED, target], check=False).returncode == 9
    assert len(list(tmp_path.glob(".*.partial"))) == 1
    with replacing(target, False) as draft:
        draft.write_text("whole")
    assert list(tmp_path.iterdir()) == [target]


def test_the_draft_of_a_living_writer_stays(tmp_path):
    with replacing(tmp_path / "a.csv", True) as slow:
        slow.write_text("slow")
        with replacing(tmp_path / "a.csv", True) as quick:
            quick.write_text("quick")
    assert (tmp_path / "a.csv").read_text() == "slow"


def test_an_output_that_a_killed_writer_had_moved_aside_comes_back(tmp_path):
    dc.TfidfVectorizer().fit(["red fox"]).save(tmp_path / f".out.{'a' * 12}.partial/old")
    assert "fox" in dc.load(tmp_path / "out").vocabulary_
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]
