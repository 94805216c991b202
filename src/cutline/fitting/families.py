"""Choose the family of terms, and the learner within it, by cross-validation on the sample."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline import limits
from cutline.blocks import Blocks
from cutline.fitting.encoding import TrainingRows, term_size
from cutline.solvers.cost.choose import choose_classifier
from cutline.solvers.regression import choose_regression
from cutline.solvers.rows import Costs, Rows
from cutline.solvers.scorecard.choose import choose_card
from cutline.solvers.softmax import choose_softmax
from cutline.solvers.validation import Choice, Outclassed, clear_winner
from cutline.tables.chunk import Chunk
from cutline.terms.kinds import Ranges, Term
from cutline.terms.learning import fine_terms, learn_terms, merged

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
            families.append(
                fit_card(rows, costs, rival) if name == "bins" else _fit(rows, name, terms, costs)
            )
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
    if not can_bin or numeric <= limits.TERMS.most:
        linear = learn_terms(sample, inputs, "linear")
        if not can_bin or term_size(linear) <= max(_MOST_LINES_TO_TRY, 2 * numeric):
            limits.TERMS.check(term_size(linear), "--features linear on this table")
            yield "linear", linear
            if 0 < numeric <= _MOST_COLUMNS_FOR_QUADRATIC and _can_square(sample):
                yield "poly2", checked_terms(rows, "poly2")
    if can_bin:
        yield "bins", []


def _can_square(sample: Chunk) -> bool:
    return all(not np.fmax.reduce(np.abs(cells)) > 1e100 for cells in sample.numbers.values())


def checked_terms(rows: TrainingRows, features: str) -> list[Term]:
    terms = learn_terms(rows.survey.sample, rows.roles.inputs, features)
    limits.TERMS.check(term_size(terms), f"--features {features} on this table")
    return terms


def _fit(rows: TrainingRows, features: str, terms: list[Term], costs: Costs) -> Family:
    sample, labels = rows.sample(terms), len(rows.roles.target.labels)
    if labels == 2:
        return Family(features, terms, choose_classifier(sample, costs, rows.folds))
    if labels:
        return Family(features, terms, choose_softmax(sample, labels, rows.folds))
    return Family(features, terms, choose_regression(sample, rows.folds))


def fit_card(rows: TrainingRows, costs: Costs, rival: np.ndarray | None = None) -> Family:
    fine = fine_terms(rows.survey.sample, rows.roles.inputs)
    sample, is_numeric = rows.sample(fine), [isinstance(term, Ranges) for term in fine]
    if rows.roles.target.labels:
        choice, groups = choose_card(sample, is_numeric, costs, rows.folds, rival)
    else:
        choice, groups = _choose_regression_card(sample, is_numeric, rows.folds, rival)
    by_term = zip(fine, np.split(groups, np.cumsum(sample.widths)[:-1]), strict=True)
    terms = [merged(term, (own - own.min()).tolist()) for term, own in by_term if own[0] >= 0]
    return Family("bins", terms, choice)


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

    def refit(blocks: Blocks[Rows], heavier: float) -> np.ndarray:
        return in_own_units(choice.refit(blocks.map(standardised), heavier))

    compared = {name: loss * spread**2 for name, loss in choice.compared.items()}
    losses = choice.losses * spread**2
    return Choice(choice.name, in_own_units(choice.w), losses, losses, compared, refit), groups
