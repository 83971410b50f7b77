"""How many cores a first fit may use to compile."""

import dask

from dskclust._runtime.schedulers import active_client, n_threads

_MOST = 3
"""Each takes about 300 MB, and more would spend most of their time on imports."""


def n_compilers() -> int:
    """Helper processes beside this one. A cluster's workers compile for themselves."""
    spare = 0 if active_client() else min(n_threads() - 1, _MOST)
    return int(dask.config.get("dskclust.compilers", spare))
