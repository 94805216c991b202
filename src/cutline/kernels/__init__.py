"""Numba loops. No validation and no I/O: callers pass arrays of the right shapes."""
