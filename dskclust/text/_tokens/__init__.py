"""From UTF-8 bytes to numbered words, in any script. Nothing here knows of Dask."""
