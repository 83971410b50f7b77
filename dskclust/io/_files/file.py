"""One input file: opening it, and making sure that it stays the same while it is read."""

import hashlib
import logging
import os
import posixpath
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from lzma import LZMAError
from typing import Any, cast

import pyarrow as pa
import xz
from fsspec.core import url_to_fs
from isal import igzip, isal_zlib

from dskclust._runtime import Slot, Stage
from dskclust.io._files.archives import Archive

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

logger = logging.getLogger("dskclust")

# Reddit's dumps, made with `zstd --long=31`, need more than the default window.
_open_zstd = partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31})
# The standard library stops without a word at padding or damage between streams of xz or bzip2.
_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": igzip.open,
    ".bz2": partial(pa.CompressedInputStream, compression="bz2"),
    ".xz": xz.open,
    ".zst": _open_zstd,
    ".zstd": _open_zstd,
}
_SHORT_ENDINGS = {".tgz": ".tar.gz", ".tbz2": ".tar.bz2", ".txz": ".tar.xz", ".tzst": ".tar.zst"}
_EXTENSIONS = {
    "parquet": (".parquet", ".pq", ".parq"),
    "arrow": (".arrow", ".arrows", ".feather", ".ipc"),
    "csv": (".csv", ".tsv", ".tab"),
    "json": (".jsonl", ".ndjson", ".json"),
    "excel": (".xlsx", ".xlsm", ".xls", ".ods"),
    "tagged": (".ris", ".nbib", ".ciw", ".enw"),
    "office": (".pdf", ".docx", ".html", ".htm", ".xhtml"),
    "text": (".txt", ".text", ".md", ".rst", ".eml", ".mbox", ".mbx", ".log", ""),
}
_KINDS = {ending: kind for kind, endings in _EXTENSIONS.items() for ending in endings}
_DAMAGE = (
    EOFError,
    LZMAError,
    xz.XZError,
    zstd.ZstdError,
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

    `path` may hold a password or a signature, so it serves only to reach the file. `stamp` is the
    key and the value by which its file system marks this version. A member of an archive has that
    `archive`. A download is read from its `copy`.
    """

    fs: Any
    path: str = field(repr=False)
    name: str
    size: int = 0
    stamp: tuple[str, str] = ("", "")
    relative: str = ""
    encoding: str | None = None
    archive: "File | None" = None
    copy: Slot | None = None

    @property
    def public_path(self) -> str:
        return without_secrets(self.path) if "://" in self.path else self.path

    @cached_property
    def base(self) -> str:
        stem, ending = posixpath.splitext(posixpath.basename(self.public_path).lower())
        return stem + _SHORT_ENDINGS.get(ending, ending)

    @cached_property
    def compression(self) -> str | None:
        ending = posixpath.splitext(self.base)[1]
        return ending if ending in _DECOMPRESSORS else None

    @cached_property
    def extension(self) -> str:
        """The ending that tells the format: in lower case, without that of a compression."""
        base = posixpath.splitext(self.base)[0] if self.compression else self.base
        ending = posixpath.splitext(base)[1]
        return "" if ending[1:].isdigit() else ending

    @property
    def kind(self) -> str | None:
        return "text" if self.in_maildir else _KINDS.get(self.extension)

    @property
    def in_maildir(self) -> bool:
        """Whether this is a message of a Maildir, whose name holds a time and has no ending."""
        return bool(re.search(r"/(cur|new)/\d{9,}\.[^/]*\.[^/]+$", self.public_path))

    @contextmanager
    def open(self) -> Iterator[Any]:
        """Give a stream of decompressed bytes. A failure to read it names the file."""
        with named_errors(self), self.open_raw() as raw:
            yield _DECOMPRESSORS[self.compression](raw) if self.compression else raw

    def open_raw(self, **options: Any) -> Any:
        return self.fs.open(self.copy.path if self.copy else self.path, "rb", **options)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Raise if the file has changed since it was listed, also in place of a read error."""
        try:
            yield
        except (ValueError, OSError):
            self._check_version()
            raise
        self._check_version()

    def copied(self, slot: Slot, *, decompressed: bool = False) -> "File":
        """Copy the file to `slot`. The version of the copy is a hash of its content."""
        digest, size = hashlib.sha256(), 0
        with slot.writing() as copy:
            for chunk in self._chunks(decompressed):
                digest.update(chunk)
                size += copy.write(chunk)
        stamp = "sha256", digest.hexdigest()
        return replace(self, fs=slot.workspace.fs, size=size, stamp=stamp, archive=None, copy=slot)

    def _chunks(self, decompressed: bool) -> Iterator[bytes]:
        options = {"block_size": 0} if is_web(self.fs) else {}
        with (
            named_errors(self),
            self.open() if decompressed else self.open_raw(**options) as stream,
        ):
            while chunk := stream.read(2**20):
                yield chunk

    def _check_version(self) -> None:
        file, (key, value) = self.archive or self, (self.archive or self).stamp
        if file.copy:
            return
        file.fs.invalidate_cache(file.path)
        with named_errors(file):
            info = _followed(file.fs, file.path, file.fs.info(file.path))
        if (info.get("size") or 0, _spelled(info.get(key, value))) != (file.size, value):
            raise ValueError(
                f"{file.name} changed while it was being read. Run this again once it is complete."
            ) from None


@contextmanager
def named_errors(file: File) -> Iterator[None]:
    """Name the file in a library's error, and hide that error, which may quote the whole URL."""
    try:
        yield
    except Exception as error:
        # fsspec reports any answer but success as a missing file.
        cause = error.__cause__ or error
        if type(cause).__module__.startswith("aiohttp") and getattr(cause, "status", 0) != 404:
            problem = without_secrets(getattr(cause, "message", "")) or type(cause).__name__
            raise ConnectionError(f"{file.name} cannot be fetched: {problem}.") from None
        if isinstance(error, FileNotFoundError):
            raise FileNotFoundError(f"{file.name}: no such file or folder.") from None
        if isinstance(error, (OSError, UnicodeError, *_DAMAGE)):
            raise ValueError(f"{file.name} cannot be read: {one_line(error)}") from None
        raise


def one_line(error: BaseException) -> str:
    return without_secrets(" ".join(str(error).split()))[:300]


def without_secrets(text: str) -> str:
    """Take the password and the query, which may be a signature, out of a URL in `text`."""
    text = re.sub(r"(?<=://)[^/?]*@", "", text)
    return re.sub(r"(https?://[^?#]*)[?#].*|\?\w[\w-]*=.*", r"\1", text)


def is_web(fs: Any) -> bool:
    return "http" in fs.protocol


def locate(source: Any) -> File:
    """The file at a path or URL, which may not exist."""
    if not isinstance(source, str | os.PathLike) or not str(source):
        raise ValueError(
            f"source must be a path, folder, glob or URL, not {source!r:.60}. "
            "Give data in memory straight to dskclust.cluster."
        )
    url, name = str(source), without_secrets(str(source))
    if chained := re.fullmatch(r"(zip|tar)://(.*?)::(.+)", url):
        return replace(within(locate(chained[3]), chained[1], chained[2]), name=name)
    try:
        with named_errors(File(None, url, name)):
            fs, path = url_to_fs(url)
    except ImportError as error:
        raise ValueError(f"{name} cannot be read: {one_line(error)}") from None
    return File(fs, path, name)


def within(archive: File, kind: str, path: str = "") -> File:
    """The file, folder or pattern at `path` in a zip or tar archive."""
    archive = with_version(archive)
    if archive.compression:
        # To reach a member, all before it would have to be decompressed again.
        with archive.unchanged():
            archive = archive.copied(Stage("unpack").slot("archive"), decompressed=True)
    fs = Archive(kind, archive.open_raw)
    with named_errors(archive):
        repeated = fs.repeated_names()
    if repeated:
        logger.warning(
            "%s repeats %d name(s), such as %s. Each is a file of its own, numbered with '~2'.",
            *(archive.name, len(repeated), repeated[0]),
        )
    return File(fs, fs._strip_protocol(path), archive.name, archive=archive)


def with_version(file: File, info: dict[str, Any] | None = None) -> File:
    """Note the file's size and version. Download it if its server gives no ETag or no ranges."""
    with named_errors(file):
        if info is None or is_web(file.fs):
            info = file.fs.info(file.path)
        info = _followed(file.fs, file.path, info)
        must_copy = is_web(file.fs) and not (info.get("ETag") and _serves_ranges(file, info))
    if must_copy:
        return file.copied(Stage("download").slot("file"))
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
