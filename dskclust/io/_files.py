"""One input file: opening it, and making sure that it stays the same while it is read."""

import hashlib
import lzma
import os
import posixpath
import re
import tarfile
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any, cast

import pyarrow as pa
from fsspec.core import url_to_fs
from isal import isal_zlib

from dskclust._runtime import Slot, Stage
from dskclust.io._unpacked import Unpacked

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd", ".xz": "xz"}
_EXTENSIONS = {
    "parquet": (".parquet", ".pq", ".parq"),
    "csv": (".csv", ".tsv", ".tab"),
    "json": (".jsonl", ".ndjson", ".json"),
    "excel": (".xlsx", ".xlsm", ".xls", ".ods"),
    "tagged": (".ris", ".nbib", ".ciw", ".enw"),
    "text": (".txt", ".text", ".md", ".rst", ".html", ".htm", ".eml", ".log", ""),
}
_KINDS = {ending: kind for kind, endings in _EXTENSIONS.items() for ending in endings}
_DAMAGE = (
    lzma.LZMAError,
    pa.ArrowException,
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    cast(type[Exception], isal_zlib.error),
)
_STAMPS = ("mtime", "ETag", "etag", "LastModified", "last_modified", "updated", "created")


@dataclass(frozen=True)
class File:
    """One input file. `name` is for messages, and `relative` is its path within the source.

    `stamp` is the key and the value by which its file system marks this version. A member of an
    archive has that `archive`. A download is read from its `copy`, and a compressed file from any
    `unpacked` bytes. If it `is_cut_boldly`, readers may guess where its records start.
    """

    fs: Any
    path: str
    name: str
    size: int = 0
    stamp: tuple[str, str] = ("", "")
    relative: str = ""
    encoding: str | None = None
    archive: "File | None" = None
    copy: Slot | None = None
    unpacked: Unpacked | None = None
    is_cut_boldly: bool = False

    @cached_property
    def base(self) -> str:
        path = self.path.partition("?")[0] if "://" in self.path else self.path
        return path.rpartition("/")[2].lower()

    @cached_property
    def compression(self) -> str | None:
        return _COMPRESSIONS.get(posixpath.splitext(self.base)[1])

    @cached_property
    def extension(self) -> str:
        """The ending that tells the format: in lower case, without that of a compression."""
        base = posixpath.splitext(self.base)[0] if self.compression else self.base
        ending = posixpath.splitext(base)[1]
        return "" if ending[1:].isdigit() else ending

    @property
    def kind(self) -> str | None:
        return _KINDS.get(self.extension)

    @contextmanager
    def open(self) -> Iterator[Any]:
        """Give a stream of decompressed bytes. A failure to read it names the file."""
        if self.unpacked:
            with self.unpacked.open() as stream:
                yield stream
            return
        with _naming(self), self._open_raw() as raw:
            if self.compression == "gzip":
                # This is three times as quick as Arrow's, and no other core can help with it.
                from isal import igzip

                with igzip.open(raw) as stream:
                    yield stream
            elif self.compression == "xz":
                with lzma.open(raw) as stream:
                    yield stream
            elif self.compression:
                # Unlike the zstandard package, Arrow notices a stream that is cut short.
                yield pa.CompressedInputStream(raw, self.compression)
            else:
                yield raw

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Stop after the block if the file is not the one listed, which may be why it failed."""
        try:
            yield
        except (ValueError, OSError):
            self._check_version()
            raise
        self._check_version()

    def copied(self, slot: Slot) -> "File":
        """Copy the file to `slot`, and know it by its content from then on."""
        digest, size = hashlib.sha256(), 0
        with slot.writing() as copy:
            for chunk in self._download():
                digest.update(chunk)
                size += copy.write(chunk)
        stamp = "sha256", digest.hexdigest()
        return replace(self, fs=slot.workspace.fs, size=size, stamp=stamp, archive=None, copy=slot)

    def _download(self) -> Iterator[bytes]:
        options = {"block_size": 0} if is_web(self.fs) else {}
        with _naming(self), self._open_raw(**options) as stream:
            while chunk := stream.read(2**20):
                yield chunk

    def _open_raw(self, **options: Any) -> Any:
        if self.copy:
            return self.fs.open(self.copy.path, "rb")
        if self.archive:
            return _reopened(self.fs, self.archive, threading.get_ident()).open(self.path, "rb")
        return self.fs.open(self.path, "rb", **options)

    def _check_version(self) -> None:
        file, (key, value) = self.archive or self, (self.archive or self).stamp
        if file.copy or self.unpacked:
            return
        file.fs.invalidate_cache(file.path)
        with _naming(file):
            info = _followed(file.fs, file.path, file.fs.info(file.path))
        if (info.get("size") or 0, _spelled(info.get(key, value))) != (file.size, value):
            raise ValueError(
                f"{file.name} changed while it was being read. Run this again once it is complete."
            ) from None


@lru_cache(maxsize=32)
def _reopened(fs: Any, archive: File, thread: int) -> Any:
    """The members of an archive share one position in it, so each thread needs its own handle."""
    return type(fs)(*fs.storage_args, **fs.storage_options, skip_instance_cache=True)


@contextmanager
def _naming(file: File) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise FileNotFoundError(f"{file.name}: no such file or folder.") from None
    except (OSError, EOFError, UnicodeError, *_DAMAGE) as error:
        raise ValueError(f"{file.name} cannot be read: {one_line(error)}") from None
    except Exception as error:
        if not is_web(file.fs) or not type(error).__module__.startswith("aiohttp"):
            raise
        # The library's own message has the whole URL.
        problem = getattr(error, "message", type(error).__name__)
        raise ConnectionError(f"{file.name} cannot be fetched: {problem}.") from None


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[:300]


def shown(url: str) -> str:
    """URLs can carry passwords and signatures, which must not reach messages."""
    return re.sub(r"(?<=://)[^/@]*@|\?\w[\w-]*=.*", "", url)


def is_web(fs: Any) -> bool:
    return "http" in fs.protocol


def locate(source: Any) -> File:
    """The file at a path or URL, which may not exist."""
    if not isinstance(source, str | os.PathLike) or not str(source):
        raise ValueError(f"source must be a path, folder, glob or URL, not {source!r:.60}.")
    url, name, archive = str(source), shown(str(source)), None
    if chained := re.fullmatch(r"((?:zip|tar|libarchive)://.*?)::(.+)", url):
        archive = steady(locate(chained[2]))
        if archive.copy:
            copy = archive.fs.unstrip_protocol(archive.copy.path)
            url = f"{chained[1]}::{copy}"
    try:
        fs, path = url_to_fs(url)
    except (ImportError, EOFError, *_DAMAGE) as error:
        raise ValueError(f"{name} cannot be read: {one_line(error)}") from None
    return File(fs, path, name, archive=archive)


def steady(file: File, info: dict[str, Any] | None = None) -> File:
    """Note the file's version. One that a web server cannot vouch for, or cut, is downloaded."""
    with _naming(file):
        if info is None or is_web(file.fs):
            info = file.fs.info(file.path)
        info = _followed(file.fs, file.path, info)
        must_copy = is_web(file.fs) and not (info.get("ETag") and _serves_ranges(file, info))
    if must_copy:
        return file.copied(Stage("download").slot(hashlib.sha256(file.path.encode()).hexdigest()))
    stamp = next(((key, _spelled(info[key])) for key in _STAMPS if key in info), ("", ""))
    return replace(file, size=info.get("size") or 0, stamp=stamp)


def _spelled(stamp: Any) -> str:
    """Some file systems list a time as a number, and give it as a date when asked again."""
    return str(stamp.timestamp() if isinstance(stamp, datetime) else stamp)


def _followed(fs: Any, path: str, info: dict[str, Any]) -> dict[str, Any]:
    return fs.info(os.path.realpath(path)) if info.get("islink") else info


def _serves_ranges(file: File, info: dict[str, Any]) -> bool:
    headers = file.fs.kwargs.get("headers", {}) | {"Range": "bytes=0-0"}
    with file.fs.open(file.path, "rb", block_size=0, headers=headers) as stream:
        return bool(info.get("size")) and len(stream.read(2) + stream.read(2)) == 1
