"""The default classifier: of several smooth stand-ins for the cost, the one that validates best.

Cost-weighted logistic regression is the incumbent. Other ridges, an unweighted fit with the
costs in its intercept, and fits of a smooth count of mistakes (which outliers cannot drag) take
its place only for a clear gain in cross-validation.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.blocks import Blocks
from cutline.blocks.blas import serial_blas
from cutline.kernels.losses import logistic_loss, sigmoid_loss
from cutline.solvers.newton import TOLERANCE, final_tolerance, newton, ridge_penalty
from cutline.solvers.rows import Costs, Rows, Scaling
from cutline.solvers.validation import Choice, clear_winner, cross_validate, mean_losses

_STANDARD_ERRORS = 1.5
_SIGMOID_PASSES, _SIGMOID_PASSES_ON_ALL_ROWS = 10, 4
_AMPLE_ROWS_PER_WEIGHT = 200
WIDEST_FOR_SIGMOID = 200
"""Each candidate costs the square of the width or more, and wide tables gain least from these."""


@dataclass(frozen=True)
class Candidate:
    family: str
    ridge: float
    fit_intercept: bool

    def __str__(self) -> str:
        return f"{self.family}, ridge {self.ridge:g}"


_WEIGHTED, _SHIFTED = "cost-weighted logistic", "logistic with the costs in its intercept"
_SMOOTH, _ROBUST = "smooth 0-1 cost", "smooth 0-1 cost from a robust start"
_LOGISTIC_RIDGES, _SIGMOID_RIDGES = (1, 0.1, 0.01, 10, 30), (8, 2, 0.5, 0.125)


@serial_blas()
def choose_classifier(
    sample: Rows, costs: Costs, folds: np.ndarray, quick: bool = False, fit_intercept: bool = True
) -> Choice:
    """`quick` tries the logistic fits only, which is enough to compare families of terms."""
    scaling = Scaling.learn(sample, centred=fit_intercept)
    rows = scaling.applied(sample)
    unit_costs = costs.averaging_one(rows)
    candidates = _candidates(rows, costs, quick, fit_intercept)
    convex = [c for c in candidates if c.family in (_WEIGHTED, _SHIFTED)]
    # A convex fit ends in the same place from any start, so folds may start from these.
    starts = _fit_each(rows, unit_costs, convex, {})

    def scores(kept: Rows, left_out: Rows) -> np.ndarray:
        fits = _fit_each(kept, unit_costs, candidates, starts, rough=True)
        return left_out.scores(np.array([_deciding(c, fits[c], costs) for c in candidates]))

    validated = cross_validate(rows, folds, scores)
    losses, smooth = costs.losses(rows, validated), costs.log_losses(rows, validated[: len(convex)])
    best = clear_winner(losses, _STANDARD_ERRORS) or _closest_fit(losses, smooth)
    winner = candidates[best]
    path = [c for c in candidates[: best + 1] if c == candidates[0] or c.family == winner.family]
    w = starts[winner] if winner in starts else _fit_each(rows, unit_costs, path, starts)[winner]

    def refit(blocks: Blocks[Rows], heavier: float) -> np.ndarray:
        # A sigmoid's ridge sets its sharpness, which was chosen per row of the sample.
        same = winner if winner in convex else replace(winner, ridge=winner.ridge * heavier)
        final = _fit(
            blocks.map(scaling.applied),
            unit_costs,
            same,
            w,
            _SIGMOID_PASSES_ON_ALL_ROWS,
            final_tolerance(len(rows) * heavier),
        )
        return scaling.in_original_units(_deciding(winner, final, costs))

    compared = mean_losses(list(map(str, candidates)), losses, rows)
    on_sample = scaling.in_original_units(_deciding(winner, w, costs))
    return Choice(str(winner), on_sample, losses[best], min(smooth, key=np.sum), compared, refit)


def _closest_fit(losses: np.ndarray, smooth: np.ndarray) -> int:
    """Few mistakes cannot tell ridges apart, so log-loss does, if the cost is no higher."""
    closest = clear_winner(smooth, 1.0)
    return closest if losses[closest].sum() <= losses[0].sum() else 0


def _candidates(rows: Rows, costs: Costs, quick: bool, fit_intercept: bool) -> list[Candidate]:
    """The incumbent comes first."""
    ridge_matters = len(rows) < _AMPLE_ROWS_PER_WEIGHT * rows.size
    ridges = _LOGISTIC_RIDGES if ridge_matters else _LOGISTIC_RIDGES[:1]
    families: dict[str, tuple[float, ...]] = {_WEIGHTED: ridges}
    if costs.false_accept != costs.false_reject and fit_intercept:
        families[_SHIFTED] = ridges
    if rows.size <= WIDEST_FOR_SIGMOID and not quick:
        families |= dict.fromkeys((_SMOOTH, _ROBUST) if rows.dense else (_SMOOTH,), _SIGMOID_RIDGES)
    return [
        Candidate(family, ridge, fit_intercept)
        for family, ridges in families.items()
        for ridge in ridges
    ]


def _fit_each(
    rows: Rows,
    costs: Costs,
    candidates: list[Candidate],
    starts: dict[Candidate, np.ndarray],
    rough: bool = False,
) -> dict[Candidate, np.ndarray]:
    """Fit in order, each candidate starting from the last of its family."""
    blocks, fits = Blocks[Rows]([rows]), dict[Candidate, np.ndarray]()
    latest: dict[str, np.ndarray] = {}
    # For validation, a fit need only be much closer to its optimum than sampling noise is.
    tolerance = max(rows.size / 100, len(rows) / 20_000) if rough else TOLERANCE
    for candidate in candidates:
        if candidate.family == _ROBUST and _ROBUST not in latest:
            latest[_ROBUST] = _robust_start(rows, costs, candidates[0])
        fallback = fits.get(candidates[0], np.zeros(rows.size))
        start = starts.get(candidate, latest.get(candidate.family, fallback))
        fits[candidate] = latest[candidate.family] = _fit(
            blocks, costs, candidate, start, tolerance=tolerance
        )
    return fits


def _fit(
    blocks: Blocks[Rows],
    costs: Costs,
    candidate: Candidate,
    start: np.ndarray,
    max_passes: int = _SIGMOID_PASSES,
    tolerance: float = TOLERANCE,
) -> np.ndarray:
    if candidate.family != _SHIFTED:
        blocks = blocks.map(costs.applied)
    minimise = partial(
        newton,
        blocks,
        penalty=ridge_penalty(len(start), candidate.ridge, candidate.fit_intercept),
        start=start,
        tolerance=tolerance,
    )
    if candidate.family in (_WEIGHTED, _SHIFTED):
        return minimise(loss=logistic_loss).w
    return minimise(loss=sigmoid_loss, max_passes=max_passes).w


def _deciding(candidate: Candidate, w: np.ndarray, costs: Costs) -> np.ndarray:
    """The weights whose sign decides: an unweighted fit gives log-odds, which the costs shift."""
    if candidate.family != _SHIFTED:
        return w
    return np.append(w[:-1], w[-1] + costs.log_odds)


def _robust_start(rows: Rows, costs: Costs, incumbent: Candidate) -> np.ndarray:
    """Logistic regression with little say for rows far from the centre."""
    distance = np.einsum("ij,ij->i", rows.X, rows.X)
    say = np.minimum(1, (np.median(distance) + 1e-9) / (distance + 1e-9)) ** 2
    damped = Blocks[Rows]([replace(rows, weights=rows.mass * say)])
    return _fit(damped, costs, incumbent, np.zeros(rows.size))
