"""How many errors a claim can afford, and how many rows it needs."""

import math
from functools import cache

import numpy as np
from scipy.special import betaincc, ndtri

from cutline.bounds.gaffke import gaffke
from cutline.bounds.search import first_true, root

POWER = 0.8
"""Plans give this chance of proving a claim that is true."""


def _at_most(k: int, n: int, rate: float) -> float:
    """The binomial chance of at most k errors in n rows."""
    return 1.0 if k >= n else float(betaincc(k + 1, n - k, rate))


def affordable_errors(n: int, rate: float, delta: float) -> int | None:
    """The most errors in n rows that still prove a true rate of at most `rate`, if any count does.

    So the (k + 1)-th largest of n scores is exceeded by at most that share of new ones.
    """
    too_many = first_true(lambda k: _at_most(k, n, rate) > delta)
    return too_many - 1 if too_many else None


def rows_to_afford(errors: int, rate: float, delta: float) -> int:
    """The fewest rows on which this many errors still prove the rate."""
    return first_true(lambda n: _at_most(errors, n, rate) <= delta)


def rows_for_rate(limit: float, expected: float, delta: float) -> int:
    """The n from which the chance of proving `limit` stays at or above POWER.

    That chance is a sawtooth in n: it is lowest just before one more error becomes affordable.
    """

    def tooth_is_safe(errors: int) -> bool:
        return _at_most(errors, rows_to_afford(errors + 1, limit, delta) - 1, expected) >= POWER

    crossing = first_true(tooth_is_safe)
    # Whole rows make the teeth uneven, so a few later ones may dip again.
    later = range(crossing + 8 + int(2 * limit * math.sqrt(crossing)), crossing - 1, -1)
    last_unsafe = next((errors for errors in later if not tooth_is_safe(errors)), crossing - 1)
    return rows_to_afford(last_unsafe + 1, limit, delta)


def rows_for_mean(
    losses: np.ndarray, shares: np.ndarray, maximum: float, limit: float, delta: float
) -> int | None:
    """About how many rows give a POWER chance that Gaffke's bound falls below `limit`.

    The bound is exact at the expected counts; its scatter around them is taken as normal.
    None if the expected loss is not below the limit.
    """
    mean = shares @ losses
    if mean >= limit - 1e-6 * (maximum - mean):
        return None
    scatter = ndtri(POWER) * math.sqrt(shares @ (losses - mean) ** 2)

    @cache
    def excess(log_rows: float) -> float:
        rows = math.exp(log_rows)
        return gaffke(losses, shares * rows, maximum, delta) + scatter / math.sqrt(rows) - limit

    # The bracket is widened from about where a normal approximation puts the answer.
    low = high = 2 * math.log(max(3 * scatter / (limit - mean), 1))
    while excess(high) > 0:
        low, high = high, high + 1
    while low > 0 and excess(low) < 0:
        low, high = low - 1, low
    return 1 if excess(low) <= 0 else math.ceil(math.exp(root(excess, low, high, close=1e-4)))
