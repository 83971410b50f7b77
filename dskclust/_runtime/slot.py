"""One staged file."""

import io
import os
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from fsspec.implementations.local import LocalFileSystem

from dskclust._runtime import packing
from dskclust._runtime.calls import Lazy, lazy
from dskclust._runtime.workspace import DamagedWorkError, Workspace

_OBJECT_STORES = {"s3", "gs", "abfs"}
"""An upload to these appears whole or not at all, and a rename would copy it."""


class Slot:
    """The address of one staged value. It is small, so tasks can take and return it."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace, self.name = workspace, name

    @property
    def path(self) -> str:
        return f"{self.workspace.path}/{self.name}"

    def child(self, key: int | str) -> "Slot":
        """A further slot, for a task that saves several values."""
        return Slot(self.workspace, f"{self.name}-{key}")

    def save(self, value: Any) -> Self:
        with self.writing() as file:
            packing.dump(value, file)
        return self

    def load(self) -> Any:
        with self.reading():
            if isinstance(self.workspace.fs, LocalFileSystem):
                with self._opened() as file:
                    return pickle.load(file)
            return pickle.loads(self.workspace.fs.cat_file(self.path))

    def exists(self) -> bool:
        self.workspace.fs.invalidate_cache(self.workspace.path)
        return bool(self.workspace.fs.exists(self.path))

    def lazy(self) -> Lazy:
        """A task that loads the value, which survives the loss of any worker."""
        return lazy(Slot.load, self)

    @contextmanager
    def writing(self) -> Iterator[Any]:
        """Open the file such that a writer killed midway, or run twice, leaves it whole."""
        self.workspace.check_reachable()
        fs, draft = self.workspace.fs, f"{self.path}.{uuid4().hex}.part"
        if _OBJECT_STORES.intersection(fs.protocol):
            yield (buffer := io.BytesIO())
            fs.pipe_file(self.path, buffer.getvalue())
            return
        try:
            with fs.open(draft, "wb") as file:
                yield file
            fs.mv(draft, self.path)
        except BaseException:
            with suppress(OSError):
                fs.rm_file(draft)
            raise

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Explain whatever goes wrong with reading this file, or its children."""
        try:
            yield
        except (FileNotFoundError, PermissionError, EOFError, pickle.UnpicklingError) as error:
            self.workspace.check_reachable()
            raise DamagedWorkError(f"The staged file {self.path} is lost or damaged.") from error

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        owner = self.workspace.owner
        with Path(self.path).open("rb") as file:
            # Anyone who can write to the parent folder could have replaced the work folder.
            if owner is not None and os.fstat(file.fileno()).st_uid not in (owner, os.getuid()):
                raise DamagedWorkError(f"The staged file {self.path} is another user's.")
            yield file

    def __reduce__(self) -> tuple[Any, ...]:
        return Slot, (self.workspace, self.name)

    def __dask_tokenize__(self) -> str:
        return self.path


def read_ranges(slots: Sequence[Slot], starts: Sequence[int], stops: Sequence[int]) -> list[bytes]:
    """One range of bytes from each slot. From a remote store they are fetched all at once."""
    fs = slots[0].workspace.fs
    if isinstance(fs, LocalFileSystem):
        chunks = []
        for slot, start, stop in zip(slots, starts, stops, strict=True):
            with slot._opened() as file:
                file.seek(start)
                chunks.append(file.read(stop - start))
    else:
        chunks = fs.cat_ranges([slot.path for slot in slots], list(starts), list(stops))
    for chunk, start, stop in zip(chunks, starts, stops, strict=True):
        if isinstance(chunk, Exception):
            raise chunk
        if len(chunk) < stop - start:
            raise EOFError
    return chunks
