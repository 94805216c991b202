"""A scorecard's terms: the finest ranges and categories, merged as its solver says."""

from dataclasses import replace
from functools import partial

import numpy as np

from cutline.blocks import Blocks
from cutline.fitting.encoding import TrainingRows
from cutline.solvers.rows import Costs, Rows
from cutline.solvers.scorecard.choose import choose_card
from cutline.solvers.validation import Choice
from cutline.terms.kinds import Coded, Ranges
from cutline.terms.learning import fine_terms, merged


def fit_card(
    rows: TrainingRows, costs: Costs, rival: np.ndarray | None = None
) -> tuple[list[Coded], Choice]:
    fine = fine_terms(rows.survey.sample, rows.roles.inputs)
    sample, is_numeric = rows.sample(fine), [isinstance(term, Ranges) for term in fine]
    if rows.roles.target.labels:
        choice, groups = choose_card(sample, is_numeric, costs, rows.folds, rival)
    else:
        choice, groups = _choose_regression_card(sample, is_numeric, rows.folds, rival)
    by_term = zip(fine, np.split(groups, np.cumsum(sample.widths)[:-1]), strict=True)
    terms = [merged(term, (own - own.min()).tolist()) for term, own in by_term if own[0] >= 0]
    return terms, choice


def _standardised(rows: Rows, mean: float, spread: float) -> Rows:
    return replace(rows, y=(rows.y - mean) / spread)


def _choose_regression_card(
    sample: Rows, is_numeric: list[bool], folds: np.ndarray, rival: np.ndarray | None
) -> tuple[Choice, np.ndarray]:
    mean, spread = float(sample.y.mean()), float(sample.y.std()) or 1.0
    standardised = partial(_standardised, mean=mean, spread=spread)
    rival = None if rival is None else rival / spread**2
    choice, groups = choose_card(standardised(sample), is_numeric, None, folds, rival)

    def in_own_units(w: np.ndarray) -> np.ndarray:
        return np.append(w[:-1] * spread, w[-1] * spread + mean)

    def refit(blocks: Blocks[Rows], inverse_rate: float) -> np.ndarray:
        return in_own_units(choice.refit(blocks.map(standardised), inverse_rate))

    compared = {name: loss * spread**2 for name, loss in choice.compared.items()}
    losses = choice.losses * spread**2
    return Choice(choice.name, in_own_units(choice.w), losses, losses, compared, refit), groups
