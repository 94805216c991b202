"""From training rows to terms and weights, by the learner that the user named."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from cutline.fitting.cards import fit_card
from cutline.fitting.encoding import TrainingRows
from cutline.fitting.families import checked_terms, choose_family
from cutline.fitting.options import FitOptions
from cutline.progress import notes, stage
from cutline.rule.training import Search
from cutline.solvers.least_squares.by_passes import least_squares
from cutline.solvers.perceptron import perceptron
from cutline.solvers.pocket import pocket
from cutline.solvers.rows import Costs, Rows, as_signs
from cutline.solvers.scaling import Scaling
from cutline.terms.kinds import Term

_PERCEPTRON_ROWS = 20_000_000
"""Row visits, which set the number of epochs."""

_POCKET_UPDATES = 1000


@dataclass(frozen=True)
class Learnt:
    terms: Sequence[Term]
    w: np.ndarray
    """One weight vector, or one per class when there are more than two."""
    features: str
    learner: str
    compared: dict[str, float] = field(default_factory=dict)
    search: Search | None = None


def learn(rows: TrainingRows, options: FitOptions, costs: Costs) -> Learnt:
    if options.learner == "auto":
        return _learn_automatically(rows, options.features, costs)
    features = "linear" if options.features == "auto" else options.features
    terms = fit_card(rows, costs)[0] if features == "bins" else checked_terms(rows, features)
    with stage("Fitting"):
        w, search = _NAMED[options.learner](rows, terms, costs, options.seed)
    return Learnt(terms, w, features, options.learner, search=search)


def _learn_automatically(rows: TrainingRows, features: str, costs: Costs) -> Learnt:
    with stage("Choosing"):
        family, compared = choose_family(rows, features, costs)
    choice = family.choice
    with stage("Fitting"):
        is_done = rows.survey.sample_is_all
        w = choice.w if is_done else choice.refit(rows.all(family.terms), rows.inverse_rate)
    return Learnt(family.terms, w, family.features, choice.name, compared)


Solved = tuple[np.ndarray, Search | None]


def _least_squares(rows: TrainingRows, terms: Sequence[Term], costs: Costs, seed: int) -> Solved:
    blocks, labels = rows.all(terms), len(rows.roles.target.labels)
    if labels > 2:
        blocks = blocks.map(partial(as_signs, classes=labels))
    elif labels and costs != Costs():
        blocks = blocks.map(costs.applied)
    return least_squares(blocks).w, None


def _in_memory(rows: TrainingRows, terms: Sequence[Term], learner: str) -> tuple[Rows, Scaling]:
    """On raw columns, the one with the largest unit would decide every update."""
    gathered = rows.gathered(terms, learner)
    scaling = Scaling.learn(gathered)
    return scaling.applied(gathered), scaling


def _perceptron(rows: TrainingRows, terms: Sequence[Term], costs: Costs, seed: int) -> Solved:
    standard, scaling = _in_memory(rows, terms, "perceptron")
    classes, rng = len(rows.roles.target.labels), np.random.default_rng(seed)
    epochs = int(np.clip(_PERCEPTRON_ROWS // len(standard), 10, 1000))
    run = perceptron(costs.applied(standard), classes, epochs, rng)
    if not run.converged:
        notes.warning(
            "The perceptron found no separating line in %d epochs. Try --learner pocket.", epochs
        )
    return scaling.in_original_units(run.W), None


def _pocket(rows: TrainingRows, terms: Sequence[Term], costs: Costs, seed: int) -> Solved:
    standard, scaling = _in_memory(rows, terms, "pocket")
    start, _ = _least_squares(rows, terms, costs, seed)
    rng = np.random.default_rng(seed)
    run = pocket(costs.applied(standard), scaling.in_standard_units(start), _POCKET_UPDATES, rng)
    return scaling.in_original_units(run.W), None


def _optimal(rows: TrainingRows, terms: Sequence[Term], costs: Costs, seed: int) -> Solved:
    from cutline.solvers.optimal.solve import Budget, fewest_mistakes

    costed = costs.applied(rows.gathered(terms, "optimal"))
    optimum = fewest_mistakes(costed, Budget(1.0, None), np.random.default_rng(seed))
    return optimum.w, Search(optimum.cost, float(optimum.lower_bound), bool(optimum.is_proven))


_NAMED = {
    "optimal": _optimal,
    "least-squares": _least_squares,
    "perceptron": _perceptron,
    "pocket": _pocket,
}
