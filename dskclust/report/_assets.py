"""The page's templates, styles and scripts, each joined into one text."""

import posixpath
import re
from importlib.resources import files
from string import Template

_STYLES = ("base", "layout", "views", "details", "editing", "print")
_IMPORT = re.compile(r'^import [^;]* from "(.+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def filled(template: str, **html: str) -> str:
    """A template with its ``$names`` replaced. The values are HTML: escape users' text first."""
    return Template(_read(f"{template}.html")).substitute(html)


def style() -> str:
    return "\n".join(_read(f"styles/{name}.css") for name in _STYLES)


def script() -> str:
    """All modules as one, each after those that it imports, since a lone file cannot import.

    They then share a scope, so their top-level names must differ.
    """
    sources: dict[str, str] = {}

    def add(path: str) -> None:
        source = _read(path)
        for name in _IMPORT.findall(source):
            needed = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            if needed not in sources:
                add(needed)
        sources[path] = _EXPORT.sub("", _IMPORT.sub("", source))

    add("scripts/main.js")
    return "\n".join(sources.values())


def _read(path: str) -> str:
    return files("dskclust.report").joinpath("assets", *path.split("/")).read_text("utf-8")
