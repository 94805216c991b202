"""Train for a cap on false accepts, by finding the costs at which the cap is the best trade."""

import numpy as np

from cutline.blocks.blas import serial_blas
from cutline.fitting.encoding import TrainingRows
from cutline.kernels.losses import logistic_loss
from cutline.solvers.newton import newton, ridge_penalty
from cutline.solvers.rows import Costs
from cutline.solvers.scaling import Scaling
from cutline.terms.learning import learn_terms

_MOST_LOG_ODDS = 5.0
_ROWS_IN_TAIL = 20
"""Costs so lopsided that fewer bad rows than this decide the fit would fit their noise."""

_MOST_INPUTS = 100


@serial_blas()
def costs_for_cap(rows: TrainingRows, cap: float) -> Costs:
    """The odds that a logistic fit gives at the cap's cut-off are the ratio of the costs."""
    sample = rows.sample(
        learn_terms(rows.survey.sample, rows.roles.inputs[:_MOST_INPUTS], "linear")
    )
    sample = Scaling.learn(sample).applied(sample)
    fit = newton(
        sample.blocks(),
        logistic_loss,
        ridge_penalty(sample.n_weights, 1),
        np.zeros(sample.n_weights),
    )
    bad_scores = sample.scores(fit.w)[sample.y < 0]
    share = min(max(cap, _ROWS_IN_TAIL / len(bad_scores)), max(cap, 0.5))
    log_odds = np.clip(np.quantile(bad_scores, 1 - share), -_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    return Costs(false_accept=float(np.exp(log_odds)))
