"""Groups of copies, each of which resembles the group's representative."""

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
from dskclust._runtime.shuffle import deliver, take
from dskclust.io import Documents
from dskclust.pipeline.duplicates.candidates import Pairs, Signed, candidate_pairs
from dskclust.text.shingles import hash_values, shingles

_LEAST_OVERLAP = N_HASHES // 2
"""Copies share half of their word triples."""
_TITLE = "Comparing documents"


class Groups(NamedTuple):
    """Documents by row number, with the row of each one's representative and its group's key."""

    rows: Ints
    representatives: Ints
    keys: Hashes

    @property
    def is_first(self) -> NDArray[np.bool_]:
        return np.asarray(self.rows == self.representatives)

    @property
    def copied_rows(self) -> Ints:
        """The representative of each document that is not one itself."""
        return self.representatives[~self.is_first]


class _Linked(NamedTuple):
    """As `Signed`, with the row of a document of lower rank."""

    rows: Ints
    ranks: Hashes
    signatures: Signatures
    parents: Ints


class _Links(NamedTuple):
    rows: Ints
    parents: Ints


def find_groups(documents: Documents) -> list[Delayed]:
    """The lazy `Groups` of each of ``documents.blocks()``. The work is done now.

    Each document links to a copy of lower rank, if it finds one, and the links form trees. Those
    that resemble their root are its group. The rest, which only a chain of edits led there, are
    grouped among themselves in the next round. A blank text is a group of its own.
    """
    blocks = documents.blocks()
    tables = [block.lazy(["text", "id"]) for block in blocks.slots]
    signing = [lazy(_signed, *each) for each in zip(tables, blocks.offsets, strict=True)]
    left = NumberedRows.store(Stage("signatures", "Hashing documents"), signing)
    offsets = np.array(blocks.offsets)
    members: list[Delayed] = []
    while left.n_rows > 1 and (linked := _link(left)).n_rows:
        root_rows = _roots(linked)
        parts = list(zip(linked.parts, root_rows, left.look_up(_TITLE, root_rows), strict=True))
        members += [lazy(_members, *part, offsets) for part in parts]
        left = NumberedRows.store(Stage("strays", _TITLE), [lazy(_strays, *part) for part in parts])
    by_block: list[Delayed] | list[None] = [None] * len(tables)
    if members:
        by_block = deliver(Stage("members", _TITLE), members, len(tables)).parts
    groups = [lazy(_groups, *each) for each in zip(tables, blocks.offsets, by_block, strict=True)]
    slots, _ = Stage("groups", "Grouping copies").store(groups)
    return [slot.lazy() for slot in slots]


def first_copies(documents: Documents) -> list[Delayed]:
    """For each block, lazy flags of the representatives and of the documents without copies."""
    return [lazy(attrgetter("is_first"), groups) for groups in find_groups(documents)]


def group_keys(documents: Documents) -> list[Delayed]:
    """For each block, lazy hashes that are equal within a group, in any order of the documents."""
    return [lazy(attrgetter("keys"), groups) for groups in find_groups(documents)]


def _ranks(table: pa.Table) -> Hashes:
    """Ids choose among equal texts. Without ids, equal texts tie, and the first one leads."""
    ranks = hash_values(table["text"].chunk(0))
    if "id" in table.column_names:
        # A plain sum would be the same if text and id changed places.
        ranks += np.uint64(3) * hash_values(table["id"].chunk(0))
    return ranks


def _signed(table: pa.Table, offset: int) -> Signed:
    hashes, indptr = shingles(table["text"].chunk(0))
    signed = Signed(offset + np.arange(len(table)), _ranks(table), signatures_of(hashes, indptr))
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
        above = NumberedRows(links, linked.starts, linked.n_rows).look_up(_TITLE, parents)
        stage = Stage("roots", _TITLE)
        if not any(stage.map(_has_rows, above)):
            return parents
        slots, _ = stage.store([lazy(_skip, *each) for each in zip(links, above, strict=True)])
        links = [slot.lazy() for slot in slots]


def _links_of(part: _Linked) -> _Links:
    return _Links(part.rows, part.parents)


def _has_rows(links: _Links) -> bool:
    return len(links.rows) > 0


def _skip(links: _Links, above: _Links) -> _Links:
    """Link to grandparents, where there are any."""
    parents = links.parents.copy()
    found, places = places_in(above.rows, parents)
    parents[found] = above.parents[places]
    return _Links(links.rows, parents)


def _resemble(part: _Linked, root_rows: Ints, roots: Signed) -> tuple[NDArray[np.bool_], Ints]:
    """Which documents resemble their root, and the place of each one's root in `roots`."""
    places = np.searchsorted(roots.rows, root_rows)
    shared = overlaps(part.signatures, np.arange(len(places)), roots.signatures, places)
    return shared >= _LEAST_OVERLAP, places


def _members(part: _Linked, root_rows: Ints, roots: Signed, offsets: Ints) -> tuple[Ints, Groups]:
    """The documents that join their root's group, each bound for its block."""
    alike, places = _resemble(part, root_rows, roots)
    members = Groups(part.rows[alike], root_rows[alike], roots.ranks[places[alike]])
    return np.searchsorted(offsets, members.rows, "right") - 1, members


def _strays(part: _Linked, root_rows: Ints, roots: Signed) -> Signed:
    alike, _ = _resemble(part, root_rows, roots)
    return take(Signed(part.rows, part.ranks, part.signatures), np.flatnonzero(~alike))


def _groups(table: pa.Table, offset: int, members: Groups | None) -> Groups:
    rows = offset + np.arange(len(table))
    groups = Groups(rows, rows.copy(), _ranks(table))
    if members is not None:
        groups.representatives[members.rows - offset] = members.representatives
        groups.keys[members.rows - offset] = members.keys
    return groups
