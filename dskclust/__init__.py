"""Cluster text collections too large for memory, on Dask."""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so that `dskclust --help` waits for none of them.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# A star import must not hide the standard library's `io`.
__all__ = [name for name in _names if name != "io"]
