"""Finding, loading and running a model of sentence-transformers."""

import logging
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http import HTTPStatus
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from dskclust._importing import uncollected
from dskclust._numeric.matrix import Floats, Ints
from dskclust._parameters import option

_ORGANIZATION = "sentence-transformers"
_BATCH_TOKENS = {"cpu": 2_048, "gpu": 32_768}
"""Bounds a batch's memory, whatever the length of its texts."""
_LEAST_FILLED = 0.75
"""No text in a batch is shorter than this share of the longest, to which all are padded."""
_COUNTED_AT_ONCE = 64
_HUB_SECONDS = 10

_lock = threading.Lock()
_users: list[int] = []


def locate(model: str) -> tuple[str, str | None]:
    """A folder's full path and None, or a model's full name on the hub and its latest revision."""
    _check_installed()
    if (folder := Path(model).expanduser()).is_dir():
        return str(folder.resolve()), None
    from huggingface_hub import errors, resolve_revision

    name = model if "/" in model else f"{_ORGANIZATION}/{model}"
    with only_errors_from("huggingface_hub"):
        if (status := _hub_status(name)) == HTTPStatus.OK:
            with suppress(errors.HfHubHTTPError, errors.RevisionResolutionError):
                return name, resolve_revision(name).resolved
        with suppress(errors.RevisionResolutionError, errors.HFValidationError):
            return name, resolve_revision(name, local_files_only=True).resolved
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
        raise ValueError(
            f"{option('embed', model)} is no folder, and {name} is no model that you can read on "
            f"the Hugging Face hub. Give a name such as {_ORGANIZATION}/all-MiniLM-L6-v2."
        )
    raise ConnectionError(
        f"{name} is not on this machine, and the Hugging Face hub cannot be reached or is busy. "
        f"Try again, or give {option('embed')} a folder that holds the model."
    )


def load(name: str, revision: str | None) -> Any:
    """The model, on a GPU if there is one. No code that comes with it is run."""
    _check_installed()
    if revision is None and not Path(name).is_dir():
        raise FileNotFoundError(
            f"The embedding model's folder {name} is missing. Every worker needs it. "
            f"If it has moved, give its new place as {option('embed')}."
        )
    with loading(name), only_errors_from("huggingface_hub"):
        from sentence_transformers import SentenceTransformer

        is_local = revision is None or _hub_status(name) != HTTPStatus.OK
        model = SentenceTransformer(
            name, revision=revision, local_files_only=is_local, trust_remote_code=False
        )
    # Most CPUs emulate half precision, which takes several times as long.
    return model.float() if is_on_cpu(model) else model


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Tell any fault in one line, and draw no bar for reading weights. Downloads keep theirs."""
    from transformers.utils.logging import set_tqdm_hook

    hook = set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        with uncollected():
            yield
    except MemoryError:
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        if "trust_remote_code" in str(error):
            reason = "it brings code of its own, which dskclust never runs. Choose another."
        elif "torchvision" in str(error.__cause__):
            reason = "torchvision does not match PyTorch. Uninstall it, since texts do not need it."
        # Not a ValueError, which would discard the work of a run that can be resumed.
        raise OSError(f"The embedding model {name} cannot be loaded: {reason}") from error
    finally:
        set_tqdm_hook(hook)


def is_library_model(model: Any) -> bool:
    return any(kind.__module__.startswith("sentence_transformers.") for kind in type(model).mro())


def is_on_cpu(model: Any) -> bool:
    return is_library_model(model) and model.device.type == "cpu"


def prompts_of(model: Any) -> tuple[str | None, str | None]:
    """What the model was trained to find before a document, and before a query.

    None stands for its default prompt, if it has one.
    """
    if not is_library_model(model) or model.default_prompt_name:
        return None, None
    prompts = {name.lower(): prompt for name, prompt in model.prompts.items() if prompt}
    if "clustering" in prompts:
        # A query's prompt suits only documents that were embedded for retrieval.
        return prompts["clustering"], prompts["clustering"]
    document = prompts.get("document") or prompts.get("passage") or prompts.get("corpus")
    return document, prompts.get("query")


def encode(model: Any, texts: Sequence[str], prompt: str | None) -> Floats:
    """The vectors of `texts`. Batches follow from the texts alone."""
    budget = _BATCH_TOKENS["cpu" if is_on_cpu(model) else "gpu"]
    lengths = _n_tokens(model, texts)
    order, batches, start = np.argsort(-lengths, stable=True), [], 0
    while start < len(order):
        rows = order[start : start + max(1, budget // lengths[order[start]])]
        rows = rows[lengths[rows] >= _LEAST_FILLED * lengths[rows[0]]]
        batch = [texts[row] for row in rows]
        batches.append(
            model.encode(batch, prompt=prompt, batch_size=len(batch), show_progress_bar=False)
        )
        start += len(batch)
    return np.concatenate(batches)[np.argsort(order)]


def _n_tokens(model: Any, texts: Sequence[str]) -> Ints:
    """Counting is cheap beside embedding, and saves the padding that a guess would leave."""
    lengths: list[int] = []
    for start in range(0, len(texts), _COUNTED_AT_ONCE):
        some = list(texts[start : start + _COUNTED_AT_ONCE])
        mask = model.preprocess(some).get("attention_mask")
        # A model with no mask pads nothing.
        lengths += [1] * len(some) if mask is None else mask.sum(1).tolist()
    return np.maximum(lengths, 1)


@contextmanager
def single_threaded() -> Iterator[None]:
    """Limit PyTorch to one thread. Dask supplies threads, and PyTorch's would vary the rounding."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    with _lock:
        # In a new thread, this first call also applies PyTorch's default, which would otherwise
        # replace our limit later.
        own = torch.get_num_threads()
        _users.append(_users[0] if _users else own)
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            torch.set_num_threads(_users.pop())


def _hub_status(name: str) -> int:
    """Ask once. Left to themselves, the libraries would retry each file for minutes."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url, model_info

    try:
        model_info(name, timeout=_HUB_SECONDS)
        # The hub limits and guards downloads apart from its API.
        with suppress(errors.EntryNotFoundError):
            get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=_HUB_SECONDS)
    except errors.HfHubHTTPError as error:
        return error.response.status_code
    except errors.HFValidationError:
        return HTTPStatus.NOT_FOUND
    except Exception:
        return HTTPStatus.SERVICE_UNAVAILABLE
    return HTTPStatus.OK


def _check_installed() -> None:
    if find_spec("sentence_transformers") is None:
        raise ImportError("Embedding needs an extra: pip install 'dskclust[embed]'.")


@contextmanager
def only_errors_from(*libraries: str) -> Iterator[None]:
    """Hide notices such as the hub's of its retries. A fault that lasts is told in one line."""
    levels = {logger: logger.level for logger in map(logging.getLogger, libraries)}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
