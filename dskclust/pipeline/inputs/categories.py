"""A user's list of categories, and the rows that are labelled with them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import add
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import Delayed

from dskclust._describe.spreadsheet import as_text, one_line
from dskclust._methods.known import Known
from dskclust._names import name_key, unknown_names
from dskclust._numeric.matrix import NOISE, Block, Ints, as_block, as_csr, mapped
from dskclust._parameters import option
from dskclust._runtime import Stage, lazy
from dskclust.io import Documents, column_names, read_columns, strings
from dskclust.pipeline.inputs.features import TextFeaturizer, VectorFeaturizer
from dskclust.pipeline.inputs.sources import is_paths

_FIELDS = ("name", "description", "theme")
_NAME_COLUMNS = ("name", "category", "label", "text")
_MOST_CATEGORIES = 5_000
_WORD_BREAK = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class Category(NamedTuple):
    name: str
    description: str = ""
    theme: str = ""


@dataclass(frozen=True)
class Categories:
    """Category i becomes cluster i. With `only`, there is no other cluster."""

    listed: tuple[Category, ...]
    only: bool

    @property
    def names(self) -> dict[int, str]:
        return {number: each.name for number, each in enumerate(self.listed)}

    @property
    def themes(self) -> dict[int, str]:
        """In the order of the list, each in its first spelling."""
        spellings = {name_key(each.theme): each.theme for each in reversed(self.listed)}
        keys = dict.fromkeys(name_key(each.theme) for each in self.listed if each.theme)
        return {number: spellings[key] for number, key in enumerate(keys)}

    def known(self, featurizer: TextFeaturizer, labels: Sequence[Delayed] | None) -> Known:
        """What the method needs to know."""
        ids = {name_key(name): number for number, name in self.themes.items()}
        themes = np.array([ids.get(name_key(each.theme), NOISE) for each in self.listed])
        names = _rows(featurizer, [in_words(each.name) for each in self.listed])
        descriptions = _rows(featurizer, [each.description for each in self.listed])
        return Known(len(self.listed), labels, names, descriptions, themes, self.only)


def in_words(name: str) -> str:
    """`ResetPassword` is "Reset Password". It is kept whole too, as `PayPal` is one word."""
    words = _WORD_BREAK.sub(" ", name)
    return words if "_" in name or words == name else f"{words} {name}"


def _rows(featurizer: TextFeaturizer, texts: list[str]) -> Block | None:
    """Documents that bring their own vectors cannot be compared with a name."""
    if isinstance(featurizer, VectorFeaturizer) or not any(texts):
        return None
    rows = as_csr(featurizer.rows_of(pa.table({"text": strings(texts)})))
    return as_block(rows.multiply(np.array([[bool(text)] for text in texts])))


def read_categories(source: Any) -> tuple[Category, ...]:
    """From a list of names, a dict of descriptions by name, a DataFrame or a file."""
    table = _table_of(source).astype(object)
    cells = table.where(table.notna(), None).map(lambda cell: one_line(as_text(cell)))
    listed = tuple(Category(**row) for row in cells.to_dict("records") if any(row.values()))
    if not listed or not all(each.name for each in listed):
        raise ValueError(f"{option('categories')} must list names, with none left blank.")
    counts = Counter(name_key(each.name) for each in listed)
    if twice := [each.name for each in listed if counts[name_key(each.name)] > 1]:
        raise ValueError(f"{option('categories')} has {twice[0]!r} twice. Keep one.")
    return listed


def _table_of(source: Any) -> pd.DataFrame:
    if isinstance(source, dict):
        return pd.DataFrame({"name": list(source), "description": list(source.values())})
    if not (is_paths(source) or isinstance(source, pd.DataFrame)):
        return pd.DataFrame({"name": list(source)})
    found = list(column_names(source) if is_paths(source) else source.columns)
    own = {name_key(name): name for name in found}
    names = [own[key] for key in _NAME_COLUMNS if key in own]
    if not names:
        raise ValueError(
            f"{option('categories')} needs a column 'name', and may have 'description' and "
            f"'theme'. Its columns are {', '.join(map(repr, found))}."
        )
    fields = {"name": names[0]} | {field: own[field] for field in _FIELDS[1:] if field in own}
    columns = list(fields.values())
    table = read_columns(source, columns) if is_paths(source) else source[columns]
    return table.set_axis(list(fields), axis=1)


def count_labels(documents: Documents) -> Counter[str]:
    """The rows that have each value of the label column."""
    tables = [block.lazy(["label"]) for block in documents.blocks().slots]
    stage = Stage("count_labels", "read the labels")
    return stage.reduce(count_block, add, tables, column=documents.label_column)


def count_block(table: pa.Table, column: str) -> Counter[str]:
    counts = pc.value_counts(table["label"].drop_null())
    if len(counts) > _MOST_CATEGORIES:
        raise ValueError(
            f"The column {column!r} has over {_MOST_CATEGORIES:,} different values, too many for "
            f"categories. Is it the right {option('label_column')}?"
        )
    return Counter({each["values"]: each["counts"] for each in counts.to_pylist()})


def categories_in(labels: Counter[str], column: str) -> tuple[Category, ...]:
    """The commonest first, each in its commonest spelling."""
    if not labels:
        raise ValueError(f"The column {column!r} is empty. Label some rows, or list categories.")
    names: dict[str, str] = {}
    for label in sorted(labels, key=lambda label: (-labels[label], label)):
        names.setdefault(name_key(label), label)
    return tuple(map(Category, names.values()))


def check_labels(labels: Counter[str], names: dict[int, str], column: str) -> None:
    if unknown := unknown_names(labels, names.values()):
        raise ValueError(f"The column {column!r} has labels that name no category: {unknown}.")


def clusters_of(documents: Documents, names: dict[int, str]) -> list[Delayed]:
    """For each block, lazily: the cluster that each row is labelled with, or -1."""
    ids = Stage("labels").share({name_key(name): number for number, name in names.items()})
    return [lazy(look_up, block.lazy(["label"]), ids) for block in documents.blocks().slots]


def look_up(table: pa.Table, ids: dict[str, int]) -> Ints:
    labels = table["label"].combine_chunks().dictionary_encode()
    clusters = np.array([ids[name_key(label)] for label in labels.dictionary.to_pylist()], int)
    return mapped(labels.indices.fill_null(NOISE).to_numpy(), clusters)
