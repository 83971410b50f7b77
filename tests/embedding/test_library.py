"""A real model, from the hub and from a folder."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import dskclust as dc
from dskclust._cli.running import run
from dskclust._embedding import Embedder

pytestmark = pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs [embed]")

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PARAPHRASES = [
    ["my card was stolen", "a thief took my wallet", "someone robbed me of my purse"],
    ["the parcel is late", "delivery has been delayed", "shipment never arrived"],
    ["I forgot my password", "cannot log in", "locked out of the account"],
]
FRAMES = ["{}", "help, {}", "{} today", "hello, {}", "{}, sadly", "{} again", "so {}", "{}, thanks"]
ROWS = [
    (frame.format(text), topic)
    for topic, texts in enumerate(PARAPHRASES)
    for text, frame in product(texts, FRAMES)
]
TICKETS = pd.DataFrame(ROWS, columns=["text", "topic"])


def test_vectors_are_the_librarys_own():
    embedder = Embedder.open(MODEL)
    texts = [*TICKETS["text"], "a long story " * 3_000]
    ours, theirs = embedder.encode(texts).astype(float), embedder.model().encode(texts)
    assert ((ours * theirs).sum(axis=1) / np.linalg.norm(ours, axis=1)).min() > 0.9998
    assert len(embedder.revision) == 40


def test_fit_predict_and_search_by_meaning(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    TICKETS.to_csv("tickets.csv", index=False)
    assert not run(["fit", "tickets.csv", "--embed", "all-MiniLM-L6-v2", "--n-clusters", "3"])
    result = dc.load("out")
    assert adjusted_rand_score(TICKETS["topic"], result.labels) == 1
    later = ["my package has not come", "can't sign in", "the weather is nice in Paris"]
    assert result.predict(later).tolist() == [result.labels[24], result.labels[48], -1]

    assert not run(["predict", "out", "tickets.csv"])
    assert pd.read_parquet("labels.parquet").equals(result.table)
    capsys.readouterr()
    assert not run(["search", "out", "pickpocket", "tickets.csv", "-n", "1"])
    assert re.search("thief|robbed|stolen", capsys.readouterr().out)
    assert run(["predict", "out", "tickets.csv", "--overwrite", "--memory-limit", "900MB"])
    assert "too little" in capsys.readouterr().err


def test_a_folder_may_move_but_not_change_or_bring_code(tmp_path):
    Embedder.open(MODEL).model().save(str(tmp_path / "first"), create_model_card=False)
    fitted = dc.cluster(TICKETS, embed=tmp_path / "first", output=tmp_path / "out")
    folder = (tmp_path / "first").rename(tmp_path / "second")
    with pytest.raises(FileNotFoundError, match="If it has moved"):
        dc.load(tmp_path / "out").predict(["lost card"])
    assert (dc.load(tmp_path / "out", embed=folder).predict(TICKETS) == fitted.labels).all()

    modules = json.loads((folder / "modules.json").read_text())
    pooling = folder / modules[1]["path"] / "config.json"
    pooling.write_text(pooling.read_text().replace('"mean"', '"cls"'))
    with pytest.raises(ValueError, match="is another model"):
        dc.load(tmp_path / "out", embed=folder)

    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Own: pass")
    (folder / "modules.json").write_text(json.dumps([modules[0] | {"type": "own.Own"}]))
    with pytest.raises(OSError, match="code of its own"):
        dc.cluster(TICKETS, embed=folder)
    assert not (tmp_path / "ran").exists()


def test_a_downloaded_model_loads_with_no_network():
    Embedder.open(MODEL)
    code = f"from dskclust._embedding import Embedder; print(Embedder.open({MODEL!r}).dimension)"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "NO_PROXY": "127.0.0.1"}
        assert (
            subprocess.check_output([sys.executable, "-c", code], env=os.environ | hub) == b"384\n"
        )


class EmptyHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404)
        self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()


@pytest.mark.parametrize(("offline", "message"), [("0", "is no model"), ("1", "cannot be reached")])
def test_an_unknown_model_or_no_network_gets_one_line(tmp_path, offline, message):
    TICKETS.to_csv(tmp_path / "tickets.csv")
    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "NO_PROXY": "127.0.0.1"}
        settings |= {"HF_HUB_OFFLINE": offline, "HF_HOME": str(tmp_path / "home")}
        command = ["fit", tmp_path / "tickets.csv", "-o", tmp_path / "out", "--embed", "some/model"]
        ran = subprocess.run(
            [sys.executable, "-m", "dskclust", *command, "--text-column", "text"],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=False,
        )
        hub.shutdown()
    assert (ran.returncode, ran.stderr.count("\n")) == (1, 1)
    assert message in ran.stderr
