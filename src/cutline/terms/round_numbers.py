"""Cut points that people can read."""

import math

import numpy as np


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not at, `high`."""
    if low <= 0 < high:
        return 0.0
    largest = math.floor(math.log10(max(abs(low), abs(high), 1e-280)))
    for exponent in range(largest, largest - 16, -1):
        for multiple in (10, 5):
            below = math.floor(low / (multiple * 10.0 ** (exponent - 1)))
            for count in (below, below + 1):
                # Through text, so that the result is the float nearest to a short decimal.
                if low <= (number := float(f"{count * multiple}e{exponent - 1}")) < high:
                    return number
    return low


def round_cuts(values: np.ndarray, count: int) -> tuple[float, ...]:
    """Up to 2 * count cuts, spread over both the rows and the distinct values.

    Rows alone would leave no cuts in the tail of a column that is mostly zero.
    """
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return ()
    spaced = [
        among[np.linspace(0, len(among) - 1, count + 1).round().astype(int)]
        for among in (ordered, np.unique(ordered))
    ]
    edges = np.unique(spaced).tolist()
    return tuple(map(roundest, edges[:-1], edges[1:]))
