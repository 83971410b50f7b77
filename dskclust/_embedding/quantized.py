"""Running a model in 8 bits, on the OpenVINO back end of sentence-transformers."""

import hashlib
import io
import os
import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from importlib.metadata import distributions, version
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from tlz import partition_all

from dskclust._embedding import library
from dskclust._numeric.columns import unit_vectors
from dskclust._numeric.matrix import Floats

_LIBRARIES = ("sentence-transformers", "transformers", "optimum-intel", "openvino", "nncf")
_SETTINGS = {
    # Dask supplies the threads.
    "INFERENCE_NUM_THREADS": 1,
    "ENABLE_CPU_PINNING": False,
    # Left to itself, OpenVINO would choose 16 bits on some CPUs and 32 on others.
    "INFERENCE_PRECISION_HINT": "f32",
    # Each run of this many numbers of one token is rounded by itself, whatever the batch holds.
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128,
}
_BATCH_TOKENS = 512
_AS_LISTS = {"text": {"padding": False}, "common": {"return_tensors": None}}
_UNRELATED = (
    "How do I reset my password?",
    "The striker scored twice, and the home side won the final.",
    "Interest rates are expected to fall next year.",
    "We measure the spectra of 120 distant galaxies.",
)
_LARGEST_ERROR = 0.05
"""How far rounding may move a vector, as a share of the cosine distance between unrelated texts."""


def is_installed() -> bool:
    return any(distributions(name="optimum-intel"))


class QuantizedModel:
    """The 8-bit form of a model, which is made once and kept in the Hugging Face cache.

    `files` identifies the files that the `original` was loaded from. A model that cannot be
    converted, or whose vectors would move too far, raises an OSError.
    """

    def __init__(self, original: Any, files: Hashable) -> None:
        from huggingface_hub import cached_assets_path

        if not is_installed():
            raise ImportError(
                "Embedding in 8 bits needs an extra: pip install 'dskclust[embed-cpu]'."
            )
        self.original = original
        # OpenVINO would otherwise report its use to its makers.
        os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")
        self._idle: SimpleQueue[Any] = SimpleQueue()
        key = hashlib.sha256(repr((files, *map(version, _LIBRARIES))).encode()).hexdigest()
        with library.loading("in 8 bits"), _quiet():
            self.folder = cached_assets_path("dskclust", "openvino", "int8") / key[:32]
            if not self.folder.is_dir():
                _convert(original, self.folder)
            self._check_near()

    def encode(self, texts: Sequence[str], prompt: str | None) -> Floats:
        # OpenVINO runs one batch at a time on a model, so each thread takes a copy.
        try:
            model = self._idle.get_nowait()
        except Empty:
            model = _open(self.folder, ov_config=dict(_SETTINGS))
        try:
            return _encode_unpadded(model, texts, prompt)
        finally:
            self._idle.put(model)

    def _check_near(self) -> None:
        exact = unit_vectors(library.encode(self.original, _UNRELATED, None))
        error = 1 - (exact * unit_vectors(self.encode(_UNRELATED, None))).sum(axis=1).min()
        distance = 1 - (exact @ exact.T)[np.triu_indices(len(exact), 1)].mean()
        if not error <= _LARGEST_ERROR * distance:
            raise ValueError("rounding moves its vectors too far.")


def _encode_unpadded(model: Any, texts: Sequence[str], prompt: str | None) -> Floats:
    """Only texts of one length share a batch, since padding would change the rounding.

    The model's own `encode` would tokenise the texts a second time.
    """
    import torch

    if prompt is None:
        prompt = model.prompts.get(model.default_prompt_name)
    features = model.preprocess(texts, prompt=prompt, processing_kwargs=_AS_LISTS)
    by_text = {name: values for name, values in features.items() if isinstance(values, list)}
    lengths = np.array([len(tokens) for tokens in features["input_ids"]])
    vectors = []
    for length in np.unique(lengths).tolist():
        for rows in partition_all(
            max(1, _BATCH_TOKENS // length), np.flatnonzero(lengths == length)
        ):
            batch = {
                name: torch.tensor([own[row] for row in rows]) for name, own in by_text.items()
            }
            with torch.inference_mode():
                vectors.append(model({**features, **batch})["sentence_embedding"].numpy())
    in_order = np.argsort(np.argsort(lengths, stable=True))
    return np.concatenate(vectors)[in_order, : model.truncate_dim]


def _convert(original: Any, folder: Path) -> None:
    """Starting from the loaded weights needs no network, and ignores the hub's own conversions."""
    if original.transformers_model is None:
        raise ValueError("it is no transformer.")
    with TemporaryDirectory(dir=folder.parent) as scratch:
        exact, rounded = Path(scratch, "exact"), Path(scratch, "rounded")
        original.save(str(exact), create_model_card=False)
        _open(exact, load_in_8bit=True, compile=False).save(str(rounded), create_model_card=False)
        # Another process may have been first.
        with suppress(OSError):
            rounded.rename(folder)


def _open(folder: Path, **options: Any) -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(
        str(folder), backend="openvino", device="cpu", local_files_only=True, model_kwargs=options
    ).eval()


@contextmanager
def _quiet() -> Iterator[None]:
    """The converters print tables, bars and advice that are meant for those who publish models."""
    with (
        library.only_errors_from("optimum", "sentence_transformers", "transformers"),
        warnings.catch_warnings(action="ignore"),
        redirect_stdout(io.StringIO()),
    ):
        yield
