"""Train for a cap on false accepts, by finding the costs at which the cap is the best trade."""

import numpy as np

from cutline.fitting.encoding import TrainingRows
from cutline.objectives import TwoClasses
from cutline.solvers.losses import logistic
from cutline.solvers.minimise import minimise
from cutline.solvers.penalty import Penalty
from cutline.solvers.scaling import Scaling
from cutline.terms.learning import learn_terms

_MOST_LOG_ODDS = 5.0
_ROWS_IN_TAIL = 20
"""Costs so lopsided that fewer bad rows than this decide the fit would fit their noise."""

_MOST_INPUTS = 100


def costs_for_cap(rows: TrainingRows, cap: float) -> TwoClasses:
    """Costs whose ratio is the odds that a logistic fit gives at the cap's cut-off."""
    terms = learn_terms(rows.survey.sample, rows.roles.inputs[:_MOST_INPUTS], "linear")
    sample = rows.sampled(terms)
    sample = Scaling.learn(sample).applied(sample)
    fit = minimise(sample.blocks(), logistic, Penalty(1), np.zeros(sample.n_weights))
    bad_scores = sample.scores(fit.w)[sample.y < 0]
    share = min(max(cap, _ROWS_IN_TAIL / len(bad_scores)), max(cap, 0.5))
    log_odds = np.clip(np.quantile(bad_scores, 1 - share), -_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    return TwoClasses(false_accept=float(np.exp(log_odds)))
