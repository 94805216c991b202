"""Pick a candidate by cross-validation.

Cost-weighted logistic regression is the incumbent. Other ridges, an unweighted fit with the
costs in its intercept, and fits of a smooth count of mistakes (which outliers cannot drag) take
its place only for a clear gain.
"""

from dataclasses import replace

import numpy as np

from cutline.blocks import Blocks
from cutline.blocks.blas import serial_blas
from cutline.solvers.cost.candidates import INCUMBENT, Candidate, logistic_candidates
from cutline.solvers.cost.narrow import NarrowFitter
from cutline.solvers.cost.wide import WideFitter
from cutline.solvers.rows import Costs, Rows
from cutline.solvers.scaling import Scaling
from cutline.solvers.validation import Choice, clear_winner, mean_losses

_STANDARD_ERRORS = 1.5
MOST_NARROW_COLUMNS = 200
_MOST_NARROW_WEIGHTS = 600


@serial_blas()
def choose_classifier(
    sample: Rows,
    costs: Costs,
    folds: np.ndarray,
    fit_intercept: bool = True,
    scaling: Scaling | None = None,
) -> Choice:
    """Among the logistic fits, which are enough to compare terms. `thorough` tries the rest."""
    scaling = scaling or Scaling.learn(sample, centred=fit_intercept)
    rows = scaling.applied(sample)
    is_wide = rows.n_numeric > MOST_NARROW_COLUMNS or rows.n_weights > _MOST_NARROW_WEIGHTS
    kind = WideFitter if is_wide else NarrowFitter
    fitter = kind(rows, costs.averaging_one(rows), folds, fit_intercept)
    can_shift = fit_intercept and costs.false_accept != costs.false_reject
    logistic, validated = _validated_logistic(fitter, can_shift)
    losses, smooth = costs.losses(rows, validated), costs.log_losses(rows, validated)

    def choice(candidates: list[Candidate], losses: np.ndarray) -> Choice:
        best = clear_winner(losses, _STANDARD_ERRORS) or _closest_fit(losses, smooth)
        winner = candidates[best]
        w = fitter.fit(winner)

        def refit(blocks: Blocks[Rows], inverse_rate: float) -> np.ndarray:
            final = fitter.refit(winner, w, blocks.map(scaling.applied), inverse_rate)
            return scaling.in_original_units(winner.deciding(final, costs))

        compared = mean_losses(list(map(str, candidates)), losses, rows)
        on_sample = scaling.in_original_units(winner.deciding(w, costs))
        closest = min(smooth, key=np.sum)
        return Choice(str(winner), on_sample, losses[best], closest, compared, refit)

    @serial_blas()
    def with_sigmoids() -> Choice:
        more = costs.losses(rows, fitter.validate(fitter.sigmoids))
        return choice(logistic + fitter.sigmoids, np.vstack([losses, more]))

    return replace(choice(logistic, losses), further=with_sigmoids if fitter.sigmoids else None)


def _validated_logistic(
    fitter: NarrowFitter | WideFitter, can_shift: bool
) -> tuple[list[Candidate], np.ndarray]:
    """The candidates, with the incumbent first, and their scores on rows that were left out."""
    candidates = logistic_candidates((INCUMBENT.ridge, *fitter.other_ridges), can_shift)
    scores = fitter.validate(candidates)
    if slow := logistic_candidates(fitter.slow_ridges, can_shift):
        closest = candidates[fitter.costs.log_losses(fitter.rows, scores).sum(axis=1).argmin()]
        if closest.ridge == INCUMBENT.ridge:
            return candidates + slow, np.vstack([scores, fitter.validate(slow)])
    return candidates, scores


def _closest_fit(losses: np.ndarray, smooth: np.ndarray) -> int:
    """Few mistakes cannot tell ridges apart, so log-loss does, if the cost is no higher."""
    closest = clear_winner(smooth, 1.0)
    return closest if losses[closest].sum() <= losses[0].sum() else 0
