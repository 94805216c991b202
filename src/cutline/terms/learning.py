"""Each family of terms, learnt from training rows without looking at their labels."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from cutline import limits
from cutline.errors import CutlineError
from cutline.tables.cells.text import fold
from cutline.tables.chunk import Chunk, Text
from cutline.terms.categories import Categories
from cutline.terms.digits import DigitFeature
from cutline.terms.kinds import Term
from cutline.terms.products import Factor, IsMissing, Product
from cutline.terms.round_numbers import in_order, roundest

CARDS = ("bins", "ramps")
"""The values of `--features` that give a scorecard."""
DEGREES = {"linear": 1, "squares": 1, "poly2": 2, "poly3": 3}

_FEW_CATEGORIES, _MOST_CATEGORIES = 15, 200


def polynomial_size(columns: int, degree: int) -> int:
    return math.comb(columns + degree, degree) - 1


def term_count(features: str, columns: int) -> int:
    """How many terms numeric columns expand to, before any is dropped."""
    return 2 if features == "digits" else polynomial_size(columns, DEGREES[features])


def learn_terms(sample: Chunk, inputs: Sequence[str], features: str) -> list[Term]:
    """The terms of any family but the cards. Categories and gaps always enter as they are."""
    if features == "digits":
        return _digit_terms(sample, inputs)
    numeric = [name for name in inputs if name in sample.numbers]
    limits.TERMS.check(term_count(features, len(numeric)), f"--features {features} on this table")
    degree = DEGREES[features]
    factors = {n: _factor(sample, n, centred=degree > 1) for n in numeric if _varies(sample, n)}
    terms: list[Term] = []
    for name in inputs:
        if name in sample.texts:
            terms.append(common_categories(name, sample.texts[name]))
            continue
        if name in factors:
            terms.append(Product((factors[name],) * (2 if features == "squares" else 1)))
        if sample.has_gaps(name) and not sample.is_missing(name).all():
            terms.append(IsMissing(name))
    for power in range(2, degree + 1):
        terms += map(Product, combinations_with_replacement(factors.values(), power))
    return [term for term in terms if not term.has_levels or _splits(term, sample)]


def _varies(sample: Chunk, name: str) -> bool:
    return bool(np.fmin.reduce(sample.numbers[name]) < np.fmax.reduce(sample.numbers[name]))


def _splits(term: Term, sample: Chunk) -> bool:
    return bool(np.ptp(term.values(sample)))


def _factor(sample: Chunk, name: str, centred: bool) -> Factor:
    """A column as a factor, with its median in place of gaps.

    Powers are taken about a round number near the median, or they would cancel each other.
    """
    cells = in_order(sample.numbers[name])
    low, median, high = (cells[[int(share * (len(cells) - 1))]] for share in (0.35, 0.5, 0.65))
    return Factor(name, median.item(), roundest(low, high).item() if centred else 0.0)


def tally_categories(cells: Text) -> tuple[dict[str, int], dict[str, str]]:
    """Each category's rows, commonest first, and its commonest spelling, by its key."""
    times = np.bincount(cells.codes, minlength=len(cells.values)).tolist()
    counts, spelling = Counter[str](), dict[str, str]()
    for count, value in sorted(zip(times, cells.values, strict=True), key=lambda c: (-c[0], c[1])):
        key = fold(value)
        counts[key] += count
        spelling.setdefault(key, value if key else "")
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))), spelling


def common_categories(name: str, cells: Text) -> Categories:
    """A level for each common value, and one for all others."""
    counts, spelling = tally_categories(cells)
    # Among many values, one that few rows have may well be a person's name.
    fewest = 10 if len(counts) > _FEW_CATEGORIES else min(max(len(cells.codes) // 200, 2), 10)
    common = [key for key in counts if counts[key] >= fewest][:_MOST_CATEGORIES]
    return Categories(name, (*((spelling[key],) for key in common), ()), other=len(common))


def _digit_terms(sample: Chunk, inputs: Sequence[str]) -> list[Term]:
    if math.isqrt(len(inputs)) ** 2 != len(inputs) or any(n in sample.texts for n in inputs):
        raise CutlineError(
            f"--features digits needs a square number of numeric columns, and this table has "
            f"{len(inputs)} inputs. Give any that are not pixels to --ignore."
        )
    pixels = np.array([sample.numbers[name] for name in inputs])
    ink_range = float(np.nanmin(pixels)), float(np.nanmax(pixels))
    if not ink_range[0] < ink_range[1]:
        raise CutlineError("--features digits needs images, but every pixel has the same value.")
    return [DigitFeature(kind, tuple(inputs), ink_range) for kind in ("intensity", "symmetry")]
