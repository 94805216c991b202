"""What the training rows held in each column, in figures that single out no row."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
from msgspec.structs import replace

from cutline.rule.bins import Bins
from cutline.rule.formula import Formula
from cutline.rule.training import Profile
from cutline.tables.chunk import Chunk
from cutline.terms.categories import Categories
from cutline.terms.learning import tally_categories
from cutline.terms.ranges import Ranges
from cutline.terms.round_numbers import in_order, quantile_cuts, roundest

Range = tuple[float, float]

_MARGIN = 0.02
_OTHER_UNIT = 3
"""How far past nearly all training values a size must be to suggest another unit."""
_MOST_VALUES, _FEWEST_OTHERS = 20, 25


def round_ranges(extremes: Mapping[str, Range]) -> dict[str, Range]:
    """Each range widened to round numbers, since an extreme value is some one row's."""
    known = {name: ends for name, ends in extremes.items() if ends[0] <= ends[1]}
    lows, highs = np.array(list(known.values())).reshape(-1, 2).T
    margins = _MARGIN * highs - _MARGIN * lows
    lows, highs = 0.0 - roundest(-lows, margins - lows), roundest(highs, highs + margins)
    return dict(zip(known, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))


def profiles(
    formula: Formula,
    sample: Chunk,
    classes: np.ndarray,
    rates: np.ndarray,
    ranges: Mapping[str, Range],
    amounts: Sequence[str] = (),
) -> dict[str, Profile]:
    """A profile of each column that the formula uses, and of each of the costs' amounts.

    The sample has each class's rows at its rate.
    """
    found = {term.column: _of_categories(term, sample) for term in formula.categories}
    for name, cells in sample.only([*formula.columns, *amounts]).numbers.items():
        cuts = sorted({*_tenths(in_order(cells)), *_own_cuts(formula, name)})
        gaps, sizes = _short(np.isnan(cells).mean()), _usual_sizes(cells)
        found[name] = Profile(gaps, within=ranges.get(name), sizes=sizes, cuts=tuple(cuts))
    weights = 1 / rates[classes]
    points = formula.by_column(
        own @ weights / weights.sum() for own in formula.contributions(sample)
    )
    for name, profile in found.items():
        bins = Bins.of(formula, name, profile)
        levels, has_two = bins.of_rows(sample), len(rates) == 2
        rows = _counts(levels, weights, bins.width)
        bad = _counts(levels, weights * (classes == 0), bins.width) if has_two else ()
        means = tuple(map(float, points.get(name, ())))
        found[name] = replace(profile, rows=rows, bad=bad, points=means)
    return found


def _counts(levels: np.ndarray, weights: np.ndarray, width: int) -> tuple[int, ...]:
    return tuple(np.bincount(levels, weights, width).round().astype(int).tolist())


def _of_categories(term: Categories, sample: Chunk) -> Profile:
    cells, named = sample.texts[term.column], term.level_of()
    counts, spelling = tally_categories(cells)
    rare = sum(count for key, count in counts.items() if key and key not in named)
    common = [spelling[key] for key in counts if key and key in named][:_MOST_VALUES]
    gaps = counts.get("", 0)
    return Profile(_short(gaps / len(sample)), _short(rare / len(sample)), values=tuple(common))


def _tenths(ordered: np.ndarray) -> list[float]:
    """Cuts at the tenths. Where most rows share one value, also at the fifths of the others."""
    others = ordered[ordered != ordered[len(ordered) // 2]] if len(ordered) else ordered
    is_sparse = _FEWEST_OTHERS <= len(others) < len(ordered) / 2
    cuts = quantile_cuts(ordered, 10).tolist()
    return cuts + quantile_cuts(others, 5).tolist() if is_sparse else cuts


def _own_cuts(formula: Formula, name: str) -> Iterator[float]:
    """Where the formula treats a column's values differently."""
    for part in formula.terms:
        if isinstance(term := part.term, Ranges) and term.column == name:
            yield from chain(term.cuts, term.tops, *term.codes)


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
