"""Choose the family of terms, and the learner within it, by cross-validation on the sample."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from cutline import limits
from cutline.fitting.cards import fit_card
from cutline.fitting.encoding import TrainingRows, term_size
from cutline.solvers.cost.choose import choose_classifier
from cutline.solvers.regression import choose_regression
from cutline.solvers.rows import Costs
from cutline.solvers.softmax import choose_softmax
from cutline.solvers.validation import Choice, Outclassed, clear_winner
from cutline.tables.chunk import Chunk
from cutline.terms.kinds import Term
from cutline.terms.learning import learn_terms

_STANDARD_ERRORS = 1.5
_MOST_COLUMNS_FOR_QUADRATIC = 6
_MOST_LINES_TO_TRY = 600
"""No one can read a longer rule, and trying one takes most of the time."""


@dataclass(frozen=True)
class Family:
    features: str
    terms: Sequence[Term]
    choice: Choice


def choose_family(
    rows: TrainingRows, features: str, costs: Costs
) -> tuple[Family, dict[str, float]]:
    """The family that validates best, and everything that was compared."""
    families = list[Family]()
    for name, terms in _worth_trying(rows, features):
        rival = min((family.choice.smooth_losses for family in families), key=np.sum, default=None)
        with suppress(Outclassed):
            if name == "bins":
                families.append(Family(name, *fit_card(rows, costs, rival)))
            else:
                families.append(Family(name, terms, _choose_learner(rows, terms, costs)))
    families.sort(key=_length)
    best = _preferred(families)
    families[best] = replace(families[best], choice=families[best].choice.thorough())
    compared = {
        f"{family.features}: {name}": loss
        for family in families
        for name, loss in family.choice.compared.items()
    }
    return families[best], compared


def _preferred(families: list[Family]) -> int:
    """The first and shortest, unless a longer one is clearly cheaper, or as cheap and closer."""
    losses = np.array([family.choice.losses for family in families])
    if cheaper := clear_winner(losses, _STANDARD_ERRORS):
        return cheaper
    # Whole points are easier to read than weights, so a card needs less to break a tie.
    margins = np.array([0.5 if f.features == "bins" else 2.0 for f in families])
    closer = clear_winner(np.array([family.choice.smooth_losses for family in families]), margins)
    return 0 if clear_winner(losses[[closer, 0]], _STANDARD_ERRORS) else closer


def _length(family: Family) -> float:
    """A card without steps is no rule at all, so it has to win on its merits."""
    return term_size(family.terms) or np.inf


def _worth_trying(rows: TrainingRows, features: str) -> Iterator[tuple[str, list[Term]]]:
    """Families and their terms. A card's are learnt as it is fitted."""
    if features != "auto":
        yield features, [] if features == "bins" else checked_terms(rows, features)
        return
    sample, inputs = rows.survey.sample, rows.roles.inputs
    numeric = sum(name in sample.numbers for name in inputs)
    can_bin = len(rows.roles.target.labels) <= 2
    linear = learn_terms(sample, inputs, "linear")
    if not can_bin or term_size(linear) <= max(_MOST_LINES_TO_TRY, 2 * numeric):
        yield "linear", _within_limit(linear, "linear")
        if 0 < numeric <= _MOST_COLUMNS_FOR_QUADRATIC and _can_square(sample):
            yield "poly2", checked_terms(rows, "poly2")
    if can_bin:
        yield "bins", []


def _can_square(sample: Chunk) -> bool:
    return all(not np.fmax.reduce(np.abs(cells)) > 1e100 for cells in sample.numbers.values())


def checked_terms(rows: TrainingRows, features: str) -> list[Term]:
    return _within_limit(learn_terms(rows.survey.sample, rows.roles.inputs, features), features)


def _within_limit(terms: list[Term], features: str) -> list[Term]:
    limits.TERMS.check(term_size(terms), f"--features {features} on this table")
    return terms


def _choose_learner(rows: TrainingRows, terms: list[Term], costs: Costs) -> Choice:
    sample, labels = rows.sample(terms), len(rows.roles.target.labels)
    if labels == 2:
        return choose_classifier(sample, costs, rows.folds)
    if labels:
        return choose_softmax(sample, labels, rows.folds)
    return choose_regression(sample, rows.folds)
