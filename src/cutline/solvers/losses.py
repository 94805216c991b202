"""Smooth losses, as both minimisers take them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.kernels.losses import exponentiate, logistic_loss, sigmoid_loss
from cutline.objectives import Objective, Regression, TwoClasses


@dataclass(frozen=True)
class Derivatives:
    """The weighted loss of some rows, and two arrays in the shape of their scores."""

    loss: float
    slope: np.ndarray
    """Minus the first derivative."""
    curvature: np.ndarray


Loss = Callable[[np.ndarray, np.ndarray, np.ndarray], Derivatives]
"""From scores, targets and weights. Scores have a row per score, and may be overwritten."""


def squared(scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Derivatives:
    """(y - score)^2 / 2"""
    residuals = y - scores
    slope = residuals * weights
    return Derivatives(float(np.vdot(slope, residuals)) / 2, slope, weights[None])


def _by_kernel(
    kernel: Callable[..., None], scores: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> Derivatives:
    slope, curvature = np.empty((2, *scores.shape))
    kernel(scores[0], y, weights, slope[0], curvature[0])
    return Derivatives(scores.sum(), slope, curvature)


logistic: Loss = partial(_by_kernel, logistic_loss)
sigmoid: Loss = partial(_by_kernel, sigmoid_loss)


def multinomial(scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Derivatives:
    """Minus the log of the softmax of the row's own class. The curvature is the diagonal's."""
    scores -= scores.max(axis=0)
    exponentiate(scores.ravel())
    scores *= 1 / scores.sum(axis=0)
    own = y.astype(np.intp), np.arange(len(y))
    loss, slope = -weights @ np.log(scores[own]), scores * -weights
    scores -= 1
    scores *= slope
    slope[own] += weights
    return Derivatives(loss, slope, scores)


def likelihood(objective: Objective) -> Loss:
    """The objective's negative log-likelihood."""
    if isinstance(objective, TwoClasses):
        return logistic
    return squared if isinstance(objective, Regression) else multinomial
