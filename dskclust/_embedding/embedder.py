"""The model that a fit embeds with, and the check that it is still the same model."""

import logging
import os
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import dask
import numpy as np
from numpy.typing import NDArray

from dskclust._embedding import library, quantized
from dskclust._numeric.columns import unit_vectors
from dskclust._numeric.matrix import Floats
from dskclust._parameters import option
from dskclust._runtime import active_client
from dskclust._store.schema.result import Backend, EmbedderRecord
from dskclust.io import Documents

logger = logging.getLogger(__name__)

Vectors = NDArray[np.int8]
"""Only a vector's direction counts. In whole numbers up to 127, its cosines move by under 0.002."""

_PROBE = "Every model gives this sentence, on 7 foxes and a lost bank card, a vector of its own."
_TRANSLATIONS = (
    "Prices rose sharply last year.",
    "The dog is sleeping in the garden.",
    "Le chien dort dans le jardin.",
    "Собака спит в саду.",
)
_SAME_MODEL = 0.999
"""The least cosine of the probe's vectors from one model, in half and in full precision."""
_CHARACTERS_PER_TOKEN = 16
"""Far above any real average, so that cutting a text by it removes nothing the model would read."""
_LIBRARY_BYTES = {"pytorch": 450_000_000, "openvino-int8": 800_000_000}

_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class Embedder:
    """`schema.result.EmbedderRecord` explains the fields.

    `given` is the user's own object, which is never saved. Any other model is loaded by name,
    once in each process that needs it.
    """

    name: str
    revision: str | None
    is_object: bool
    backend: Backend
    probe: Floats
    max_characters: int | None
    document_prompt: str | None
    query_prompt: str | None
    given: Any = None

    @classmethod
    def open(cls, model: Any, backend: Backend | None = None) -> "Embedder":
        """Load the model and try it, so that a fault shows before any long work.

        The `backend` is by default the fastest. A model that cannot run in 8 bits stays as it is.
        """
        if isinstance(model, Embedder):
            return model
        if isinstance(model, str | os.PathLike):
            name, revision = library.locate(os.fspath(model))
            given, (loaded, probe) = None, _load(name, revision, _files_of(name, revision))
        elif callable(getattr(model, "encode", None)):
            name, revision, given, loaded = type(model).__name__, None, model, model
            probe = _encoded(model, [_PROBE])[0]
        else:
            raise ValueError(
                f"{option('embed')} must be a model's name, a folder, or an object with an "
                f"encode method, not {model!r}."
            )
        n_tokens = getattr(loaded, "max_seq_length", None)
        most = _CHARACTERS_PER_TOKEN * min(n_tokens, 2**20) if isinstance(n_tokens, int) else None
        prompts = library.prompts_of(loaded)
        exact = cls(name, revision, given is not None, "pytorch", probe, most, *prompts, given)
        if exact.is_object or (backend or _fastest_backend()) == "pytorch":
            return exact
        try:
            (rounded := replace(exact, backend="openvino-int8")).model()
        except (ImportError, OSError) as error:
            logger.warning("%s It runs in full precision, which is slower.", error)
            return exact
        return rounded

    @property
    def dimension(self) -> int:
        return len(self.probe)

    @property
    def title(self) -> str:
        return f"{self.name} at revision {self.revision[:8]}" if self.revision else self.name

    @property
    def identity(self) -> bytes:
        """What tells the vectors of this model from another's, in a cache or a resumed run."""
        own = b"" if self.revision else self.probe.tobytes()
        prompt = self.document_prompt or ""
        return f"{self.name} {self.revision} {self.backend} {prompt}".encode() + own

    @property
    def memory(self) -> tuple[int, int]:
        """The bytes that the model and its libraries take in a process, and in each thread."""
        model = self.model()
        weights: Any = getattr(getattr(model, "original", model), "parameters", tuple)()
        size = sum(array.nbytes for array in weights)
        # A thread's copy in 8 bits, with its buffers, is about as large as the original.
        return _LIBRARY_BYTES[self.backend] + size, 0 if self.backend == "pytorch" else size

    def model(self) -> Any:
        if self.given is not None:
            return self.given
        if self.is_object:
            raise ValueError(
                f"This model was fitted with a {self.name} object, which cannot be saved. Give it "
                f"again, or its name or folder, as {option('embed')} when you load the model."
            )
        files = _files_of(self.name, self.revision)
        with _lock:
            model, probe = _load(self.name, self.revision, files)
            self._check_same(probe, f"What {self.name} holds now")
            return model if self.backend == "pytorch" else _quantize(model, files)

    def prepare(self, documents: Documents) -> None:
        """Before documents are read: check the model, and leave room for their vectors."""
        self.model()
        documents.leave_room(self.probe.nbytes)

    def is_multilingual(self) -> bool:
        """Whether translations lie much nearer to a sentence than an unrelated one does."""
        vectors = unit_vectors(self.encode(_TRANSLATIONS))
        unrelated, _, *translated = vectors @ vectors[1]
        return bool(min(translated) > (1 + unrelated) / 2)

    def replaced_by(self, model: Any) -> "Embedder":
        """The same model from another place. Any other model is refused."""
        if isinstance(model, str) and model == self.name and not self.is_object:
            return self
        other = Embedder.open(model, self.backend)
        self._check_same(other.probe, other.title)
        if other.backend != self.backend:
            logger.warning(
                "These topics were fitted with %s in 8 bits, and %s does not run so. A few "
                "documents may get other labels than the fit would give them.",
                self.title,
                other.title,
            )
        return replace(
            other,
            probe=self.probe,
            max_characters=self.max_characters,
            document_prompt=self.document_prompt,
            query_prompt=self.query_prompt,
        )

    def encode(self, texts: Sequence[str], *, as_queries: bool = False) -> Vectors:
        """A blank text gets zeros."""
        vectors = np.zeros((len(texts), self.dimension), np.float32)
        if rows := [row for row, text in enumerate(texts) if text.strip()]:
            model, cut = self.model(), [texts[row][: self.max_characters] for row in rows]
            prompt = self.query_prompt if as_queries else self.document_prompt
            # Two threads on Apple's GPU end the process, and a user's object may be no safer.
            is_thread_safe = self.backend != "pytorch" or library.is_on_cpu(model)
            with nullcontext() if is_thread_safe else _lock:
                vectors[rows] = _encoded(model, cut, prompt)
        largest = np.abs(vectors).max(axis=1, keepdims=True)
        return np.rint(127 * (vectors / np.where(largest > 0, largest, 1))).astype(np.int8)

    def to_record(self) -> EmbedderRecord:
        return {
            "name": self.name,
            "revision": self.revision,
            "is_object": self.is_object,
            "backend": self.backend,
            "probe": self.probe,
            "max_characters": self.max_characters,
            "document_prompt": self.document_prompt,
            "query_prompt": self.query_prompt,
        }

    @classmethod
    def from_record(cls, record: EmbedderRecord) -> Self:
        return cls(**record)

    def _check_same(self, probe: Floats, other: str) -> None:
        if len(probe) == len(self.probe):
            ours, theirs = unit_vectors(np.stack([self.probe, probe]))
            if ours @ theirs >= _SAME_MODEL or np.array_equal(ours, theirs):
                return
        raise ValueError(
            f"These topics were fitted with the embedding model {self.title}. {other} is another "
            "model. Use the first, or fit again."
        )

    def __dask_tokenize__(self) -> bytes:
        return self.identity


def _fastest_backend() -> Backend:
    """On a cluster, what counts is the hardware and the libraries of the workers."""
    if not dask.config.get("dskclust.quantize", True) or not quantized.is_installed():
        return "pytorch"
    client = active_client()
    is_faster = client.submit(_suits_8_bits, pure=False).result() if client else _suits_8_bits()
    return "openvino-int8" if is_faster else "pytorch"


def _suits_8_bits() -> bool:
    import torch

    return quantized.is_installed() and not torch.accelerator.is_available()


def _files_of(name: str, revision: str | None) -> tuple:
    """Changes whenever a model's files do, so that a folder is then read again."""
    paths = () if revision else sorted(Path(name).rglob("*"))
    return name, revision, *((path.stat().st_mtime_ns, path.stat().st_size) for path in paths)


@lru_cache(maxsize=1)
def _load(name: str, revision: str | None, files: tuple) -> tuple[Any, Floats]:
    """The model in full precision, and its probe."""
    model = library.load(name, revision)
    return model, _encoded(model, [_PROBE])[0]


_quantize = lru_cache(maxsize=1)(quantized.QuantizedModel)


def _encoded(model: Any, texts: list[str], prompt: str | None = None) -> Floats:
    if isinstance(model, quantized.QuantizedModel):
        found = model.encode(texts, prompt)
    elif library.is_library_model(model):
        found = library.encode(model, texts, prompt)
    else:
        found = model.encode(texts)
    vectors = np.asarray(found, np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
        raise ValueError(
            f"{type(model).__name__}.encode must give a row of finite numbers for each text, but "
            f"for {len(texts)} it gave an array of shape {vectors.shape}, or NaN."
        )
    return vectors
