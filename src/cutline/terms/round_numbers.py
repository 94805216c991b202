"""Cut points that people can read."""

from itertools import product

import numpy as np

_POWERS = np.array([float(f"1e{exponent}") for exponent in range(309)])
_FINER, _MULTIPLES, _NEXT = np.array(list(product(range(16), (10, 5), (0, 1)))).T[..., None]


def in_order(values: np.ndarray) -> np.ndarray:
    """Sorted, without the missing ones."""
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
