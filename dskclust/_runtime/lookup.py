"""Staged tables whose rows any task can ask for by number, through the shuffle."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from dask.delayed import Delayed

from dskclust._numeric.matrix import Ints
from dskclust._runtime.calls import lazy
from dskclust._runtime.shuffle import deliver, take
from dskclust._runtime.stage import Stage

PART_ROWS = 100_000


@dataclass(frozen=True)
class NumberedRows:
    """Lazy named tuples of arrays. Their field `rows` rises through all of the `parts`.

    Part `i` has no row below ``starts[i]``.
    """

    parts: list[Delayed]
    starts: list[int]
    n_rows: int

    @classmethod
    def store(cls, stage: Stage, tables: Sequence[Delayed]) -> "NumberedRows":
        """Compute and save NumPy tables. Small ones are joined: a shuffle pays for each part."""
        slots, notes = stage.store(tables, _first_rows_and_length)
        runs: list[list[Delayed]] = []
        starts, room = [], 0
        for slot, (first, length) in zip(slots, notes, strict=True):
            if length > room:
                runs.append([])
                starts.extend(first)
                room = max(PART_ROWS, length)
            if length:
                runs[-1].append(slot.lazy())
                room -= length
        parts: list[Delayed] = [lazy(_concatenated, *run) for run in runs]
        return cls(parts, starts, sum(length for _, length in notes))

    def look_up(self, title: str, wanted: Sequence[Delayed]) -> list[Delayed]:
        """For each lazy array of numbers, a lazy table of the rows that exist, once and in order.

        A row that millions of others want is asked for only once by each array.
        """
        asking, starts = Stage("ask", title), np.array(self.starts)
        questions = [lazy(_ask, rows, asker, starts) for asker, rows in enumerate(wanted)]
        asked = deliver(asking, questions, len(self.parts)).parts
        answers = [lazy(_answer, *pair) for pair in zip(self.parts, asked, strict=True)]
        answered = deliver(Stage("answer", title), answers, len(wanted)).parts
        asking.discard()
        return answered


def places_in(rows: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Which of the `wanted` numbers are among the sorted `rows`, and where they are."""
    places = np.searchsorted(rows, wanted)
    found = np.flatnonzero(np.append(rows, -1)[places] == wanted)
    return found, places[found]


def _first_rows_and_length(table: Any) -> tuple[list[int], int]:
    return table.rows[:1].tolist(), len(table.rows)


def _concatenated(first: Any, *others: Any) -> Any:
    return first._make(map(np.concatenate, zip(first, *others, strict=True))) if others else first


def _ask(rows: Ints, asker: int, starts: Ints) -> tuple[Ints, tuple[Ints, Ints]]:
    rows = np.unique(rows)
    return np.searchsorted(starts, rows, "right") - 1, (rows, np.full(len(rows), asker))


def _answer(table: Any, questions: tuple[Ints, Ints]) -> tuple[Ints, Any]:
    rows, askers = questions
    found, places = places_in(table.rows, rows)
    return askers[found], take(table, places)
