"""The documents that a summary keeps to be read: examples, points of the map, and others."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.map import places_by_likeness
from dskclust._describe.rows import concatenate_rows, padded, ranks_by, take_rows
from dskclust._describe.spreadsheet import one_line
from dskclust._describe.trends import Times
from dskclust._numeric.matrix import Block, Floats, Ints
from dskclust._store.schema.summary import ExcerptsRecord, PassagesRecord

N_EXAMPLES = 4
NO_SPAN = -1
_SNIPPET_LENGTH = 260
_MAP_POINTS = 2500
_N_OTHERS, _N_NOISE = 12, 100
_CHARACTERS = 5_000_000
# What a document costs beside its text, so that the budget bounds their number too.
_OVERHEAD = 100


@dataclass(frozen=True)
class Excerpts:
    """Distinct documents, sorted by leaf (-1 for noise) and by key, a hash of the content.

    `ranks` number each leaf's examples from 0; the others, at -1, were drawn at random.
    `likeness` is documents x leaves: how much each resembles its most similar leaves. It and
    `places`, otherwise NaN, are known for the points of the map. `texts` may all be empty.
    `spans`, `before` and `after` place passages in their documents, as in `Sample`.
    """

    leaves: Ints
    keys: Ints
    typicality: Floats
    ranks: Ints
    ids: list[str]
    texts: list[str]
    times: Times
    groups: list[str]
    likeness: Block
    places: Floats
    spans: Ints
    before: list[str]
    after: list[str]

    def take(self, rows: Ints) -> "Excerpts":
        return take_rows(self, rows)

    def followed_by(self, other: "Excerpts") -> "Excerpts":
        """Both sets, unsorted. `other` may know of more leaves."""
        likeness = padded(self.likeness, (len(self.ids), other.likeness.shape[1]))
        return concatenate_rows(replace(self, likeness=likeness), other)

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
        places = np.full((len(self.ids), 2), np.nan, np.float32)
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
        parts = self.before, self.texts, self.after
        costs = wanted * sum((np.fromiter(map(len, own), np.int64) for own in parts), _OVERHEAD)
        is_whole = np.zeros(len(order), bool)
        is_whole[order] = np.cumsum(costs[order]) <= _CHARACTERS
        rows = np.flatnonzero(is_example | is_point | wanted & is_whole)
        kept = self.take(rows)
        pairs = zip(kept.texts, is_whole[rows].tolist(), strict=True)
        return replace(kept, texts=[text if whole else snippet(text) for text, whole in pairs])

    def to_record(self) -> ExcerptsRecord:
        passages: PassagesRecord = {"spans": self.spans, "before": self.before, "after": self.after}
        return {
            "leaves": self.leaves,
            "keys": self.keys,
            "typicality": self.typicality,
            "ranks": self.ranks,
            "ids": self.ids,
            "texts": self.texts,
            "times": self.times.astype(np.int64),
            "groups": self.groups,
            "likeness": self.likeness,
            "places": self.places,
            "passages": passages if (self.spans != NO_SPAN).any() else None,
        }

    @classmethod
    def from_record(cls, record: ExcerptsRecord, centers: Block) -> "Excerpts":
        places, blank = record["places"], [""] * len(record["ids"])
        spans = np.full((len(blank), 2), NO_SPAN)
        passages = record["passages"] or PassagesRecord(spans=spans, before=blank, after=blank)
        excerpts = cls(
            leaves=record["leaves"],
            keys=record["keys"],
            typicality=record["typicality"],
            ranks=record["ranks"],
            ids=record["ids"],
            texts=record["texts"],
            times=record["times"].astype("M8[s]"),
            groups=record["groups"],
            likeness=record["likeness"],
            places=np.empty((0, 2)) if places is None else places,
            **passages,
        )
        return excerpts.redrawn(centers) if places is None else excerpts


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
