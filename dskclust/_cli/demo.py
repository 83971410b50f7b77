"""A corpus that every install has: the docstrings of the packages that dskclust depends on."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

_PACKAGES = ("numpy", "scipy", "sklearn", "pandas", "dask", "distributed", "pyarrow")
_NOT_PROSE = {"tests", "_external", "externals", "_lib", "distutils", "f2py", "vendored"}
_LEAST_WORDS = 20
_DEFINITION = re.compile(r"(?:def|class) ([A-Za-z]\w*).*:\n\s*r?", re.DOTALL)
_HEADING = re.compile(r"^ *(\w[\w ]*)\n *-{4,}", re.MULTILINE)
_MARKUP = re.compile(
    r"^ *(?:>>>|\.\. )(?:.+\n?)+|::\n\n(?:.+\n?)+|(?::\w+:)?`+[^`]*`+_*|\[\w+\]_|Read more in the",
    re.MULTILINE,
)


def docstrings() -> pd.DataFrame:
    """The prose of public functions and classes, each text once, with dotted names as ids."""
    rows = [
        (f"{module}.{name}", prose)
        for module, source in _sources()
        for name, text in _documented(source)
        if (prose := _prose(text)).count(" ") >= _LEAST_WORDS
    ]
    return pd.DataFrame(rows, columns=["id", "text"]).drop_duplicates("text", ignore_index=True)


def _sources() -> Iterator[tuple[str, str]]:
    """The name and code of each module, found without importing any."""
    for spec in map(find_spec, _PACKAGES):
        root = Path(spec.origin).parent  # type: ignore[union-attr, arg-type]
        for file in sorted(root.rglob("*.py")):
            parts = file.relative_to(root.parent).with_suffix("").parts
            if _NOT_PROSE.isdisjoint(parts):
                yield ".".join(parts), file.read_text("utf-8", "replace")


def _documented(source: str) -> Iterator[tuple[str, str]]:
    """Splitting is far quicker than parsing, and missing an odd definition does no harm here."""
    pieces = source.split('"""')
    for code, text in zip(pieces[::2], pieces[1::2], strict=False):
        start = max(code.rfind("def "), code.rfind("class "))
        if start >= 0 and (definition := _DEFINITION.fullmatch(code, start)):
            yield definition[1], text


def _prose(docstring: str) -> str:
    """The opening and the notes. Lists of parameters look alike, whatever the subject."""
    opening, *sections = _HEADING.split(docstring)
    notes = dict(zip(sections[::2], sections[1::2], strict=True)).get("Notes", "")
    return " ".join(_MARKUP.sub(" ", f"{opening}\n\n{notes}").split())
