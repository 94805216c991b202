"""Train for a cap by finding the costs at which the cap is the best trade."""

import math

import numpy as np

from cutline.certifying.caps import just_below
from cutline.certifying.claims import counted
from cutline.certifying.tally import Tally
from cutline.fitting.encoding import TrainingRows
from cutline.objectives import TwoClasses
from cutline.rule.goal import Cap
from cutline.solvers.losses import logistic
from cutline.solvers.minimise import minimise
from cutline.solvers.penalty import Penalty
from cutline.solvers.scaling import Scaling
from cutline.terms.learning import learn_terms

_MOST_LOG_ODDS = 5.0
_ROWS_IN_TAIL = 20
"""Costs so lopsided that fewer mistakes than this decide the fit would fit their noise."""

_MOST_IN_TAIL = 0.9
_MOST_INPUTS = 100


def costs_for_cap(rows: TrainingRows, cap: Cap) -> TwoClasses:
    """Costs whose ratio is the odds that a logistic fit gives at the cap's cut-off."""
    terms = learn_terms(rows.survey.sample, rows.roles.inputs[:_MOST_INPUTS], "linear")
    sample = rows.sampled(terms)
    sample = Scaling.learn(sample).applied(sample)
    fit = minimise(sample.blocks(), logistic, Penalty(1), np.zeros(sample.n_weights))
    scores, is_bad = sample.scores(fit.w), sample.y < 0
    if cap.measure == "false_reject":
        log_odds = -_tail_from(-scores[~is_bad], cap.rate)
    elif cap.measure == "false_accept":
        log_odds = _tail_from(scores[is_bad], cap.rate)
    else:
        cut = cut_at_bad_rate(scores, is_bad, sample.mass, cap.rate)
        share = min(float(np.mean(scores[is_bad] > cut)), _MOST_IN_TAIL)
        log_odds = _tail_from(scores[is_bad], share)
    return TwoClasses(false_accept=math.exp(np.clip(log_odds, -_MOST_LOG_ODDS, _MOST_LOG_ODDS)))


def _tail_from(scores: np.ndarray, share: float) -> float:
    """The score that this share exceeds, or enough rows to fit on if that is more."""
    enough = min(_ROWS_IN_TAIL / len(scores), 0.5)
    return float(np.quantile(scores, 1 - max(share, enough)))


def cut_at_bad_rate(scores: np.ndarray, is_bad: np.ndarray, rows: np.ndarray, rate: float) -> float:
    """The lowest of the scores above which at most this share of the rows is bad."""
    values, value = np.unique(scores, return_inverse=True)
    excess = np.bincount(value, rows * (is_bad - rate))
    return float(values[np.argmax(excess.sum() - excess.cumsum() <= 1e-9)])


def training_cut_off(tally: Tally, cap: Cap) -> float:
    """The threshold at which the training rows themselves just meet the cap."""
    if cap.measure == "bad_rate":
        return cut_at_bad_rate(tally.value, tally.truth == 0, tally.count, cap.rate)
    own = counted(tally, cap.measure)
    allowed = math.floor(cap.rate * own.count.sum())
    if cap.measure == "false_accept":
        return own.largest(allowed)
    return just_below(-own.mirrored().largest(allowed), tally, in_points=False)
