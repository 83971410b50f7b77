"""Finding the files that a path, folder, glob or URL stands for, and opening them."""

import logging
import lzma
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from glob import has_magic
from typing import Any

import pyarrow as pa
from fsspec.core import url_to_fs

logger = logging.getLogger("dskclust")

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd", ".xz": "xz"}
_EXTENSIONS = {
    "parquet": (".parquet", ".pq", ".parq"),
    "csv": (".csv", ".tsv", ".tab"),
    "json": (".jsonl", ".ndjson", ".json"),
    "excel": (".xlsx", ".xlsm"),
    "text": (".txt", ".text", ".md", ".rst", ".html", ".htm", ".eml", ".log", ""),
}
_KINDS = {ending: kind for kind, endings in _EXTENSIONS.items() for ending in endings}
_STAMPS = ("mtime", "ETag", "etag", "LastModified", "last_modified", "updated", "created")


@dataclass(frozen=True)
class File:
    """One input file. `name` is for messages, and `relative` is its path within the source."""

    fs: Any
    path: str
    name: str
    size: int = 0
    stamp: str = ""
    relative: str = ""
    encoding: str | None = None

    @property
    def compression(self) -> str | None:
        return _COMPRESSIONS.get(posixpath.splitext(self._base)[1])

    @property
    def extension(self) -> str:
        """The ending that tells the format: in lower case, without that of a compression."""
        base = posixpath.splitext(self._base)[0] if self.compression else self._base
        ending = posixpath.splitext(base)[1]
        return "" if ending[1:].isdigit() else ending

    @property
    def kind(self) -> str | None:
        return _KINDS.get(self.extension)

    @property
    def _base(self) -> str:
        path = self.path.partition("?")[0] if "://" in self.path else self.path
        return posixpath.basename(path).lower()

    @contextmanager
    def open(self) -> Iterator[Any]:
        """Give a stream of decompressed bytes. A failure to read it names the file."""
        try:
            with self.fs.open(self.path, "rb") as raw:
                if self.compression == "xz":
                    with lzma.open(raw) as stream:
                        yield stream
                elif self.compression:
                    # Unlike the zstandard package, Arrow notices a stream that is cut short.
                    yield pa.CompressedInputStream(raw, self.compression)
                else:
                    yield raw
        except FileNotFoundError:
            raise FileNotFoundError(f"{self.name}: no such file or folder.") from None
        except (OSError, EOFError, UnicodeError, lzma.LZMAError, pa.ArrowException) as error:
            raise ValueError(f"{self.name} cannot be read: {one_line(error)}") from None


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[:300]


def locate(source: Any) -> File:
    """The file at a path or URL, which may not exist."""
    if not isinstance(source, str | os.PathLike) or not str(source):
        raise ValueError(f"source must be a path, folder, glob or URL, not {source!r:.60}.")
    # URLs can carry passwords and signatures, which must not reach messages.
    name = re.sub(r"(?<=://)[^/@]*@|\?\w[\w-]*=.*", "", str(source))
    try:
        fs, path = url_to_fs(str(source))
    except ImportError as error:
        raise ValueError(f"{name} cannot be read: {one_line(error)}") from None
    return File(fs, path, name)


def find_files(source: Any, encoding: str | None = None) -> tuple[list[File], bool]:
    """List the files of `source` in order, and tell whether it names just one, outright."""
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise ValueError("source is an empty list: name at least one file.")
    files, roots, outright = [], [], False
    for given in map(locate, sources):
        outright = given.fs.isfile(given.path)
        if outright:
            root, found = posixpath.dirname(given.path), [_with(given, given.fs.info(given.path))]
        else:
            root, found = _search(given)
        files += found
        roots.append(root.strip("/"))
    start = len(posixpath.commonpath(roots))
    files = [
        replace(file, relative=file.path.lstrip("/")[start:].lstrip("/"), encoding=encoding)
        for file in files
    ]
    return files, outright and len(sources) == 1


def _with(file: File, info: dict[str, Any]) -> File:
    if info.get("islink"):
        info = file.fs.info(os.path.realpath(file.path))
    stamp = next((str(info[key]) for key in _STAMPS if key in info), "")
    return replace(file, size=info.get("size") or 0, stamp=stamp)


def _search(given: File) -> tuple[str, list[File]]:
    """Give the folder that a search starts from, and the readable files that it finds."""
    fs, root = given.fs, given.path.rstrip("/")
    is_folder = fs.isdir(given.path)
    if is_folder:
        matches = {given.path: {"type": "directory"}}
    elif has_magic(root):
        matches = fs.glob(root, detail=True)
        root = posixpath.dirname(re.split(r"[*?\[]", root)[0])
    else:
        raise _not_found(given)
    if not matches:
        raise _not_found(given, "no file matches this pattern")
    entries = {}
    for path, info in matches.items():
        entries.update(_walk(fs, path, info))
    paths = _visible(fs, list(entries), root, "" if is_folder else given.path[len(root) :])
    prefix = given.name if is_folder else re.sub(r"[^/]*[*?\[].*", "", given.name)
    files = [
        _with(File(fs, path, posixpath.join(prefix, path[len(root) :].lstrip("/"))), entries[path])
        for path in sorted(paths, key=_natural_order)
    ]
    return root, _of_one_sort(files, given.name)


def _not_found(given: File, problem: str = "no such file or folder") -> FileNotFoundError:
    if given.name.count(" ") > 1 and "/" not in given.name and not (given.extension and given.kind):
        return FileNotFoundError(f"{given.name:.60}: {problem}. If it is a text, put it in a list.")
    return FileNotFoundError(f"{given.name}: {problem}.")


def _visible(fs: Any, paths: list[str], root: str, pattern: str) -> list[str]:
    """Leave out hidden files, and the work and output folders of earlier runs."""
    # A pattern such as "_posts/*" asks for the names that are otherwise skipped.
    start = r"/\.|/__MACOSX/" if "/_" in pattern else "/[._]"
    hidden = re.compile(rf"{start}|/~\$|/dskclust-[0-9a-f]{{12,}}/")
    paths = [path for path in paths if not hidden.search("/" + path[len(root) :])]
    folders = (posixpath.dirname(path) for path in paths if path.endswith("/labels.parquet"))
    outputs = tuple(
        f"{folder}/"
        for folder in folders
        if not (pattern and folder == root) and fs.exists(f"{folder}/clusters.csv")
    )
    return [path for path in paths if not path.startswith(outputs)]


def _walk(fs: Any, path: str, info: dict[str, Any], above: tuple[str, ...] = ()) -> dict[str, Any]:
    """Like `fs.find`, but it follows links to folders, as they hold documents too."""
    if info.get("islink") and fs.isdir(path):
        target = os.path.realpath(path)
        if target in above or f"{path}/".startswith(f"{target}/"):
            return {}
        above = (*above, target)
    elif info["type"] != "directory":
        return {path: info}
    entries = {}
    for child, details in fs.find(f"{path.rstrip('/')}/", detail=True).items():
        if details["type"] != "directory":
            entries.update(_walk(fs, child, details, above))
    return entries


def _natural_order(path: str) -> tuple[list[Any], str]:
    """Put part-2 before part-10, so that row numbers follow the order of writing."""
    parts = re.split(r"([0-9]+)", path)
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], path


def _of_one_sort(files: list[File], source: str) -> list[File]:
    """Keep the tables or the text files, whichever are more: a README is not a document."""
    texts = [file for file in files if file.kind == "text"]
    tables = [file for file in files if file.kind not in ("text", None)]
    notes = sum(bool(re.match("readme|licen[cs]e", file._base)) for file in texts)
    kept = tables if tables and len(tables) >= len(texts) - notes else texts
    if not kept:
        raise ValueError(f"{source} holds no Parquet, CSV, JSON, xlsx or text files.")
    if len(kept) < len(files):
        paths = {file.path for file in kept}
        example = next(file.name for file in files if file.path not in paths)
        sort = "text files" if kept is texts else "tables"
        logger.warning(
            "Reading the %s in %s and leaving out %d other file(s), such as %s.",
            *(sort, source, len(files) - len(kept), example),
        )
    return kept
