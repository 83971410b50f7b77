"""A compressed file's bytes in the work dir, where tasks can start reading at any of them."""

import io
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from dskclust._runtime import Slot
from dskclust._runtime.slot import read_ranges

_PIECE = 2**23
"""An object store takes a file whole, from memory, so the bytes are kept in pieces."""
_BUFFER = 2**20


@dataclass(frozen=True)
class Unpacked:
    slot: Slot
    size: int

    @classmethod
    def of(cls, stream: Any, slot: Slot, most: int) -> "Unpacked":
        """Save each piece on a second thread, while this one unpacks the next."""
        size = 0
        saving: Future[None] | None = None
        with ThreadPoolExecutor(1) as pool:
            while piece := stream.read(_PIECE):
                if saving:
                    saving.result()
                saving = pool.submit(_save, piece, slot.child(size // _PIECE))
                if (size := size + len(piece)) > most:
                    raise ValueError("The file is too large to be unpacked before it is read.")
        if saving:
            saving.result()
        return cls(slot, size)

    def open(self) -> io.BufferedReader:
        return io.BufferedReader(_Pieces(self), _BUFFER)


def _save(piece: bytes, slot: Slot) -> None:
    with slot.writing() as file:
        file.write(piece)


class _Pieces(io.RawIOBase):
    def __init__(self, whole: Unpacked) -> None:
        self._whole, self._position = whole, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._whole.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        number, start = divmod(self._position, _PIECE)
        length = min(len(buffer), _PIECE - start, self._whole.size - self._position)
        if length <= 0:
            return 0
        with self._whole.slot.reading():
            (buffer[:length],) = read_ranges(
                [self._whole.slot.child(number)], [start], [start + length]
            )
        self._position += length
        return length
