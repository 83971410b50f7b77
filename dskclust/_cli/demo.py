"""A corpus that every install has: the docstrings of the packages that dskclust depends on."""

import inspect
import re
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

_PACKAGES = ("numpy", "scipy", "sklearn", "pandas", "dask", "distributed", "pyarrow")
_LEAST_WORDS = 25
# A pattern is far quicker than parsing, and missing an odd definition does no harm here.
_DOCUMENTED = re.compile(r'\b(?:def|class) ([A-Za-z]\w*)[^"]*?:\n\s*r?"""(.*?)"""', re.DOTALL)
_CODE = re.compile(r"^\s*(?:Examples|References)\n\s*-{4,}.*", re.DOTALL | re.MULTILINE)


def docstrings() -> pd.DataFrame:
    """The prose of public functions and classes, with their dotted names as ids."""
    rows = []
    for package in _PACKAGES:
        spec = find_spec(package)
        assert spec and spec.origin
        root = Path(spec.origin).parent
        for file in sorted(root.rglob("*.py")):
            parts = file.relative_to(root.parent).with_suffix("").parts
            if "tests" not in parts:
                for name, text in _DOCUMENTED.findall(file.read_text("utf-8", "replace")):
                    prose = inspect.cleandoc(_CODE.sub("", text))
                    if len(prose.split()) >= _LEAST_WORDS:
                        rows.append((".".join([*parts, name]), prose))
    return pd.DataFrame(rows, columns=["id", "text"])
