"""Rows, trees, communities and compiled kernels. The only user of numba's internals."""
