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
    """Where a smooth function that changes sign between two points is 0, to within `close`.

    By Chandrupatla's method. SciPy has root finders, but importing them would add a tenth to the
    time of a small `cutline fit`.
    """
    (a, fa), (b, fb), share = (low, function(low)), (high, function(high)), 0.5
    while fa and fb and abs(b - a) > 2 * close:
        margin = close / abs(b - a)
        x = a + min(max(share, margin), 1 - margin) * (b - a)
        fx = function(x)
        # The root stays between a, the newest point, and b; c is the point just dropped.
        (c, fc), (b, fb) = ((a, fa), (b, fb)) if (fx > 0) == (fa > 0) else ((b, fb), (a, fa))
        a, fa, share = x, fx, 0.5
        along, rise = (a - b) / (c - b), (fa - fb) / (fc - fb)
        if rise**2 < along and (1 - rise) ** 2 < 1 - along:  # An inverse parabola is safe.
            share = fa / (fb - fc) * (fc / (fb - fa) - (c - a) / (b - a) * fb / (fc - fa))
    return a if abs(fa) < abs(fb) else b
