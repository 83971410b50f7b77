"""The columns that describe any sets of leaves: the topics of a level, or the nodes of the tree."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from dskclust._describe.excerpts import N_EXAMPLES, snippet
from dskclust._describe.map import as_matrix, searchable
from dskclust._describe.rows import best_columns, empty, grouping, norms
from dskclust._describe.sizes import sizes_by
from dskclust._describe.summary import Summary
from dskclust._describe.wording.keywords import KeywordFinder, Wording, covering_parts
from dskclust._numeric import tree
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import Block, Floats, Ints, stack
from dskclust.neighbors._search import block_neighbors

Columns = dict[str, Any]
"""A table as an array or a list for each column."""

N_NEAREST = 3
_ENTRIES_AT_ONCE = 1_000_000
# Of more topics than this, the nearest are sought among those that are near in the tree.
_SEARCHED_AT_ONCE = 4096


class Describer:
    """In each method, `members` is groups x leaves."""

    def __init__(self, summary: Summary, hidden: tuple[str, ...]) -> None:
        self.summary, self.finder = summary, KeywordFinder(summary, hidden)
        examples = summary.excerpts.take(np.flatnonzero(summary.excerpts.ranks >= 0))
        # A group takes examples from its leaves in proportion to their sizes (Sainte-Laguë).
        priorities = summary.sizes[examples.leaves] / (2 * examples.ranks + 1)
        self._priorities = grouping(examples.leaves, len(summary.sizes), priorities)
        self._examples = {
            "examples": list(map(snippet, examples.documents["text"])),
            "example_ids": examples.documents["id"].tolist(),
        }
        if summary.n_passages is not None:
            spans = examples.documents[["start", "end"]].tolist()
            self._examples["example_spans"] = [f"{start} to {end}" for start, end in spans]

    def wordings(self, members: Block, *, are_disjoint: bool) -> list[Wording]:
        """Each group's keywords. Disjoint groups get those that tell them apart."""
        peaks = self.finder.scorer.peaks(members) if are_disjoint else None
        batches = (members[rows] for rows in self._batches(members))
        return [wording for batch in batches for wording in self.finder(batch, peaks)]

    def cohesion(self, members: Block) -> Floats:
        lengths = [norms(members[rows] @ self.summary.centers) for rows in self._batches(members)]
        sizes = np.maximum(members @ self.summary.n_rows, 1)
        return (np.concatenate([np.zeros(0), *lengths]) / sizes).round(3)

    def copies(self, members: Block) -> Floats:
        """The share of each group's rows that repeat another, or NaN if none could be compared."""
        repeats, shares = self.summary.repeats, np.full(members.shape[0], np.nan)
        if repeats is not None:
            sizes = np.maximum(members @ self.summary.n_rows, 1)
            np.divide(
                members @ repeats.by_leaf(), sizes, shares, where=members @ repeats.totals > 0
            )
        return shares.clip(0, 1).round(3)

    def examples(self, members: Block) -> Columns:
        chosen = best_columns(members @ self._priorities, N_EXAMPLES)
        columns = {
            name: [[values[row] for row in rows] for rows in chosen]
            for name, values in self._examples.items()
        }
        return columns | {"examples": [own if any(own) else [] for own in columns["examples"]]}

    def similarities(self, members: Block, order: Ints) -> Block:
        """Groups x groups: each one's highest cosines. `order` lists them as the tree does."""
        n, parts = members.shape[0], [empty(0, members.shape[0])]
        for rows in np.array_split(order, -(-n // _SEARCHED_AT_ONCE)) if n else []:
            centers = searchable(members[rows] @ self.summary.centers, 48)
            neighbors, cosines = block_neighbors(centers, 2 * N_NEAREST)
            parts.append(as_matrix(rows[neighbors], cosines * (neighbors >= 0), n))
        return stack(parts)[np.argsort(order)]

    def _batches(self, members: Block) -> list[slice]:
        """Runs of groups whose sums fit a bounded memory."""
        lengths = np.diff(self.summary.counts.indptr) + np.diff(self.summary.centers.indptr)
        entries = np.minimum(members @ lengths, 2 * self.summary.counts.shape[1])
        starts = np.unique(np.cumsum(entries) // _ENTRIES_AT_ONCE, return_index=True)[1]
        return [slice(*pair) for pair in pairwise([*starts.tolist(), len(entries)])]


class Level:
    """The topics of one level, in order of `ids`. Their names span those of their `parts`."""

    def __init__(
        self, describer: Describer, levels: Levels, level: str, parts: "Level | None" = None
    ) -> None:
        self._describer, self._linkage, self._parts = describer, levels.linkage, parts
        self.ids, self.first_leaves, rows = np.unique(
            levels.groups(level), return_index=True, return_inverse=True
        )
        self.members = grouping(rows, len(self.ids))
        self.sizes = sizes_by(rows, describer.summary.sizes)

    @cached_property
    def wordings(self) -> dict[int, Wording]:
        wordings = self._describer.wordings(self.members, are_disjoint=True)
        if self._parts is not None:
            inner, holds = list(self._parts.wordings.values()), self.members @ self._parts.members.T
            for row, parts in enumerate(
                np.split(holds.sorted_indices().indices, holds.indptr[1:])[:-1]
            ):
                sizes = self._parts.sizes[parts]
                wordings[row] = covering_parts(
                    wordings[row], [inner[part] for part in parts], sizes
                )
        return dict(zip(self.ids.tolist(), wordings, strict=True))

    @cached_property
    def similarities(self) -> Block:
        order = np.argsort(tree.spans(self._linkage)[0][self.first_leaves])
        return self._describer.similarities(self.members, order)
