"""Cluster text collections too large for memory, on Dask."""

import lazy_loader

from dskclust._importing import uncollected

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so that `dskclust --help` waits for none of them.
_load, __dir__, _public = lazy_loader.attach_stub(__name__, __file__)
# A star import must not hide the standard library's `io`.
__all__ = [name for name in _public if name != "io"]


def __getattr__(name: str) -> object:
    if name not in _public:
        return _load(name)
    with uncollected():
        globals()[name] = value = _load(name)
    return value
