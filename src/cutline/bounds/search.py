"""Find where a condition or a function changes sign."""

from bisect import bisect_left
from collections.abc import Callable


def first_true(holds: Callable[[int], bool], start: int = 0) -> int:
    """The least whole number from `start` at which a condition that stays true becomes so."""
    reach = 1
    while not holds(start + reach):
        reach *= 2
    return start + bisect_left(range(start, start + reach), True, key=holds)


def root(function: Callable[[float], float], low: float, high: float, close: float) -> float:
    """Where a function that changes sign between two points is 0, to within `close`."""
    from scipy.optimize import brentq  # It takes 0.1 s to import, and most bounds need no root.

    return brentq(function, low, high, xtol=close, maxiter=500)
