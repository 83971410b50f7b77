"""A real model, from the hub and from a folder."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from itertools import product
from types import SimpleNamespace

import dask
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


@pytest.fixture(autouse=True)
def _full_precision(monkeypatch):
    """test_quantized.py has the tests in 8 bits."""
    monkeypatch.setenv("DASK_DSKCLUST__QUANTIZE", "False")
    with dask.config.set({"dskclust.quantize": False}):
        yield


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


@contextmanager
def hub(status, info=None):
    """The environment for a hub that answers with `status`, but gives any `info` on the model."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if info and self.path.endswith(f"/api/models/{MODEL}"):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps(info).encode())
                return
            self.send_response(status)
            if status == 404:
                self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield os.environ | {"HF_ENDPOINT": address, "NO_PROXY": "127.0.0.1"}
        server.shutdown()


@pytest.mark.parametrize(("status", "only_files"), [(403, False), (429, False), (429, True)])
def test_a_downloaded_model_loads_when_the_hub_refuses(status, only_files):
    revision = Embedder.open(MODEL).revision
    code = f"from dskclust._embedding import Embedder; print(Embedder.open({MODEL!r}).revision)"
    with hub(status, only_files and {"id": MODEL, "sha": revision}) as environment:
        printed = subprocess.check_output([sys.executable, "-c", code], env=environment, timeout=90)
    assert printed.decode().strip() == revision


@pytest.mark.parametrize(
    ("status", "offline", "message"),
    [(404, "0", "is no model"), (404, "1", "cannot be reached"), (429, "0", "is busy")],
)
def test_an_unknown_model_or_no_network_gets_one_line(tmp_path, status, offline, message):
    TICKETS.to_csv(tmp_path / "tickets.csv")
    command = ["fit", tmp_path / "tickets.csv", "-o", tmp_path / "out", "--embed", "some/model"]
    with hub(status) as environment:
        ran = subprocess.run(
            [sys.executable, "-m", "dskclust", *command, "--text-column", "text"],
            env=environment | {"HF_HUB_OFFLINE": offline, "HF_HOME": str(tmp_path / "home")},
            capture_output=True,
            text=True,
            check=False,
        )
    assert (ran.returncode, ran.stderr.count("\n")) == (1, 1)
    assert message in ran.stderr


def copy_of_model(folder, **options):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MODEL, **options)
    model.save(str(folder), create_model_card=False)
    return model


@pytest.mark.parametrize(
    ("options", "document", "query"),
    [
        ({"prompts": {"query": "query: ", "passage": "passage: "}}, "passage: ", "query: "),
        ({"prompts": {"query": "query: ", "Clustering": "topic: "}}, "topic: ", "topic: "),
        (
            {"prompts": {"document": "a: ", "own": "b: "}, "default_prompt_name": "own"},
            "b: ",
            "b: ",
        ),
    ],
)
def test_a_models_prompts_are_used_and_saved(tmp_path, options, document, query):
    copy_of_model(tmp_path, **options)
    plain, record = Embedder.open(MODEL), Embedder.open(tmp_path).to_record()
    expected = [plain.encode([f"{prompt}lost card"]) for prompt in (document, query)]
    embedder = Embedder.from_record(record)
    np.testing.assert_array_equal(embedder.encode(["lost card"]), expected[0])
    np.testing.assert_array_equal(embedder.encode(["lost card"], as_queries=True), expected[1])


def test_topics_that_were_fitted_without_prompts_stay_so(tmp_path):
    copy_of_model(tmp_path, prompts={"document": "passage: "})
    expected, prompted = Embedder.open(MODEL).encode(["lost card"]), Embedder.open(tmp_path)
    saved = Embedder.from_record(prompted.to_record() | {"document_prompt": None})
    assert saved.identity != prompted.identity
    np.testing.assert_array_equal(saved.replaced_by(tmp_path).encode(["lost card"]), expected)


@pytest.mark.parametrize("precision", ["float16", "bfloat16"])
def test_half_precision_is_widened_on_a_cpu_and_is_the_same_model(tmp_path, precision):
    half = copy_of_model(tmp_path, model_kwargs={"dtype": precision}, device="cpu")
    model = Embedder.open(half).replaced_by(tmp_path).model()
    expected = "float32" if model.device.type == "cpu" else precision
    assert {str(weights.dtype) for weights in model.parameters()} == {f"torch.{expected}"}


def test_threads_take_turns_on_a_gpu():
    from sentence_transformers import SentenceTransformer

    busy = threading.Lock()

    class OnGpu(SentenceTransformer):
        def encode(self, texts, **options):
            assert busy.acquire(blocking=False)
            time.sleep(0.02)
            busy.release()
            return np.ones((len(texts), 4))

    model = OnGpu(MODEL)
    OnGpu.device = SimpleNamespace(type="mps")
    with ThreadPoolExecutor(4) as pool:
        assert np.shape(list(pool.map(Embedder.open(model).encode, [["a"]] * 8))) == (8, 1, 4)
