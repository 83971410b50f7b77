"""The members of a zip or tar archive, as a file system.

Those of fsspec hide a member whose name comes again, search a whole tar to open one member, and
cannot be shared by threads.
"""

import posixpath
import re
import tarfile
import threading
import zipfile
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from fsspec.archive import AbstractArchiveFileSystem

_OPENERS: dict[str, Any] = {"zip": zipfile.ZipFile, "tar": partial(tarfile.open, None, "r")}


class Archive(AbstractArchiveFileSystem):
    """`open_stream` gives the bytes of an archive whose `kind` is "zip" or "tar"."""

    protocol, root_marker, cachable = "archive", "", False

    def __init__(self, kind: str, open_stream: Callable[[], Any]) -> None:
        super().__init__()
        self._kind, self._open_stream = kind, open_stream
        self._local = threading.local()

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return posixpath.normpath(f"/{path.lstrip('/')}")[1:]

    def _handle(self) -> Any:
        """Members share a position in the archive, so each thread opens its own."""
        if not hasattr(self._local, "handle"):
            self._local.handle = _OPENERS[self._kind](self._open_stream())
        return self._local.handle

    def _members(self) -> list[tuple[str, int, Any]]:
        """The name, the size and the library's entry of each file."""
        handle = self._handle()
        if self._kind == "zip":
            return [(m.filename, m.file_size, m) for m in handle.infolist() if not m.is_dir()]
        files: dict[Any, tarfile.TarInfo] = {posixpath.normpath(m.name): m for m in handle}
        targets = [(member.name, files.get(_target(member), member)) for member in handle]
        return [(name, member.size, member) for name, member in targets if member.isfile()]

    @cached_property
    def dir_cache(self) -> dict[str, dict[str, Any]]:
        """Each file and folder by its path. A second "a.csv" is called "a~2.csv"."""
        files: dict[str, dict[str, Any]] = {}
        for name, size, member in self._members():
            path = stored = self._strip_protocol(name)
            number = 1
            while path in files:
                number += 1
                path = re.sub(r"(\.[^/]*)?$", rf"~{number}\1", stored, count=1)
            files[path] = {"name": path, "size": size, "type": "file"}
            files[path] |= {"member": member, "stored": stored}
        folders = self._all_dirnames(files)
        return {path: {"name": path, "size": 0, "type": "directory"} for path in folders} | files

    def repeated_names(self) -> list[str]:
        entries = self.dir_cache.items()
        return [info["stored"] for path, info in entries if info.get("stored", path) != path]

    def _get_dirs(self) -> None:
        """The base class calls this to fill `dir_cache`."""

    def find(self, path: str, *_: Any, **options: Any) -> dict[str, dict[str, Any]]:
        """Everything below `path`, with details. The base class takes a pass for each folder."""
        start = f"{self._strip_protocol(path)}/".lstrip("/")
        return {name: info for name, info in self.dir_cache.items() if name.startswith(start)}

    def _open(self, path: str, *_: Any, **options: Any) -> Any:
        handle, member = self._handle(), self.info(path)["member"]
        return handle.open(member) if self._kind == "zip" else handle.extractfile(member)


def _target(link: tarfile.TarInfo) -> str | None:
    """The path that a member of a tar points to, if it is a link."""
    folder = posixpath.dirname(link.name) if link.issym() else ""
    return posixpath.normpath(posixpath.join(folder, link.linkname)) if link.linkname else None
