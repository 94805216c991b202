"""Bounds on an error rate from rows that played no part in choosing the rule."""

import math

from cutline.arguments import Rate, whole
from cutline.bounds.arguments import error_counts, miss_chance
from cutline.bounds.beta import upper_quantile
from cutline.errors import CutlineError


def hoeffding(errors: int, n: int, confidence: Rate = 0.95, hypotheses: int = 1) -> float:
    """The lectures' bound, errors / n + sqrt(ln(M / delta) / 2n). It may exceed 1."""
    errors, n = error_counts(errors, n)
    return errors / n + math.sqrt(-math.log(miss_chance(confidence, hypotheses)) / (2 * n))


def hoeffding_tail(epsilon: float, n: int, hypotheses: int = 1) -> float:
    """2 M exp(-2 epsilon^2 n), a bound on P(|E_in - E_out| > epsilon). It may exceed 1."""
    if not epsilon >= 0:
        raise CutlineError(f"epsilon must be at least 0, not {epsilon!r}.")
    return 2 * whole(hypotheses, "hypotheses", 1) * math.exp(-2 * epsilon**2 * whole(n, "n", 1))


def binomial(errors: int, n: int, confidence: Rate = 0.95, hypotheses: int = 1) -> float:
    """The exact (Clopper-Pearson) bound: the rate at which so few errors have chance delta."""
    errors, n = error_counts(errors, n)
    delta = miss_chance(confidence, hypotheses)
    return 1.0 if errors == n else upper_quantile(errors + 1, n - errors, delta)
