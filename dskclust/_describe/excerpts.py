"""The documents that a summary keeps to be read: examples, points of the map, and others."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.map import places_by_likeness
from dskclust._describe.rows import ranks_by, take_rows
from dskclust._describe.spreadsheet import one_line
from dskclust._numeric.matrix import Block, Floats, Ints

N_EXAMPLES = 4
NO_SPAN = -1
_SNIPPET_LENGTH = 260
_MAP_POINTS = 2500
_N_OTHERS, _N_NOISE = 12, 100
_CHARACTERS = 5_000_000
# What a document costs beside its text, so that the budget bounds their number too.
_OVERHEAD = 100
_ARRAYS = ("leaves", "keys", "typicality", "ranks", "likeness", "places")
_DOCUMENT = np.dtype(
    [(name, object) for name in ("id", "text", "group", "before", "after")]
    + [("time", "M8[s]"), ("start", "i8"), ("end", "i8")]
)


def blank_documents(n: int) -> NDArray[np.void]:
    """Records for the id, text, time and group of documents.

    A passage also has a `start` and an `end`, and a little of the text `before` and `after` it.
    """
    return np.array([("", "", "", "", "", "NaT", NO_SPAN, NO_SPAN)], _DOCUMENT).repeat(n)


def lengths_of(texts: NDArray[np.object_]) -> Ints:
    return np.fromiter(map(len, texts), np.int64, len(texts))


@dataclass(frozen=True)
class Excerpts:
    """Distinct documents, sorted by leaf (-1 for noise) and by key, a hash of the content.

    `ranks` number each leaf's examples from 0; the others, at -1, were drawn at random.
    `likeness` is documents x leaves: how much each resembles its most similar leaves. It and
    `places`, otherwise NaN, are known for the points of the map.
    `documents` are as `blank_documents` gives them.
    """

    leaves: Ints
    keys: Ints
    typicality: Floats
    ranks: Ints
    likeness: Block
    places: Floats
    documents: NDArray[np.void]

    def take(self, rows: Ints) -> "Excerpts":
        return take_rows(self, rows)

    def on_map(self) -> NDArray[np.bool_]:
        """A uniform sample and, unless leaves are too many, an example of each that it misses."""
        drawn = lowest_keys(self.keys)
        firsts = self.ranks == 0
        if firsts.sum() > _MAP_POINTS:
            return drawn
        return drawn | firsts & ~np.isin(self.leaves, self.leaves[drawn])

    def redrawn(self, centers: Block) -> "Excerpts":
        """With a new map, for which the documents' own vectors are no longer at hand."""
        points = np.flatnonzero(self.on_map() & (np.diff(self.likeness.indptr) > 0))
        places = np.full((len(self.keys), 2), np.nan, np.float32)
        places[points] = places_by_likeness(self.likeness[points], centers)
        return replace(self, places=places)

    def within_budget(self) -> "Excerpts":
        """Keep whole texts, from each leaf in turn, until `_CHARACTERS` are used up.

        After that, examples and points of the map are cut to snippets, and others are dropped.
        """
        is_example, is_point = self.ranks >= 0, ~np.isnan(self.places[:, 0])
        draws = ranks_by(self.leaves, is_example, self.keys)
        is_noise = self.leaves < 0
        turns = np.where(is_example, 2 * self.ranks, np.where(is_noise, draws // 20, 2 * draws + 1))
        turns[is_point] = np.minimum(turns[is_point], 1)
        wanted = is_example | is_point | (draws < np.where(is_noise, _N_NOISE, _N_OTHERS))
        order = np.lexsort((self.keys, turns))
        lengths = sum(lengths_of(self.documents[name]) for name in ("before", "text", "after"))
        costs = wanted * (lengths + _OVERHEAD)
        is_whole = np.zeros(len(order), bool)
        is_whole[order] = np.cumsum(costs[order]) <= _CHARACTERS
        rows = np.flatnonzero(is_example | is_point | wanted & is_whole)
        kept, is_cut = self.take(rows), ~is_whole[rows]
        kept.documents["text"][is_cut] = list(map(snippet, kept.documents["text"][is_cut]))
        return kept

    def to_record(self) -> dict[str, Any]:
        documents = self.documents
        spans = np.column_stack([documents["start"], documents["end"]])
        passages = {"spans": spans} | {
            name: documents[name].tolist() for name in ("before", "after")
        }
        return {
            **{name: getattr(self, name) for name in _ARRAYS},
            **{f"{name}s": documents[name].tolist() for name in ("id", "text", "group")},
            "times": documents["time"].astype(np.int64),
            "passages": passages if (spans != NO_SPAN).any() else None,
        }

    @classmethod
    def from_record(cls, record: Any, centers: Block) -> "Excerpts":
        documents = blank_documents(len(record["ids"]))
        for name in "id", "text", "group", "time":
            documents[name] = record[f"{name}s"]
        if passages := record["passages"]:
            documents["start"], documents["end"] = passages["spans"].T
            documents["before"], documents["after"] = passages["before"], passages["after"]
        excerpts = cls(**{name: record[name] for name in _ARRAYS}, documents=documents)
        return excerpts.redrawn(centers) if record["places"] is None else excerpts


def lowest_keys(keys: Ints) -> NDArray[np.bool_]:
    """The uniform sample that the map shows."""
    if len(keys) <= _MAP_POINTS:
        return np.ones(len(keys), bool)
    return keys < np.partition(keys, _MAP_POINTS)[_MAP_POINTS]


def snippet(text: str) -> str:
    """The start of a text as one short line, cut at a space if there is one near."""
    line = one_line(text[: _SNIPPET_LENGTH + 80])
    if len(line) <= _SNIPPET_LENGTH and len(text) <= _SNIPPET_LENGTH + 80:
        return line
    space = line.rfind(" ", _SNIPPET_LENGTH - 25, _SNIPPET_LENGTH)
    return line[: space if space > 0 else _SNIPPET_LENGTH - 1] + "…"
