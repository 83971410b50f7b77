"""In-memory algorithms on NumPy, SciPy and numba. Nothing here knows of Dask."""
