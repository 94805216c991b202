"""What the training rows held in each column, in figures that single out no row."""

from collections.abc import Mapping, Sequence

import numpy as np

from cutline.rule.formula import Formula
from cutline.rule.training import Profile
from cutline.tables.chunk import Chunk
from cutline.terms.round_numbers import in_order, roundest

Range = tuple[float, float]

_MARGIN = 0.02
_OTHER_UNIT = 3
"""How far past nearly all training values a size must be to suggest another unit."""


def round_ranges(extremes: Mapping[str, Range]) -> dict[str, Range]:
    """Each range widened to round numbers, since an extreme value is some one row's."""
    known = {name: ends for name, ends in extremes.items() if ends[0] <= ends[1]}
    lows, highs = np.array(list(known.values())).reshape(-1, 2).T
    margins = _MARGIN * highs - _MARGIN * lows
    lows, highs = 0.0 - roundest(-lows, margins - lows), roundest(highs, highs + margins)
    return dict(zip(known, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))


def profiles(
    formula: Formula, sample: Chunk, ranges: Mapping[str, Range], amounts: Sequence[str] = ()
) -> dict[str, Profile]:
    """One for each column that the formula uses, and each of the costs' amounts."""
    found = {}
    for term in formula.categories:
        named = {"", *term.level_of()}
        rare = 1 - sample.texts[term.column].map(named.__contains__, bool).mean()
        found[term.column] = Profile(_short(sample.is_missing(term.column).mean()), _short(rare))
    for name in sample.only([*formula.columns, *amounts]).numbers:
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
