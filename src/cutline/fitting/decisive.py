"""Find a column that nearly tells the outcome by itself."""

from collections.abc import Sequence

import numpy as np

from cutline.families.card.levels import levels_of
from cutline.families.card.spec import ColumnSpec
from cutline.rule.formula import Formula
from cutline.rule.target import Target
from cutline.tables.chunk import Chunk

_COLUMNS_SUSPECTED, _LABELS_SUSPECTED, _FEWEST_ROWS = 3, 3, 20
_UNEXPLAINED_LABEL, _UNEXPLAINED_AMOUNT = 0.2, 0.01


def decisive_column(
    formula: Formula, sample: Chunk, target: Target, inputs: Sequence[str]
) -> str | None:
    """One of the rule's weightiest columns that nearly tells the outcome, as a leak would."""
    if len(inputs) < 2:
        return None
    parts = sorted(formula.terms, key=lambda part: -part.spread)
    names = list(dict.fromkeys(name for part in parts for name in part.term.columns))
    outcomes, most = _outcomes(sample, target)
    for name in names[:_COLUMNS_SUSPECTED]:
        levels = levels_of(sample, name, ColumnSpec(), np.arange(0)).term.values(sample)
        if any(_unexplained(levels, outcome) < most for outcome in outcomes):
            return name
    return None


def _outcomes(sample: Chunk, target: Target) -> tuple[list[np.ndarray], float]:
    """The amount or the commonest labels, and how little of their variance a leak leaves."""
    if not target.labels:
        amounts = sample.numbers[target.name]
        return ([amounts] if len(sample) >= _FEWEST_ROWS else []), _UNEXPLAINED_AMOUNT
    classes = target.classes(sample)
    counts = np.bincount(classes)
    common = np.argsort(-counts)[:_LABELS_SUSPECTED]
    is_ample = np.minimum(counts, len(sample) - counts) >= _FEWEST_ROWS
    return [1.0 * (classes == label) for label in common if is_ample[label]], _UNEXPLAINED_LABEL


def _unexplained(levels: np.ndarray, outcome: np.ndarray) -> float:
    """The share of the outcome's variance that is left within levels."""
    rows = np.bincount(levels)
    left = outcome - (np.bincount(levels, outcome) / np.maximum(rows, 1))[levels]
    freedom = len(outcome) - np.count_nonzero(rows)
    return float(left @ left / freedom / outcome.var()) if freedom and outcome.var() else 1.0
