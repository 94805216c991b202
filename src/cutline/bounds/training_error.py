"""Bounds on the true error of a hyperplane from its training errors alone.

Both hold for two classes and `dimension` terms (not counting the intercept) that were fixed
before the data was seen.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, logsumexp

from cutline.arguments import Rate, whole
from cutline.bounds.arguments import error_counts, miss_chance
from cutline.bounds.search import first_true

_GHOST_ROWS_PER_ROW = 8


def vc(errors: int, n: int, dimension: int, confidence: Rate = 0.95) -> float:
    """The textbook bound, errors/n + sqrt(8/n ln(4 ((2n)^(d+1) + 1) / delta)). It may exceed 1."""
    errors, n = error_counts(errors, n)
    log_growth = np.logaddexp((whole(dimension, "dimension", 0) + 1) * math.log(2 * n), 0)
    return errors / n + math.sqrt(8 / n * (log_growth + math.log(4 / miss_chance(confidence))))


def hyperplane(errors: int, n: int, dimension: int, confidence: Rate = 0.95) -> float:
    """The tight bound, by hypergeometric tail inversion. docs/guarantees.md states it in full."""
    errors, n = error_counts(errors, n)
    ghosts = _GHOST_ROWS_PER_ROW * n
    pool = n + ghosts
    terms = np.arange(min(whole(dimension, "dimension", 0), pool - 1) + 1)
    log_labellings = math.log(2) + logsumexp(_log_choose(pool - 1, terms))
    log_allowed = math.log(miss_chance(confidence) / 4) - log_labellings
    if errors == n:
        return 1.0
    # The search starts where `errors` is the likeliest count, so far smaller ones add nothing.
    drawn = np.arange(max(0, errors - 100 - 12 * math.isqrt(errors)), errors + 1)

    def too_unlikely(bad: int) -> bool:
        if bad > ghosts + errors:
            return True
        ways = _log_choose(bad, drawn) + _log_choose(pool - bad, n - drawn)
        return logsumexp(ways) - _log_choose(pool, n) <= log_allowed

    return max(1, first_true(too_unlikely, errors * pool // n) - 1 - errors) / ghosts


def _log_choose(n: int, k: ArrayLike) -> np.ndarray:
    return gammaln(n + 1) - gammaln(np.add(k, 1)) - gammaln(np.subtract(n + 1, k))
