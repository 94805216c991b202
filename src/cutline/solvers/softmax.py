"""The default for three or more classes: multinomial logistic regression.

Newton's method would need a Gram matrix per pair of classes. One shared Gram matrix instead
whitens the weights, and L-BFGS does the rest in cheap passes.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize

from cutline.blocks import Blocks
from cutline.blocks.blas import serial_blas
from cutline.solvers.gram import gram
from cutline.solvers.newton import ridge_penalty
from cutline.solvers.rows import Rows, Scaling
from cutline.solvers.validation import Choice, cross_validate, mean_losses

_RIDGES = (100, 10, 1, 0.1)
_INTERCEPT_RIDGE = 1e-3
"""Keeps finite the intercept of a class that has no rows."""

_MAX_STEPS = 100


@serial_blas()
def choose_softmax(
    sample: Rows, classes: int, folds: np.ndarray, fit_intercept: bool = True
) -> Choice:
    """The ridge is chosen by log-loss, which is steadier than a count of mistakes."""
    scaling = Scaling.learn(sample, centred=fit_intercept)
    fit = partial(_fit, fit_intercept=fit_intercept)
    rows = scaling.applied(sample)

    def path(part: Rows, ridges: tuple[float, ...]) -> list[np.ndarray]:
        fits = [np.zeros((classes, rows.size))]
        for ridge in ridges:
            fits.append(fit(part.blocks(), ridge, fits[-1]))
        return fits[1:]

    def log_losses_then_mistakes(kept: Rows, left_out: Rows) -> np.ndarray:
        truth, logs, wrong = left_out.y.astype(np.intp), [], []
        for W in path(kept, _RIDGES):
            chances = _chances(left_out, W)
            logs.append(-np.log(chances[truth, np.arange(len(truth))]))
            wrong.append(chances.argmax(axis=0) != truth)
        return np.array(logs + wrong)

    logs, losses = np.split(cross_validate(rows, folds, log_losses_then_mistakes) * rows.mass, 2)
    best = int(logs.sum(axis=1).argmin())
    W = path(rows, _RIDGES[: best + 1])[-1]

    def refit(blocks: Blocks[Rows], heavier: float) -> np.ndarray:
        return scaling.in_original_units(fit(blocks.map(scaling.applied), _RIDGES[best], W))

    names = [f"multinomial logistic, ridge {ridge:g}" for ridge in _RIDGES]
    w, compared = scaling.in_original_units(W), mean_losses(names, losses, rows)
    return Choice(names[best], w, losses[best], logs[best], compared, refit)


def _chances(rows: Rows, W: np.ndarray) -> np.ndarray:
    """One row per class."""
    scores = rows.scores(W)
    scores -= scores.max(axis=0)
    np.exp(np.maximum(scores, -60, out=scores), out=scores)
    scores /= scores.sum(axis=0)
    return scores


def _gradient_and_loss(rows: Rows, W: np.ndarray) -> np.ndarray:
    slopes, own = _chances(rows, W), (rows.y.astype(np.intp), np.arange(len(rows)))
    loss = -rows.mass @ np.log(slopes[own])
    slopes[own] -= 1
    slopes *= rows.mass
    return np.append(rows.products(slopes), loss)


def _mean_hessian(rows: Rows, W: np.ndarray) -> np.ndarray:
    chances = _chances(rows, W)
    curvature = rows.mass * (chances * (1 - chances)).mean(axis=0)
    return gram(replace(rows, weights=curvature))[:-1, :-1]


def _fit(blocks: Blocks[Rows], ridge: float, start: np.ndarray, fit_intercept: bool) -> np.ndarray:
    penalty = ridge_penalty(start.shape[1], ridge, fit_intercept)
    penalty[-1, -1] += _INTERCEPT_RIDGE
    root = cholesky(blocks.total(partial(_mean_hessian, W=start)) + penalty)

    def weights(white: np.ndarray) -> np.ndarray:
        return start + solve_triangular(root, white.reshape(start.shape).T, check_finite=False).T

    def objective(white: np.ndarray) -> tuple[float, np.ndarray]:
        W = weights(white)
        total, restraint = blocks.total(partial(_gradient_and_loss, W=W)), W * penalty.diagonal()
        gradient = total[:-1].reshape(W.shape) + restraint
        white_gradient = solve_triangular(root, gradient.T, trans="T", check_finite=False).T
        return total[-1] + np.vdot(W, restraint) / 2, white_gradient.ravel()

    # In whitened units the gradient is about the distance left, in standard errors.
    options = {"gtol": 0.03, "ftol": 0.0, "maxiter": _MAX_STEPS}
    found = minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options)
    return weights(found.x)
