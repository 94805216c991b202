"""Smooth losses of the margin m = y * score, with what Newton's method needs of them.

Each replaces the scores by the rows' weighted losses, and fills in minus their first derivatives
and their second ones.

The C library's exp and log take one number at a time. The series here give ten digits, and the
compiler runs them on whole vectors.
"""

import math

import numpy as np

from cutline.kernels.jit import kernel, step
from cutline.kernels.simd import multiply_add

_FLATTEST = 1e-10
"""A floor on curvature, so that a slope divided by it stays finite."""
_FAR = 30.0
"""Beyond this margin exp(-m) adds nothing to a total."""
_SQUARINGS = 7
_EXP_SERIES = np.array([1 / math.factorial(power) for power in range(9, -1, -1)])
_ATANH_SERIES = np.array([1 / power for power in range(19, 0, -2)])


@step
def _series(coefficients: np.ndarray, x: float) -> float:
    total = coefficients[0]
    for at in range(1, len(coefficients)):
        total = multiply_add(total, x, coefficients[at])
    return total


@step
def _decay(distance: float) -> float:
    """exp(-distance), for a distance of at least 0."""
    value = _series(_EXP_SERIES, (distance if distance < _FAR else _FAR) * -(0.5**_SQUARINGS))
    for _ in range(_SQUARINGS):
        value *= value
    return value


@step
def _log_of_one_plus(small: float) -> float:
    """For numbers from 0 to 1."""
    ratio = small / (2 + small)
    return 2 * ratio * _series(_ATANH_SERIES, ratio * ratio)


@step
def _logistic(margin: float) -> tuple[float, float, float]:
    """log(1 + exp(-m)), minus its slope, and its curvature."""
    small = _decay(abs(margin))
    large = 1 / (1 + small)
    loss = _log_of_one_plus(small) - (0.0 if margin > 0 else margin)
    return loss, small * large if margin > 0 else large, small * large * large


@kernel
def logistic_loss(
    scores: np.ndarray, y: np.ndarray, weights: np.ndarray, slope: np.ndarray, curvature: np.ndarray
) -> None:
    """log(1 + exp(-m))"""
    for i in range(len(y)):
        loss, wrong, second = _logistic(y[i] * scores[i])
        scores[i], slope[i] = weights[i] * loss, weights[i] * y[i] * wrong
        curvature[i] = weights[i] * (second if second > _FLATTEST else _FLATTEST)


@kernel
def sigmoid_loss(
    scores: np.ndarray, y: np.ndarray, weights: np.ndarray, slope: np.ndarray, curvature: np.ndarray
) -> None:
    """1 / (1 + exp(m)), a smooth count of mistakes. Its negative curvature is clipped away."""
    for i in range(len(y)):
        _, wrong, first = _logistic(y[i] * scores[i])
        scores[i], slope[i] = weights[i] * wrong, weights[i] * y[i] * first
        curvature[i] = weights[i] * first * (1 - 2 * wrong if wrong < 0.45 else 0.1)


@kernel
def exponentiate(logs: np.ndarray) -> None:
    """Replace numbers of at most 0 by their exponentials."""
    for i in range(len(logs)):
        logs[i] = _decay(-logs[i])
