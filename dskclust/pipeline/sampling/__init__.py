"""Cutting a corpus by its topics. Start at `sample` in `driver.py`."""
