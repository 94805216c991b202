"""L-BFGS on several problems at once, where Newton's method would cost too much.

The problems take their steps together, so a pass over the rows is two matrix products for them
all. One Gram matrix, scaled by each problem's mean curvature, stands in for every Hessian. SciPy's
L-BFGS takes one problem at a time, and no such stand-in.

Weights have the shape (problems, scores per row, terms). The problems differ in how they weigh
the rows, whose `weights` have a column for each.
"""

from collections import deque
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import eigh

from cutline.blocks import Blocks
from cutline.solvers.gram import gram
from cutline.solvers.losses import Loss
from cutline.solvers.penalty import Penalty
from cutline.solvers.rows import Rows

_WIDEST_EXACT = 1000
_MEMORY = 6
_MOST_PASSES = 200
_WEIGHTS_AT_ONCE = 2**20
_SUFFICIENT_GAIN = 1e-3
_SHORTEST_STEP = 1e-6
_SHARE_OF_LOSS = 0.003
"""Where rows separate, little loss is left, and a step must be small beside that too."""
_INTERCEPT_RIDGE = 1e-3
"""Keeps finite the intercept of a class that has no rows."""


@dataclass(frozen=True)
class Spectrum:
    """The Gram matrix of [X, levels, 1] per unit of weight, by its eigenvectors."""

    vectors: np.ndarray
    values: np.ndarray
    rest: float = 0.0
    """Its value in all other directions."""

    @classmethod
    def of(cls, rows: Rows) -> "Spectrum":
        if rows.is_sparse and rows.n_weights > _WIDEST_EXACT:
            return cls._of_unrelated_columns(rows)
        if len(rows) >= rows.n_weights:
            products = rows.blocks().total(gram)[:-1, :-1] / rows.mass.sum()
            values, vectors = eigh(products, driver="evd", check_finite=False)
            return cls(vectors, np.maximum(values, 0))
        X = np.column_stack([rows.densified().X, np.ones(len(rows))])
        X *= np.sqrt(rows.mass / rows.mass.sum())[:, None]
        values, mixes = eigh(X @ X.T, driver="evd", check_finite=False)
        kept = values > 1e-9 * values[-1]
        return cls(X.T @ (mixes[:, kept] / np.sqrt(values[kept])), values[kept])

    @classmethod
    def _of_unrelated_columns(cls, rows: Rows) -> "Spectrum":
        """Sparse columns are not centred, so they share one direction with the intercept."""
        means, plane = rows.mass @ rows.X / rows.mass.sum(), np.zeros((rows.n_weights, 2))
        length = np.linalg.norm(means)
        plane[:-1, 0], plane[-1, 1] = means / (length or 1), 1
        values, vectors = eigh([[1 + length**2, length], [length, 1]])
        return cls(plane @ vectors, np.maximum(values, 0), rest=1.0)

    def solve(self, gradients: np.ndarray, curvature: np.ndarray, ridge: float) -> np.ndarray:
        """Divide each gradient by its curvature times this matrix, plus the ridge."""
        flat, scale = gradients.reshape(-1, gradients.shape[-1]), curvature.reshape(-1, 1)
        elsewhere = 1 / (scale * self.rest + ridge)
        along = flat @ self.vectors * (1 / (scale * self.values + ridge) - elsewhere)
        return (along @ self.vectors.T + flat * elsewhere).reshape(gradients.shape)


@dataclass(frozen=True)
class QuasiNewton:
    blocks: Blocks[Rows]
    loss: Loss
    penalty: Penalty
    spectrum: Spectrum

    def minimise(self, start: np.ndarray, tolerance: float) -> np.ndarray:
        """See `minimise.minimise`. Each problem ends by itself."""
        W = np.array(start)
        batches = min(-(-W.size // _WEIGHTS_AT_ONCE), len(W))
        for which in np.array_split(np.arange(len(W)), batches):
            self._descend(W, which, tolerance)
        return W

    def _descend(self, W: np.ndarray, which: np.ndarray, tolerance: float) -> None:
        value, gradient, curvature = self._measured(W[which], which)
        pairs: deque[tuple[np.ndarray, np.ndarray, np.ndarray]] = deque(maxlen=_MEMORY)
        length = np.ones_like(value)
        doubt = 10 if self.spectrum.rest else 1  # A guessed spectrum can understate the gain.
        for _ in range(_MOST_PASSES):
            step = self._step(gradient, curvature, pairs)
            decrement = -_dots(gradient, step)
            is_close = (doubt * decrement < np.minimum(tolerance, _SHARE_OF_LOSS * value)).ravel()
            W[which[is_close]] += (length * step)[is_close]
            going = ~is_close & (length.ravel() > _SHORTEST_STEP)
            if not going.any():
                return
            if not going.all():
                state = (which, value, gradient, curvature, length, step, decrement)
                which, value, gradient, curvature, length, step, decrement = (
                    a[going] for a in state
                )
                pairs = deque(((s[going], y[going], r[going]) for s, y, r in pairs), _MEMORY)
            step *= length
            there = self._measured(W[which] + step, which)
            # A step that went too far still tells how the loss bends.
            change = there[1] - gradient
            pairs.append((step, change, 1 / np.maximum(_dots(step, change), 1e-300)))
            gained = there[0] <= value - _SUFFICIENT_GAIN * length * decrement
            W[which] += step * gained
            value, gradient, curvature = (
                np.where(gained, new, old)
                for new, old in zip(there, (value, gradient, curvature), strict=True)
            )
            length = np.where(gained, 1.0, length / 2)

    def _measured(self, W: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, ...]:
        """The penalised loss, its gradient, and each score's total curvature."""
        sums = self.blocks.total(partial(_sums, loss=self.loss, W=W, which=which))
        penalty_gradient = W * self.penalty.ridge
        penalty_gradient[..., -1] = W[..., -1] * _INTERCEPT_RIDGE
        gradient = penalty_gradient - sums[..., :-2]
        gradient[..., -1] *= self.penalty.fit_intercept
        return sums[:, :1, -1:] + _dots(W, penalty_gradient) / 2, gradient, sums[..., -2:-1]

    def _step(
        self,
        gradient: np.ndarray,
        curvature: np.ndarray,
        pairs: deque[tuple[np.ndarray, np.ndarray, np.ndarray]],
    ) -> np.ndarray:
        """The two-loop recursion, over pairs of a step and the change of gradient along it."""
        step, shares = -gradient, []
        for earlier, change, scale in reversed(pairs):
            shares.append(scale * _dots(earlier, step))
            step -= shares[-1] * change
        solve = partial(self.spectrum.solve, curvature=curvature, ridge=float(self.penalty.ridge))
        step = solve(step)
        if pairs:  # The stand-in is scaled to agree with the last step.
            _, change, scale = pairs[-1]
            step /= np.clip(scale * _dots(change, solve(change)), 0.1, 10)
        step[..., -1] *= self.penalty.fit_intercept
        if step.shape[1] > 1:  # Moving every class's score alike changes no chance.
            step -= step.mean(axis=1, keepdims=True)
        for earlier, change, scale in pairs:
            step += (shares.pop() - scale * _dots(change, step)) * earlier
        return step


def _sums(rows: Rows, loss: Loss, W: np.ndarray, which: np.ndarray) -> np.ndarray:
    """For each of these problems and its scores: minus the gradient, the curvature and the loss."""
    scores = rows.scores(W.reshape(-1, W.shape[-1])).reshape(*W.shape[:2], len(rows))
    weights, totals = np.atleast_2d(rows.mass.T)[which], np.empty((*W.shape[:2], 2))
    for own, mass, total in zip(scores, weights, totals, strict=True):
        found = loss(own, rows.y, mass)
        total[:, 0], total[:, 1] = found.curvature.sum(axis=1), found.loss
        own[:] = found.slope
    slopes = rows.products(scores.reshape(W.shape[0] * W.shape[1], len(rows))).reshape(W.shape)
    return np.concatenate([slopes, totals], axis=-1)


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.vecdot(a.reshape(len(a), -1), b.reshape(len(b), -1))[:, None, None]
