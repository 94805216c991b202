"""Bisection over whole numbers."""

from bisect import bisect_left
from collections.abc import Callable


def first_true(holds: Callable[[int], bool], start: int = 0) -> int:
    """The least whole number from `start` at which a condition that stays true becomes so."""
    reach = 1
    while not holds(start + reach):
        reach *= 2
    return start + bisect_left(range(start, start + reach), True, key=holds)
