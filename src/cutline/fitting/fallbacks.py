"""What a rule does with values that training taught it nothing about."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from cutline.rule.formula import Formula, Weighted
from cutline.rule.profiles import Range
from cutline.tables.chunk import Chunk
from cutline.terms.categories import Categories
from cutline.terms.kinds import Term
from cutline.terms.pairs import Gate, Pair
from cutline.terms.products import IsMissing, Product
from cutline.terms.ranges import Ranges

Weights = tuple[Term, np.ndarray]
"""A term, with a row of weights per score."""

_GRID_POINTS, _MOST_ROWS = 17, 1000


def with_other_categories(
    term: Term, w: np.ndarray, sample: Chunk, fewest: int, cautious: bool
) -> Weights:
    """The term, with a level chosen for the categories that it does not name.

    Unless `fewest` rows had a rare category, one scores as the worst or the commonest.
    """
    if isinstance(term, Pair):
        change = partial(with_other_categories, sample=sample, fewest=fewest, cautious=cautious)
        return _in_gates(term, w, change)
    if not isinstance(term, Categories):
        return term, w
    known = term.level_of()
    levels = sample.texts[term.column].map(lambda key: known.get(key, -1), np.int32)
    if np.count_nonzero(levels < 0) >= fewest or not known:
        return term, w
    named = [level for level, group in enumerate(term.groups) if group]
    counts = np.bincount(levels[levels >= 0], minlength=term.width)[named]
    other = w[0, named].argmin() if cautious else counts.argmax()
    return Categories(term.column, tuple(filter(None, term.groups)), int(other)), w[:, named]


def held_within(terms: list[Weights], ranges: Mapping[str, Range]) -> list[Weights]:
    """The terms with each number held to its training range, so that a wild cell earns no more."""
    return [(_changed(term, "within", ranges), w) for term, w in terms]


def with_least_for_gaps(
    terms: list[Weights], sample: Chunk, ranges: Mapping[str, Range], fewest: int
) -> list[Weights]:
    """The terms of one score, in which a gap earns its column's least unless `fewest` had one."""
    unseen = {name for name in ranges if np.count_nonzero(sample.is_missing(name)) < fewest}
    kept, products = list[Weights](), dict[str, list[Weighted]]()
    for term, w in terms:
        term, w = _with_least_level(term, w)
        if isinstance(term, Product):
            for name in unseen.intersection(term.columns):
                products.setdefault(name, []).append(Weighted(term, ((w.item(),),)))
        if not (isinstance(term, IsMissing) and term.column in unseen):
            kept.append((term, w))
    fills = {}
    for name in sorted(products):
        fills[name], shortfall = _least(name, products[name], sample, ranges[name])
        if shortfall < 0:
            kept.append((IsMissing(name), np.array([[shortfall]])))
    return [(_changed(term, "fill", fills), w) for term, w in kept]


def _with_least_level(term: Term, w: np.ndarray) -> Weights:
    if isinstance(term, Pair):
        return _in_gates(term, w, _with_least_level)
    if isinstance(term, Ranges) and not term.has_line_for_gaps:
        return replace(term, missing=int(w[0].argmin()), fill=None), w
    return term, w


def _in_gates(pair: Pair, w: np.ndarray, change: Callable[[Any, np.ndarray], Any]) -> Weights:
    """The pair with each gate changed as a term would be whose weights are what the pair gives."""
    sign = -1.0 if w.item() < 0 else 1.0
    changed = (change(gate.term, sign * np.array([gate.holds])) for gate in pair.gates)
    return Pair(tuple(Gate(term, tuple(np.abs(own[0]).tolist())) for term, own in changed)), w


def _least(name: str, parts: list[Weighted], sample: Chunk, ends: Range) -> tuple[float, float]:
    """The column's worst value for the average row, and how much worse another can be for any.

    That is 0 unless the column is multiplied by another.
    """
    formula = Formula((0.0,), tuple(parts), 0.0)
    rows = min(len(sample), _MOST_ROWS) if len(formula.columns) > 1 else 1
    grid = np.linspace(*ends, _GRID_POINTS)
    tried = sample.only(formula.columns).take(np.tile(np.arange(rows), len(grid)))
    cells = tried.numbers | {name: np.repeat(grid, rows)}
    scores = formula.scores(Chunk(cells, {}, tried.row_numbers)).reshape(len(grid), rows)
    worst = scores.mean(axis=1).argmin()
    return float(grid[worst]), float((scores - scores[worst]).min())


def _changed(term: Term, field: str, by_column: Mapping[str, object]) -> Term:
    """The term with this field of its factors set, in the columns that have a value for it."""
    if not isinstance(term, Product):
        return term
    factors = (
        replace(factor, **{field: by_column[factor.column]})
        if factor.column in by_column
        else factor
        for factor in term.factors
    )
    return Product(tuple(factors))
