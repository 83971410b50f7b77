"""Checking parameters, and naming them in messages as the user would type them."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

_flags: dict[str, str] = {}


@contextmanager
def spelled_as(flags: Mapping[str, str]) -> Iterator[None]:
    """Within the block, messages name each parameter in `flags` by its command-line option."""
    _flags.update(flags)
    try:
        yield
    finally:
        _flags.clear()


def option(name: str, value: Any = None) -> str:
    """Spell a parameter for a message: ``n_clusters=5``, or ``--n-clusters 5`` in a command."""
    if name in _flags:
        return _flags[name] if value is None or value is True else f"{_flags[name]} {value}"
    if value is None:
        return name
    return f'{name}="{value}"' if isinstance(value, str) else f"{name}={value}"


def check_count(name: str, value: Any, *, least: int = 1, also: tuple[Any, ...] = ()) -> None:
    """Require a whole number of at least `least`, or one of the values in `also`."""
    is_count = isinstance(value, Integral) and not isinstance(value, bool)
    if not (is_count and int(value) >= least) and value not in also:
        others = "".join(f" or {other!r}" for other in also)
        raise ValueError(
            f"{option(name)} must be a whole number from {least} up{others}, not {value!r}."
        )


def check_positive(name: str, value: Any, *, most: float = math.inf) -> None:
    """Require a finite number above 0 and no larger than `most`."""
    if not (isinstance(value, Real) and 0 < float(value) <= most and math.isfinite(value)):
        limit = f" and at most {most:g}" if math.isfinite(most) else ""
        raise ValueError(f"{option(name)} must be a number above 0{limit}, not {value!r}.")


def check_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{option(name)} must be one of {listed}, not {value!r}.")
