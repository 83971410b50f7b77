"""The labels of one batch of the history, wherever they lie."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dskclust.pipeline.labelling.labeller import Reader
from dskclust.pipeline.labelling.mixes import PASSAGES
from dskclust.pipeline.labelling.saved import mark_of, rows_at_once

_COLUMNS = ["id", "subtopic", "confidence", "checksum", "length", PASSAGES]
_ROWS_AT_ONCE = 250_000
_IDS = "dskclust.ids"


@dataclass(frozen=True, eq=False)
class Batch:
    """The documents that one fit or update counted. Unless it `has_ids`, they are row numbers."""

    read: Reader
    has_ids: bool

    @classmethod
    def saved(cls, file: Path, mark: str) -> "Batch":
        has_ids = pq.read_metadata(file).metadata.get(_IDS.encode()) != b"rows"
        return cls(SavedRows(file, mark), has_ids)

    @classmethod
    def of_labels(cls, read: Reader, has_id_column: bool) -> "Batch":
        """A file of labels does not say whether its ids are row numbers."""
        # Labels that were changed are refused when they are used: the model works without them.
        with suppress(ValueError):
            ids = next(read())["id"].to_numpy()
            return cls(read, has_id_column or not np.array_equal(ids, np.arange(len(ids))))
        return cls(read, has_id_column)

    @cached_property
    def schema(self) -> pa.Schema:
        return next(self.read()).schema

    @cached_property
    def n_rows(self) -> int:
        return sum(map(len, self.read()))

    @property
    def has_checksums(self) -> bool:
        """Matrices have none, and nor do the batches of formats 1 and 3."""
        return "checksum" in self.schema.names

    @property
    def notes(self) -> dict[str, str]:
        """The metadata that `saved` reads from a footer."""
        return {_IDS: "own" if self.has_ids else "rows"}


@dataclass(frozen=True)
class SavedRows:
    """A `Reader` of a `file`, or of the labels that it stands for until the folder is saved."""

    file: Path
    mark: str
    until_saved: Reader | None = None

    def __call__(self) -> Iterator[pa.Table]:
        if mark_of(self.file) == self.mark:
            with pq.ParquetFile(self.file) as file:
                columns = [name for name in _COLUMNS if name in file.schema_arrow.names]
                for batch in file.iter_batches(rows_at_once(file, _ROWS_AT_ONCE), columns=columns):
                    yield pa.Table.from_batches([batch]).replace_schema_metadata()
        elif self.until_saved is not None:
            yield from self.until_saved()
        else:
            raise ValueError(f"{self.file} was moved or replaced. Load its folder again.")
