"""What the figures need of a result: its topics at one level, and their colours."""

from typing import Any

import numpy as np

from dskclust._numeric.levels import LEVELS
from dskclust._parameters import check_choice, check_count

_LONGEST_NAME = 45


def description_of(result: Any) -> Any:
    if not hasattr(result, "description"):
        kind = type(result).__name__
        raise TypeError(f"result must come from dskclust.cluster or dskclust.load, not be {kind}.")
    return result.description


def by_size(result: Any, level: str) -> Any:
    """The table of a level's topics, indexed by id, largest first."""
    check_choice("level", level, LEVELS)
    table = getattr(description_of(result), f"{level}s")
    return table.sort_values("size", ascending=False, kind="stable")


def chosen(result: Any, level: str, top: int, ids: Any = None) -> Any:
    """The rows of the topics with these ids, or else of the `top` largest."""
    check_count("top", top)
    table = by_size(result, level)
    if ids is None:
        return table.head(top)
    ids = np.atleast_1d(ids).tolist()
    for topic in ids:
        if topic not in table.index:
            raise ValueError(f"ids must be those of {level}s, and there is no {level} {topic!r}.")
    return table.loc[ids]


def short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def captions(table: Any) -> list[str]:
    return [f"{short(name)} ({topic})" for topic, name in table["name"].items()]


def colors(ids: Any) -> Any:
    """The same colour for an id in every figure, and grey for -1. Golden steps keep hues apart."""
    from matplotlib.colors import hsv_to_rgb

    ids = np.asarray(ids, dtype=np.int64)
    saturations = np.where(ids < 0, 0, 0.65)
    return hsv_to_rgb(np.column_stack([(0.6 + 0.618 * ids) % 1, saturations, 0.9 - ids % 3 / 10]))
