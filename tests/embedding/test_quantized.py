"""The 8-bit back end: its vectors, the models that it leaves to PyTorch, and the promises."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import dask
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dskclust as dc
from dskclust._embedding import Embedder, embedder, quantized
from dskclust._numeric.columns import unit_vectors
from tests.embedding.test_library import MODEL, TICKETS, copy_of_model

pytestmark = pytest.mark.skipif(not quantized.is_installed(), reason="needs [embed-cpu]")

TEXTS = [*TICKETS["text"], "  Ünïcode,\t北京 🙂 [SEP] CAPITALS\n", "a long story " * 3_000]


@pytest.fixture(autouse=True)
def _no_gpu(monkeypatch):
    monkeypatch.setattr("torch.accelerator.is_available", lambda: False)


@pytest.fixture(scope="module")
def original():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MODEL, device="cpu")


def test_vectors_are_the_librarys_but_for_rounding(original):
    rounded = Embedder.open(MODEL)
    assert rounded.backend == "openvino-int8"
    assert (unit_vectors(rounded.encode(TEXTS)) * original.encode(TEXTS)).sum(axis=1).min() > 0.99


def test_a_batch_moves_a_vector_by_its_last_digit_at_most():
    """With VNNI the vectors are equal. With AVX2 alone, the order of sums follows the batch."""
    rounded = Embedder.open(MODEL)
    with ThreadPoolExecutor(3) as pool:
        alone = np.concatenate(list(pool.map(rounded.encode, [[text] for text in TEXTS])))
    assert_allclose(rounded.encode(TEXTS), alone, atol=1)


def test_the_promises_hold(tmp_path):
    fitted = dc.cluster(TICKETS, embed=MODEL, output=tmp_path / "out").table.drop(columns="id")
    with dask.config.set({"dskclust.block-size": 20_000}, scheduler="sync"):
        backwards = dc.cluster(TICKETS[::-1], embed=MODEL).table.drop(columns="id")
    pd.testing.assert_frame_equal(backwards[::-1].reset_index(drop=True), fitted)
    loaded = dc.load(tmp_path / "out")
    assert_array_equal(loaded.assign(TICKETS).to_pandas()[fitted.columns], fitted)
    assert [loaded.predict([text])[0] for text in TICKETS["text"]] == fitted["cluster"].tolist()


def test_a_gpu_or_a_setting_keeps_full_precision(monkeypatch):
    with dask.config.set({"dskclust.quantize": False}):
        assert Embedder.open(MODEL).backend == "pytorch"
    monkeypatch.setattr("torch.accelerator.is_available", lambda: True)
    assert Embedder.open(MODEL).backend == "pytorch"


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"_LARGEST_ERROR": -1}, OSError, "moves its vectors too far"),
        ({"is_installed": lambda: False}, ImportError, "embed-cpu"),
    ],
)
def test_without_8_bits_a_new_model_does_without_and_a_saved_one_refuses(
    monkeypatch, caplog, change, error, message
):
    saved = Embedder.from_record(Embedder.open(MODEL).to_record())
    embedder._quantize.cache_clear()
    for name, value in change.items():
        monkeypatch.setattr(quantized, name, value)
    assert Embedder.open(MODEL, "openvino-int8").backend == "pytorch"
    assert message in caplog.text
    with pytest.raises(error, match=message):
        saved.encode(["lost card"])


@pytest.mark.parametrize("backend", ["pytorch", "openvino-int8"])
def test_saved_topics_keep_their_backend(backend):
    fitted = Embedder.open(MODEL, backend)
    loaded = Embedder.from_record(fitted.to_record())
    for each in (loaded, loaded.replaced_by("all-MiniLM-L6-v2")):
        assert each.backend == backend
        assert_array_equal(each.encode(TEXTS[:3]), fitted.encode(TEXTS[:3]))


def test_an_object_may_stand_in_with_a_warning(original, caplog):
    assert Embedder.open(MODEL).replaced_by(original).backend == "pytorch"
    assert "in 8 bits" in caplog.text


def test_a_cache_keeps_the_backends_apart(tmp_path):
    for count, quantize in enumerate([True, False], 1):
        with dask.config.set({"dskclust.quantize": quantize}):
            dc.cluster(TICKETS, embed=MODEL, embed_cache=tmp_path)
        assert len(list(tmp_path.glob("*.npy"))) == count


def test_a_folder_is_converted_silently_and_its_settings_are_followed(tmp_path):
    settings = {"prompts": {"own": "topic: "}, "default_prompt_name": "own", "truncate_dim": 64}
    copy_of_model(tmp_path / "model", **settings)
    code = (
        "from dskclust._embedding import Embedder;"
        "print(Embedder.open('model', 'openvino-int8').encode(['lost card']).tolist())"
    )
    home = os.environ | {"HF_ASSETS_CACHE": str(tmp_path / "assets")}
    ran = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=home, capture_output=True, text=True
    )
    expected = Embedder.open(MODEL).encode(["topic: lost card"])[:, :64]
    assert (unit_vectors(np.array(json.loads(ran.stdout))) * unit_vectors(expected)).sum() > 0.9998
    # The library itself tells of a default prompt.
    assert [line for line in ran.stderr.splitlines() if "prompt" not in line] == []
    assert len(list((tmp_path / "assets").rglob("openvino_model.xml"))) == 1
