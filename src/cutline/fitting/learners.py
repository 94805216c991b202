"""From training rows to terms and weights, by the learner that the user named."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from cutline.families.card.spec import CardSpec
from cutline.fitting.encoding import TrainingRows
from cutline.fitting.families import checked_terms, families
from cutline.fitting.options import MAY_BE_CARDS, FitOptions
from cutline.objectives import Objective
from cutline.progress import notes, stage
from cutline.rule.training import Search
from cutline.selection.select import Model, select
from cutline.solvers.least_squares.by_passes import least_squares
from cutline.solvers.perceptron import perceptron
from cutline.solvers.pocket import pocket
from cutline.solvers.rows import Rows, as_signs
from cutline.solvers.scaling import Scaling
from cutline.terms.kinds import Term

_PERCEPTRON_ROWS = 20_000_000
"""Row visits, which set the number of epochs."""

_POCKET_UPDATES = 1000
_ROWS_TO_VALIDATE_CARDS = 1200
"""Each fold takes a whole search, so a large table is validated on fewer of them."""


def learn(rows: TrainingRows, options: FitOptions, spec: CardSpec) -> tuple[Model, Search | None]:
    """The model, and how far the search got if the learner is `optimal`."""
    is_named = options.learner != "auto"
    features = options.features_to_try
    may_be_a_card = features in MAY_BE_CARDS and rows.objective.n_scores == 1
    rows = replace(rows, enough=_ROWS_TO_VALIDATE_CARDS) if may_be_a_card else rows
    with stage("Fitting"):
        if is_named and not may_be_a_card:
            terms: Sequence[Term] = checked_terms(rows, features)
        else:
            model = select(families(rows, features, spec), rows.sample, rows.all)
            if not is_named:
                return model, None
            terms = model.terms
        w, search = _NAMED[options.learner](rows, terms, np.random.default_rng(options.seed))
    return Model(terms, w, features, options.learner), search


Solved = tuple[np.ndarray, Search | None]


def _costed(rows: Rows, objective: Objective) -> Rows:
    return rows.weighted(objective.row_costs(rows.y))


def _least_squares(rows: TrainingRows, terms: Sequence[Term], rng: Generator) -> Solved:
    blocks = rows.all(terms).map(partial(_costed, objective=rows.objective))
    if rows.objective.n_scores > 1:
        blocks = blocks.map(partial(as_signs, classes=rows.objective.n_scores))
    return least_squares(blocks).w, None


def _in_memory(rows: TrainingRows, terms: Sequence[Term], learner: str) -> tuple[Rows, Scaling]:
    """The rows, costed and standardised, or the largest unit would decide every update."""
    gathered = rows.gathered(terms, learner)
    scaling = Scaling.learn(gathered)
    return _costed(scaling.applied(gathered), rows.objective), scaling


def _perceptron(rows: TrainingRows, terms: Sequence[Term], rng: Generator) -> Solved:
    standard, scaling = _in_memory(rows, terms, "perceptron")
    epochs = int(np.clip(_PERCEPTRON_ROWS // len(standard), 10, 1000))
    run = perceptron(standard, rows.objective.n_labels, epochs, rng)
    if not run.converged:
        notes.warning(
            "The perceptron found no separating line in %d epochs. Try --learner pocket.", epochs
        )
    return scaling.in_original_units(run.W), None


def _pocket(rows: TrainingRows, terms: Sequence[Term], rng: Generator) -> Solved:
    standard, scaling = _in_memory(rows, terms, "pocket")
    start, _ = _least_squares(rows, terms, rng)
    run = pocket(standard, scaling.in_standard_units(start), _POCKET_UPDATES, rng)
    return scaling.in_original_units(run.W), None


def _optimal(rows: TrainingRows, terms: Sequence[Term], rng: Generator) -> Solved:
    from cutline.solvers.optimal.solve import Budget, fewest_mistakes

    costed = _costed(rows.gathered(terms, "optimal"), rows.objective)
    optimum = fewest_mistakes(costed, Budget(1.0, None), rng)
    return optimum.w, Search(optimum.cost, float(optimum.lower_bound), bool(optimum.is_proven))


_NAMED = {
    "optimal": _optimal,
    "least-squares": _least_squares,
    "perceptron": _perceptron,
    "pocket": _pocket,
}
