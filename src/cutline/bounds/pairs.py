"""Bounds on a mean over pairs of subjects, which are dependent where they share a subject."""

import math

import numpy as np
from scipy.special import rel_entr

from cutline.bounds.beta import upper_quantile
from cutline.bounds.search import root


def independent_pairs(subjects: np.ndarray) -> float:
    """What distinct pairs are worth in independent cases. Each row holds two subjects' numbers.

    With at most D pairs per subject, they split into D + 1 sets in which no subject repeats
    (Vizing). By convexity, Chernoff's bound then holds as for one set of the average size.
    """
    return len(subjects) / float(_by_subject(subjects, np.ones(len(subjects))).max() + 1)


def chernoff(mean: float, cases: float, delta: float) -> float:
    """For losses from 0 to 1, the p above their mean with cases * KL(mean, p) = ln(1 / delta)."""

    def excess(p: float) -> float:
        return float(rel_entr(mean, p) + rel_entr(1 - mean, 1 - p)) + math.log(delta) / cases

    top = 1 - 1e-12
    return 1.0 if mean >= top or excess(top) <= 0 else root(excess, mean, top, close=1e-14)


def approximate(losses: np.ndarray, subjects: np.ndarray, delta: float) -> float:
    """The exact bound at an effective size, from the variance that shared subjects add.

    It is not proven: the few subjects who match everyone may be absent from the sample.
    """
    residuals = losses - losses.mean()
    totals, twice = _by_subject(subjects, residuals), residuals[np.ptp(subjects, axis=1) > 0]
    effect = max((totals @ totals - twice @ twice) / max(residuals @ residuals, 1e-12), 1.0)
    errors, cases = losses.sum() / effect, len(losses) / effect
    return upper_quantile(errors + 1, cases - errors, delta) if errors < cases else 1.0


def subjects_to_prove(rate: float, delta: float) -> int:
    """The subjects whose every pair, with no mistake among them, proves this rate."""
    return math.ceil(2 * math.log(delta) / math.log1p(-rate)) + 1


def _by_subject(subjects: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each subject's sum over its pairs. A pair of a subject with itself counts once."""
    (first, second), size = subjects.T, subjects.max() + 1
    return np.bincount(first, values, size) + np.bincount(second, values * (first != second), size)
