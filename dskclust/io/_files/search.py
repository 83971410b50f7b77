"""Finding the files that a path, folder, glob or URL stands for."""

import logging
import os
import posixpath
import re
from contextlib import suppress
from dataclasses import replace
from glob import has_magic
from typing import Any
from urllib.parse import urlsplit

from dskclust.io._files.file import (
    File,
    is_web,
    locate,
    named_errors,
    with_version,
    within,
    without_secrets,
)

logger = logging.getLogger("dskclust")

_TABLE_LOGS = {
    "Delta Lake": r"/_delta_log/",
    "Hudi": r"/\.hoodie/",
    "Iceberg": r"/metadata/[^/]+\.metadata\.json",
}
_ARCHIVES = (".zip", ".tar")
_PARTITION_LEVELS = 4
_MAIL_INDEX = re.compile(r"dovecot[-.].*|maildir(folder|size)|subscriptions|table_of_contents")
"""What mail programs keep beside the messages."""
_DATASET_SIDE_FILE = re.compile(r"(dataset_(info|dict)|state)\.json|cache-\w+\.arrow")


def find_files(source: Any, encoding: str | None = None) -> tuple[list[File], bool]:
    """List the files of `source` in order, and tell whether it is the path of a single file."""
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise ValueError("source is an empty list: name at least one file.")
    files, roots, is_file = [], [], False
    for each in sources:
        given = locate(each)
        with named_errors(given):
            # A web server's refusal must not pass for the absence of a file.
            is_url = is_web(given.fs) and not has_magic(urlsplit(given.path).path)
            is_file = is_url or given.fs.isfile(given.path)
        if is_file and given.extension in _ARCHIVES and not given.archive:
            given, is_file = within(given, given.extension[1:]), False
        if is_file:
            root, found = posixpath.dirname(given.public_path), [with_version(given)]
        else:
            root, found = _search(given)
        files += found
        roots.append(root.strip("/"))
    alone = len(files) == 1 and (is_file or files[0].archive is not None)
    if not alone and files[0].kind == "parquet" and not (is_web(files[0].fs) or files[0].copy):
        _refuse_tables_above(files[0])
    start = len(posixpath.commonpath(roots))
    return [replace(f, relative=_below(f, start), encoding=encoding) for f in files], alone


def _below(file: File, start: int) -> str:
    # `commonpath` drops the second slash of "https://".
    return file.public_path.replace("://", ":/").lstrip("/")[start:].lstrip("/")


def _search(given: File) -> tuple[str, list[File]]:
    """Give the folder that a search starts from, and the readable files that it finds."""
    fs, root = given.fs, given.path.rstrip("/")
    with named_errors(given):
        is_folder = fs.isdir(given.path)
        matches = {given.path: {"type": "directory"}} if is_folder else {}
        if not is_folder and has_magic(root):
            matches = fs.glob(root, detail=True)
            root = posixpath.dirname(re.split(r"[*?\[]", root)[0])
        entries = {}
        for path, info in matches.items():
            entries.update(_walk(fs, path, info))
    if not matches:
        raise _not_found(given)
    _refuse_tables(given.name, "\n".join(f"/{path[len(root) :]}" for path in entries))
    paths = _visible(fs, list(entries), root, "" if is_folder else given.path[len(root) :])
    prefix = given.name if is_folder else re.sub(r"[^/]*[*?\[].*", "", given.name)
    names = {path: posixpath.join(prefix, path[len(root) :].lstrip("/")) for path in paths}
    files = [
        File(fs, path, without_secrets(names[path]), archive=given.archive)
        for path in sorted(paths, key=_natural_order)
    ]
    files = _without_dataset_side_files(files)
    found = [with_version(file, entries[file.path]) for file in _tables_or_texts(files, given.name)]
    return without_secrets(root) if is_web(fs) else root, found


def _refuse_tables(source: str, paths: str) -> None:
    """The files of such a table still hold the rows that its log has deleted or replaced."""
    for kind, log in _TABLE_LOGS.items():
        if re.search(log, paths):
            raise ValueError(
                f"{source} is part of a table in the {kind} format, whose files may hold deleted "
                "rows. Export the table to plain Parquet first."
            )


def _refuse_tables_above(file: File) -> None:
    """A pattern or a subfolder may reach a table's files, and pass by its log."""
    folder = file.path
    for _ in range(_PARTITION_LEVELS + file.path.count("=")):
        folder = posixpath.dirname(folder)
        # A user may be let into a folder, and not into those above it.
        with suppress(OSError):
            logs = [f"{folder}/{name}/" for name in ("_delta_log", ".hoodie")]
            logs = list(filter(file.fs.isdir, logs))
            if file.path.startswith(f"{folder}/data/"):
                logs += file.fs.glob(f"{folder}/metadata/*.metadata.json")
            _refuse_tables(file.name, "\n".join(logs))


def _not_found(given: File) -> FileNotFoundError:
    problem = "no file matches this pattern" if has_magic(given.path) else "no such file or folder"
    if given.name.count(" ") > 1 and "/" not in given.name and not (given.extension and given.kind):
        return FileNotFoundError(f"{given.name:.60}: {problem}. If it is a text, put it in a list.")
    return FileNotFoundError(f"{given.name}: {problem}.")


def _visible(fs: Any, paths: list[str], root: str, pattern: str) -> list[str]:
    """Leave out hidden files, and the work and output folders of earlier runs."""
    # A pattern such as "_posts/*" asks for the names that are otherwise skipped.
    start = r"/\.(?!/)|/__MACOSX/" if "/_" in pattern else r"/\.(?!/)|/_"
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


def _without_dataset_side_files(files: list[File]) -> list[File]:
    """Hugging Face keeps notes beside a dataset's rows, and the results of `map` and `filter`."""
    if not any(file.base == "dataset_info.json" for file in files):
        return files
    kept = [file for file in files if not _DATASET_SIDE_FILE.fullmatch(file.base)]
    return kept if any(file.kind == "arrow" for file in kept) else files


def _tables_or_texts(files: list[File], source: str) -> list[File]:
    """Keep the tables or the text files, whichever are more: a README is not a document."""
    if any(file.in_maildir or file.base == "mbox" for file in files):
        files = [file for file in files if not _MAIL_INDEX.fullmatch(file.base)]
    texts = [file for file in files if file.kind in ("text", "office")]
    tables = [file for file in files if file.kind not in ("text", "office", None)]
    notes = sum(bool(re.match("readme|licen[cs]e", file.base)) for file in texts)
    kept = tables if tables and len(tables) >= len(texts) - notes else texts
    if not kept:
        raise ValueError(
            f"{source} holds no Parquet, Arrow, CSV, JSON, xlsx, PDF, Word or text files."
        )
    if len(kept) < len(files):
        paths = {file.path for file in kept}
        example = next(file.name for file in files if file.path not in paths)
        sort = "text files" if kept is texts else "tables"
        logger.warning(
            "Reading the %s in %s and leaving out %d other file(s), such as %s.",
            *(sort, source, len(files) - len(kept), example),
        )
    return kept
