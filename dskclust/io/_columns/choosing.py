"""Checking the columns that the user named, and guessing the text and the id otherwise."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dskclust._parameters import option
from dskclust.io._arrow import TEXT, as_text, decoded, is_text
from dskclust.io._columns.canonical import Columns, vector_length
from dskclust.io._columns.conversations import checked_role, roles_in, spoken
from dskclust.io._columns.date_format import check_time_format
from dskclust.io._columns.names import (
    BODIES,
    FILE,
    FOLDER,
    KEYS,
    REMARKS,
    TITLES,
    bare_name,
    find_column,
    is_metadata,
    listed,
    listing,
    matching,
    plain,
    repeats_of,
    words_of,
)

logger = logging.getLogger("dskclust")

Sample = dict[str, list[pa.Array]]

_JUDGED_ROWS, _JUDGED_CHARACTERS = 1000, 600
_CLEAR_LEAD = 3
"""A column whose name does not suggest text must hold this many times the prose of the next."""
_NAME_WEIGHT = 10
"""The prose in a column with a name such as "body" counts this many times."""
_LABEL_WORDS = 2
"""A value of this many words or fewer is a name or a label, and hardly counts as prose."""
# In scripts that have no spaces, a word is about two characters.
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{2}|\pL[\pL\pM]+|\pL "
_CODE = r"[!-~]*[0-9/=_@|\\][!-~]*"
_KEY, _NUMBERED = re.compile(r"\S+"), re.compile(r"[A-Za-z#_-]*\d[\d-]*")
_PLACES = {"file": FILE, "filename": FILE, "file name": FILE, "folder": FOLDER}


class Table(Protocol):
    """A source, as far as the choice of columns needs it."""

    name: str
    names: list[str]
    index: str | None
    """The column that holds a pandas index, unless that is the default one."""
    is_files: bool
    header_is_like_a_row: bool

    def sample(self, names: Sequence[str], *, spread: bool) -> Sample:
        """Batches of rows: only the first, or with `spread` some from all over the source."""


@dataclass(frozen=True)
class Request:
    """The columns that the user named."""

    text_column: Any = None
    id_column: Any = None
    vector_column: Any = None
    time_column: Any = None
    group_column: Any = None
    time_format: str | None = None
    label_column: Any = None
    role: Any = None

    @property
    def wanted(self) -> list[str]:
        """The names that a header must hold."""
        group = [name for name in listed(self.group_column) if not _place(name)]
        others = (self.text_column, self.id_column, self.vector_column, self.time_column)
        return [name for names in (*others, self.label_column) for name in listed(names)] + group


def choose_columns(table: Table, request: Request) -> Columns:
    def find(name: Any) -> str | None:
        return None if name is None else find_column(str(name), table.names, table.name)

    check_time_format(request.time_format)
    if request.time_format is not None and request.time_column is None:
        raise ValueError(f"{option('time_format')} needs {option('time_column')}.")
    id_, vector, time = map(find, (request.id_column, request.vector_column, request.time_column))
    group = tuple(dict.fromkeys(_find_group(table, name) for name in listed(request.group_column)))
    label = find(request.label_column)
    named = (find_column(name, table.names, table.name) for name in listed(request.text_column))
    text = list(dict.fromkeys(each for name in named for each in repeats_of(name, table.names)))
    free = [name for name in table.names if name not in (*text, id_, vector, time, *group, label)]
    if id_ is None and (id_ := _guess_id(table, free)) and plain(id_) != "id":
        logger.info("Taking the ids from the column %r.", id_)
    if not text:
        others = [name for name in free if name not in (id_, table.index)]
        # Vectors need no text, which gives them only their keywords.
        with_roles = list(_roles(table, others)) if request.role is not None else []
        text = _guess_text(table, with_roles or others, required=vector is None)
        if text and (len(others) > 1 or plain(text[0]) != "text"):
            logger.info("Taking the text from %s.", " and ".join(map(repr, text)))
    dimension = 0 if vector is None else _dimension(table, vector)
    roles = _roles(table, text) if request.role is not None else {}
    role = checked_role(request.role, sorted(set().union(*roles.values())), table.name)
    time_format = request.time_format
    return Columns(tuple(text), id_, vector, time, group, time_format, dimension, label, role)


def _roles(table: Table, names: Sequence[str]) -> dict[str, list[str]]:
    """The roles in each of the columns that hold conversations."""
    sample = table.sample(names, spread=True) if names else {}
    return {name: roles for name, runs in sample.items() if (roles := roles_in(runs))}


def _find_group(table: Table, name: str) -> str:
    if table.is_files and (place := _place(name)) and not matching(name, table.names):
        return place
    return find_column(name, table.names, table.name)


def _place(name: str) -> str | None:
    return _PLACES.get(" ".join(words_of(name)))


def _dimension(table: Table, name: str) -> int:
    for spread in (False, True):
        for length in filter(None, map(vector_length, table.sample([name], spread=spread)[name])):
            return length
    raise ValueError(f"{table.name}: the column {name!r} must hold lists of numbers.")


def _guess_id(table: Table, names: Sequence[str]) -> str | None:
    """Take the column named id, else a pandas index, else a key that is filled and distinct."""
    if name := matching("id", names):
        ids = _values(table.sample([name], spread=False)[name])
        # Allow a few blanks or repeats. Web of Science has lists of keywords under "ID".
        distinct = [value for value in set(ids) if value and "; " not in value]
        if len(distinct) >= 0.75 * len(ids):
            return name
        logger.info("The column %r is too often blank or repeated to give the ids.", name)
    if table.index is not None:
        return table.index
    keys = [name for name in names if set(bare_name(name).split()) <= KEYS]
    keys = [name for name in keys if bare_name(name) or _name_weight(name) == 1]
    sample = table.sample(keys, spread=True) if keys else {}
    # Not every paper has a DOI, even if all those sampled do.
    for name in sorted(keys, key=lambda name: (not bare_name(name), plain(name) == "doi")):
        # A column that is named after the record, such as "ticket", may also be its text.
        ids, form = _values(sample[name]), _KEY if bare_name(name) else _NUMBERED
        if len(set(ids)) == len(ids) and all(map(form.fullmatch, ids)):
            return name
    return None


def _values(runs: list[pa.Array]) -> list[str]:
    try:
        return [value.strip() for run in runs for value in as_text(run).to_pylist()]
    except pa.ArrowException:
        return [""]


class _Prose(NamedTuple):
    words: float
    """In distinct values only: a notice or a category counts once, however often it comes."""
    distinct: float
    """The share of distinct values among those that are filled."""


def _guess_text(table: Table, names: Sequence[str], *, required: bool) -> list[str]:
    """Take the column with the most prose, after a title if there is one."""
    titles = [name for name in names if bare_name(name) in TITLES]
    named_text = matching("text", names)
    if named_text and not titles:
        return [named_text]
    judged = [named_text, *titles] if named_text else names
    sample = table.sample(judged, spread=True) if judged else {}
    prose = {name: _prose(runs) for name, runs in sample.items()}
    # A "subject" may be a category, and a "title" that of a product.
    titles = [name for name in titles if prose[name].words and prose[name].distinct > 0.25]
    title = sorted(titles, key=lambda name: (TITLES.index(bare_name(name)), -prose[name].words))[:1]
    if named_text:
        return [*title, named_text]
    weights = _weights({name: prose[name].words for name in names if name not in title})
    # A conversation is a likely text, also under a name that does not say so.
    chats = [name for name in weights if _name_weight(name) == 1 and roles_in(sample[name][:1])]
    weights |= {name: _NAME_WEIGHT * weights[name] for name in chats}
    ranked = sorted(filter(weights.__getitem__, weights), key=weights.__getitem__, reverse=True)
    if title and (not ranked or _CLEAR_LEAD * weights[ranked[0]] < prose[title[0]].words):
        return [*title, *(name for name in ranked[:1] if _name_weight(name) > 1)]
    if not ranked and required:
        # Codes and emoji do not count as prose, so go by the name.
        if named := [name for name in names if _name_weight(name) > 1]:
            return named[:1]
        found = f" among {listing(names)}" if names else ""
        raise ValueError(f"{table.name} has no column of text{found}.")
    if ranked and chats != ranked[:1]:
        _check_is_clear(table, ranked, weights)
    return [*title, *(repeats_of(ranked[0], names) if ranked else [])]


def _check_is_clear(table: Table, ranked: list[str], weights: dict[str, float]) -> None:
    best, source = ranked[0], table.name
    # A survey's header has long questions, beside the usual names.
    usual = {"id", "date", "timestamp"}.intersection
    has_header = any(usual(words) and len(words) <= 3 for words in map(words_of, table.names))
    is_sentence = len(best.split()) > (1 if table.header_is_like_a_row else 4) or len(best) > 40
    if is_sentence and not (has_header or best.endswith("?")):
        # Taking a first row for the header would lose a document.
        raise ValueError(
            f"{source} seems to have no header, as it starts with {best[:60]!r}. "
            f"Add one, or if that is a column's name, give it as {option('text_column')}."
        )
    runners_up = [name for name in ranked if name not in repeats_of(best, ranked)]
    if (
        runners_up
        and _name_weight(best) <= 1
        and weights[best] < _CLEAR_LEAD * weights[runners_up[0]]
    ):
        raise ValueError(
            f"{source}: name the text with {option('text_column')}. "
            f"The candidates are {listing(ranked)}."
        )


def _weights(words: dict[str, float]) -> dict[str, float]:
    """Weigh each column by its name, and less if it is nested deeper than a likely text."""
    depths = {name: len(re.findall(r"\.[^\W\d]", name)) for name in words}
    top = min((depths[name] for name in words if words[name] and _name_weight(name) > 1), default=0)
    return {
        name: count * _name_weight(name) / _CLEAR_LEAD ** max(depths[name] - top, 0)
        for name, count in words.items()
    }


def _name_weight(name: str) -> float:
    words = words_of(name)
    if is_metadata(name):
        return 1 / _NAME_WEIGHT
    # Surveys add "text" to the number of any question that has a box to write in.
    if not BODIES.isdisjoint(words[-1:]) and not re.match(r"[Qq]\w*\d", name):
        return _NAME_WEIGHT
    return 1 if REMARKS.isdisjoint(words) else _NAME_WEIGHT / _CLEAR_LEAD


def _prose(runs: list[pa.Array]) -> _Prose:
    step = sum(map(len, runs)) // _JUDGED_ROWS + 1
    thinned = [spoken(run.take(np.arange(0, len(run), step))) for run in map(decoded, runs)]
    try:
        texts = pa.chunked_array([as_text(run) for run in thinned if is_text(run.type)], TEXT)
    except pa.ArrowInvalid:
        return _Prose(0, 0)
    counted = pc.value_counts(pc.utf8_slice_codeunits(texts, 0, _JUDGED_CHARACTERS))
    values, counts = counted.field("values"), counted.field("counts").to_numpy()
    without_codes = pc.replace_substring_regex(values, _CODE, "")
    words = pc.count_substring_regex(without_codes, _WORD).to_numpy()
    # Lists of authors, keywords and references have far more commas and semicolons than prose.
    commas, semicolons = (pc.count_substring(values, mark).to_numpy() for mark in (", ", "; "))
    is_list = commas + 4 * semicolons > 4 + words / 4
    weights = np.where(is_list, words / _NAME_WEIGHT, np.maximum(words - _LABEL_WORDS, words / 20))
    n_filled = counts[words > 0].sum()
    is_notice = counts > max(n_filled / 2, 1)
    total = np.where(is_notice, weights / counts, weights).sum()
    return _Prose(float(total), np.count_nonzero(words) / max(n_filled, 1))
