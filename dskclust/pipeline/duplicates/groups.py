"""Groups of copies, each of which resembles the group's representative."""

from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from dask.delayed import Delayed
from numpy.typing import NDArray

from dskclust._numeric.matrix import Ints
from dskclust._numeric.minhash import N_HASHES, Hashes, Signatures, overlaps, signatures_of
from dskclust._runtime import Stage, lazy
from dskclust._runtime.lookup import NumberedRows, places_in
from dskclust._runtime.shuffle import Delivered, deliver, take
from dskclust.io import Documents
from dskclust.pipeline.duplicates.candidates import Pairs, Signed, candidate_pairs
from dskclust.text.shingles import hash_values, shingles

_LEAST_OVERLAP = N_HASHES // 2
"""Copies share half of their word triples."""
_TITLE = "compare the documents"


class Links(NamedTuple):
    """Documents by row number, each with the row of one that it is a copy of."""

    rows: Ints
    parents: Ints


class _Linked(NamedTuple):
    """As `Signed`, with the row of a document of lower rank."""

    rows: Ints
    ranks: Hashes
    signatures: Signatures
    parents: Ints


def find_copies(documents: Documents) -> Delivered:
    """For each of ``documents.blocks()``, the `Links` from its copies to their representatives.

    Each document links to a copy of lower rank, if it finds one, and the links form trees. Those
    that resemble their root are its group. The rest, which only a chain of edits led there, are
    grouped among themselves in the next round. A blank text is a copy of nothing.
    """
    blocks = documents.blocks()
    tables = [block.lazy(["text", "id"]) for block in blocks.slots]
    signing = [lazy(_signed, *each) for each in zip(tables, blocks.offsets, strict=True)]
    left = NumberedRows.store(Stage("signatures", "hash the documents"), signing)
    offsets = np.array(blocks.offsets)
    members: list[Delayed] = []
    while left.n_rows > 1 and (linked := _link(left)).n_rows:
        root_rows = _roots(linked)
        parts = list(zip(linked.parts, root_rows, left.look_up(_TITLE, root_rows), strict=True))
        members += [lazy(_members, *part, offsets) for part in parts]
        left = NumberedRows.store(Stage("strays", _TITLE), [lazy(_strays, *part) for part in parts])
    return deliver(Stage("members", _TITLE), members or [lazy(_no_members)], len(tables))


def _signed(table: pa.Table, offset: int) -> Signed:
    """Ids choose among equal texts. Without ids, equal texts tie, and the first one leads."""
    hashes, indptr = shingles(table["text"].chunk(0))
    ranks = hash_values(table["text"].chunk(0))
    if "id" in table.column_names:
        # A plain sum would be the same if text and id changed places.
        ranks += np.uint64(3) * hash_values(table["id"].chunk(0))
    signed = Signed(offset + np.arange(len(table)), ranks, signatures_of(hashes, indptr))
    return take(signed, np.flatnonzero(np.diff(indptr)))


def _link(documents: NumberedRows) -> NumberedRows:
    """The documents that are copies of one of their buckets' leaders, as `_Linked`."""
    pairs = candidate_pairs(documents)
    leaders = documents.look_up(_TITLE, [lazy(attrgetter("leaders"), each) for each in pairs])
    linked = [lazy(_linked, *each) for each in zip(documents.parts, pairs, leaders, strict=True)]
    return NumberedRows.store(Stage("links", _TITLE), linked)


def _linked(part: Signed, pairs: Pairs, leaders: Signed) -> _Linked:
    """Of the leaders that a document resembles, its parent is the one of lowest rank."""
    others = np.searchsorted(leaders.rows, pairs.leaders)
    alike = overlaps(part.signatures, pairs.places, leaders.signatures, others) >= _LEAST_OVERLAP
    places, others = pairs.places[alike], others[alike]
    order = np.lexsort((leaders.ranks[others], places))
    places, first = np.unique(places[order], return_index=True)
    return _Linked._make([*take(part, places), leaders.rows[others[order[first]]]])


def _roots(linked: NumberedRows) -> list[Delayed]:
    """For each part, the lazy roots of its documents. Each step halves the way to them."""
    links: list[Delayed] = [lazy(_links_of, part) for part in linked.parts]
    while True:
        parents: list[Delayed] = [lazy(attrgetter("parents"), each) for each in links]
        above = replace(linked, parts=links).look_up(_TITLE, parents)
        stage = Stage("roots", _TITLE)
        if not any(stage.map(_has_rows, above)):
            return parents
        slots, _ = stage.store([lazy(_skip, *each) for each in zip(links, above, strict=True)])
        links = [slot.lazy() for slot in slots]


def _links_of(part: _Linked) -> Links:
    return Links(part.rows, part.parents)


def _has_rows(links: Links) -> bool:
    return len(links.rows) > 0


def _skip(links: Links, above: Links) -> Links:
    """Link to grandparents, where there are any."""
    parents = links.parents.copy()
    found, places = places_in(above.rows, parents)
    parents[found] = above.parents[places]
    return Links(links.rows, parents)


def _resemble(part: _Linked, root_rows: Ints, roots: Signed) -> NDArray[np.bool_]:
    """Which documents resemble their root."""
    own, theirs = np.arange(len(root_rows)), np.searchsorted(roots.rows, root_rows)
    return overlaps(part.signatures, own, roots.signatures, theirs) >= _LEAST_OVERLAP


def _members(part: _Linked, root_rows: Ints, roots: Signed, offsets: Ints) -> tuple[Ints, Links]:
    """The documents that join their root's group, each bound for its block."""
    alike = _resemble(part, root_rows, roots)
    members = Links(part.rows[alike], root_rows[alike])
    return np.searchsorted(offsets, members.rows, "right") - 1, members


def _no_members() -> tuple[Ints, Links]:
    none = np.empty(0, np.int64)
    return none, Links(none, none)


def _strays(part: _Linked, root_rows: Ints, roots: Signed) -> Signed:
    unlike = np.flatnonzero(~_resemble(part, root_rows, roots))
    return take(Signed(part.rows, part.ranks, part.signatures), unlike)
