"""What the user asked to be sampled, and where it goes."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from dskclust._numeric.levels import LEVELS
from dskclust._numeric.matrix import NOISE
from dskclust._parameters import check_choice, check_count, option
from dskclust._store import StrPath, check_target
from dskclust.pipeline.editing.topics import Topics

_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".jsonl": "jsonl", "": "parquet"}
_FILES = [f"part-{'[0-9]' * 5}.{ending}" for ending in ("parquet", "jsonl")]
_FOLDER_CONTENTS = (
    *_FILES,
    *(f"{level}-{number}" for level in LEVELS for number in ("none", "*[0-9]")),
    *(f"{level}-*/{file}" for level in LEVELS for file in _FILES),
)


@dataclass(frozen=True)
class Request:
    """The options of `Result.sample`."""

    path: StrPath
    n: int | None
    balance: bool
    drop: tuple[int, ...]
    level: str
    holdout: float | None
    shard_by: str | None
    random_state: int
    overwrite: bool

    @property
    def format(self) -> str:
        return _FORMATS[Path(self.path).suffix.lower()]

    @property
    def folder_contents(self) -> tuple[str, ...] | None:
        """The globs of what the output folder may hold, or None if the output is one file."""
        return _FOLDER_CONTENTS if self.shard_by or not Path(self.path).suffix else None

    def check(self, topics: Topics) -> Path:
        """Refuse bad options before any work is done. Return the output's full path."""
        check_count("n", self.n, also=(None,))
        check_count("random_state", self.random_state, least=0)
        if self.balance and self.n is None:
            raise ValueError(f"{option('balance')} needs {option('n')}, the size of the sample.")
        if self.holdout is not None and not (
            isinstance(self.holdout, Real) and 0 < self.holdout < 1
        ):
            raise ValueError(
                f"{option('holdout')} must be a share between 0 and 1, such as 0.1, "
                f"not {self.holdout!r}."
            )
        check_choice("shard_by", self.shard_by, (*LEVELS, None))
        topics.check([number for number in self.drop if number != NOISE], self.level)
        if Path(self.path).suffix.lower() not in _FORMATS:
            raise ValueError(
                "The output's name must end in .parquet or .jsonl, or have no ending for a folder "
                f"of Parquet files, unlike {Path(self.path).name}."
            )
        return check_target(self.path, self.overwrite, self.folder_contents)


def as_ids(ids: int | Iterable[int] | None) -> tuple[int, ...]:
    if ids is None:
        return ()
    return tuple(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else (ids,)
