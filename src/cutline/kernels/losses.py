"""Smooth losses of the margin m = y * score, with what Newton's method needs of them.

Each returns the weighted total and fills in, for every row, the curvature and the change of
score that the row alone would ask for (minus the slope over the curvature). A Newton step is
then the least-squares fit of those changes, weighted by the curvatures.
"""

import numpy as np

from cutline.kernels.jit import kernel

_FLATTEST = 1e-10
"""A floor on curvature, so that a slope divided by it stays finite."""

_FAR = 30.0
"""Beyond this margin exp(-m) adds nothing to a total."""


@kernel
def logistic_loss(
    scores: np.ndarray, y: np.ndarray, weights: np.ndarray, curvature: np.ndarray, pull: np.ndarray
) -> float:
    """log(1 + exp(-m))"""
    total = 0.0
    for i in range(len(y)):
        margin = y[i] * scores[i]
        small = np.exp(-min(abs(margin), _FAR))
        large = 1 / (1 + small)
        wrong = small * large if margin > 0 else large
        bend = max(small * large * large, _FLATTEST)
        total += weights[i] * (max(-margin, 0.0) - np.log(large))
        curvature[i] = weights[i] * bend
        pull[i] = y[i] * wrong / bend
    return total


@kernel
def sigmoid_loss(
    scores: np.ndarray, y: np.ndarray, weights: np.ndarray, curvature: np.ndarray, pull: np.ndarray
) -> float:
    """1 / (1 + exp(m)), a smooth count of mistakes. Its negative curvature is clipped away."""
    total = 0.0
    for i in range(len(y)):
        wrong = 1 / (1 + np.exp(min(max(y[i] * scores[i], -_FAR), _FAR)))
        bend_over_slope = max(1 - 2 * wrong, 0.1)
        total += weights[i] * wrong
        curvature[i] = weights[i] * wrong * (1 - wrong) * bend_over_slope
        pull[i] = y[i] / bend_over_slope
    return total
