"""Importing large libraries without waiting for the garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """Put the objects made in the block straight into the collector's oldest generation.

    Imports make half a million lasting objects. Scanning them as they age would take an eighth of
    a small fit. A program that has disabled or frozen the collector is left as it is.
    """
    if not gc.isenabled() or gc.get_freeze_count():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()
        gc.enable()
