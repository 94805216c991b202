"""Cut points that people can read."""

from itertools import product

import numpy as np

_POWERS = np.array([float(f"1e{exponent}") for exponent in range(309)])
_FINER, _MULTIPLES, _NEXT = np.array(list(product(range(16), (10, 5), (0, 1)))).T[..., None]


def in_order(values: np.ndarray) -> np.ndarray:
    """The values sorted, without the missing ones."""
    ordered = np.sort(values)
    return ordered[: np.searchsorted(ordered, np.nan)]


def roundest(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """For each pair, the number with the fewest digits from `low` up to, but not at, `high`."""
    largest = np.floor(np.log10(np.maximum(np.maximum(abs(low), abs(high)), 1e-280)))
    # Candidates lie along the first axis: multiples of 10, 5, 1, 0.5, ... times the largest digit.
    exponents = (largest - 1 - _FINER).astype(int)
    up, down = _POWERS[np.maximum(exponents, 0)], _POWERS[np.maximum(-exponents, 0)]
    counts = (np.floor(low * down / up / _MULTIPLES) + _NEXT) * _MULTIPLES
    # A whole number and a power of ten are exact, so this is the float nearest to a short decimal.
    with np.errstate(over="ignore"):
        numbers = counts * up / down
    fits = (low <= numbers) & (numbers < high)
    first = numbers[fits.argmax(axis=0), np.arange(len(low))]
    return np.where((low <= 0) & (high > 0), 0.0, np.where(fits.any(axis=0), first, low))


def quantile_cuts(ordered: np.ndarray, parts: int) -> np.ndarray:
    """Round numbers that cut sorted values into about this many equal parts."""
    if not len(ordered):
        return ordered
    places = ((np.arange(1, parts) + slack) / parts * len(ordered) for slack in (-0.1, 0.1))
    low, high = (ordered[own.astype(int)] for own in places)
    after = np.searchsorted(ordered, high, "right")
    # A last heap of equal values gets a cut below it.
    before = ordered[np.maximum(np.searchsorted(ordered, high) - 1, 0)]
    low = np.where(after < len(ordered), low, np.minimum(low, before))
    return np.unique(roundest(low, ordered[np.minimum(after, len(ordered) - 1)]))
