"""Builders of Dask graphs. Nothing here computes."""
