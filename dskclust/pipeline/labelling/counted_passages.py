"""The passages of the documents in a history, to be fetched in any order."""

import tempfile
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from dskclust._numeric.matrix import Ints
from dskclust.pipeline.labelling.history import History
from dskclust.pipeline.labelling.mixes import Mixes

_PASSAGE = np.dtype([("start", "i8"), ("end", "i8"), ("leaf", "i4"), ("confidence", "f4")])


@dataclass(frozen=True)
class CountedPassages:
    """Document i has the `records` from ``offsets[i]`` up to the next. Both are mapped files."""

    records: NDArray[np.void]
    offsets: Ints

    @classmethod
    def of(cls, history: History) -> "CountedPassages":
        """The history must hold a batch."""
        with tempfile.TemporaryFile() as records, tempfile.TemporaryFile() as offsets:
            n_passages = 0
            for table in chain.from_iterable(batch.read() for batch in history.batches.values()):
                mixes = Mixes.of(table)
                records.write(np.rec.fromarrays(list(mixes[1:]), dtype=_PASSAGE).tobytes())
                offsets.write((n_passages + np.flatnonzero(mixes.starts == 0)).tobytes())
                n_passages += len(mixes.rows)
            offsets.write(np.int64(n_passages).tobytes())
            records.flush()
            offsets.flush()
            return cls(np.memmap(records, _PASSAGE, "r"), np.memmap(offsets, np.int64, "r"))

    def at(self, places: Ints) -> Mixes:
        """The passages of the documents with these numbers in the history."""
        firsts = self.offsets[places]
        counts = self.offsets[places + 1] - firsts
        rows = np.repeat(np.arange(len(places)), counts)
        found = self.records[np.arange(len(rows)) + (firsts - (np.cumsum(counts) - counts))[rows]]
        return Mixes(rows, found["start"], found["end"], found["leaf"], found["confidence"])
