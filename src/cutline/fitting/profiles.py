"""What the training rows held in each column, in figures that single out no row."""

from collections.abc import Mapping, Sequence

import numpy as np

from cutline.families.card.levels import levels_of
from cutline.families.card.spec import ColumnSpec
from cutline.rule.formula import Formula
from cutline.rule.target import Target
from cutline.rule.training import Profile
from cutline.tables.chunk import Chunk
from cutline.terms.round_numbers import in_order, roundest

Range = tuple[float, float]

_MARGIN = 0.02
_OTHER_UNIT = 3
"""How far past nearly all training values a size must be to suggest another unit."""
_COLUMNS_SUSPECTED, _LABELS_SUSPECTED, _FEWEST_ROWS = 3, 3, 20
_UNEXPLAINED_LABEL, _UNEXPLAINED_AMOUNT = 0.2, 0.01


def round_ranges(extremes: Mapping[str, Range]) -> dict[str, Range]:
    """Each range widened to round numbers, since an extreme value is some one row's."""
    known = {name: ends for name, ends in extremes.items() if ends[0] <= ends[1]}
    lows, highs = np.array(list(known.values())).reshape(-1, 2).T
    margins = _MARGIN * highs - _MARGIN * lows
    lows, highs = 0.0 - roundest(-lows, margins - lows), roundest(highs, highs + margins)
    return dict(zip(known, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))


def profiles(formula: Formula, sample: Chunk, ranges: Mapping[str, Range]) -> dict[str, Profile]:
    """One for each column that the formula uses."""
    found = {}
    for term in formula.categories:
        named = {"", *term.level_of()}
        rare = 1 - sample.texts[term.column].map(named.__contains__, bool).mean()
        found[term.column] = Profile(_short(sample.is_missing(term.column).mean()), _short(rare))
    for name in sample.only(formula.columns).numbers:
        gaps, sizes = _short(sample.is_missing(name).mean()), _usual_sizes(sample.numbers[name])
        found[name] = Profile(gaps, within=ranges.get(name), sizes=sizes)
    return found


def _short(number: float) -> float:
    return float(f"{number:.2g}")


def _usual_sizes(cells: np.ndarray) -> Range | None:
    """A range with nearly all rows and nearly all distinct values, so that no wild cell sets it."""
    sizes = in_order(np.abs(cells))
    sizes = sizes[np.searchsorted(sizes, 0, "right") :]
    if not len(sizes) or sizes[-1] > 1e300:
        return None
    both = sizes, sizes[np.diff(sizes, prepend=0) > 0]
    small = min(own[len(own) // 100] for own in both)
    large = max(own[-1 - len(own) // 100] for own in both)
    crosses_zero = np.fmin.reduce(cells) < 0
    return 0.0 if crosses_zero else _short(small / _OTHER_UNIT), _short(large * _OTHER_UNIT)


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
        return [amounts] * (len(sample) >= _FEWEST_ROWS), _UNEXPLAINED_AMOUNT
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
