"""What a rule can give as reasons: for each column, how much it lost a row, and in what words.

Both are expressions, so that Python and every export give the same reasons.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from cutline.errors import CutlineError
from cutline.figures import column_name
from cutline.objectives import TwoClasses
from cutline.rule.formula import Weighted
from cutline.rule.record import Record
from cutline.tables.cells.text import fold
from cutline.terms.categories import Categories
from cutline.terms.digits import DigitFeature
from cutline.terms.expressions import Add, Constant, Expression, LookUp, Multiply, Steps
from cutline.terms.products import Product
from cutline.terms.ranges import Ranges

_WAYS = {"date": ("early", "late"), "days": ("recent", "long ago")}
"""What a low and a high value are called."""


@dataclass(frozen=True)
class Reason:
    column: str
    points: Expression
    """What the column adds to the score, less what it adds to the cut-off."""
    reference: float
    """The same for the average row that just escapes the adverse decision."""
    lost: Expression
    """How much worse than that the row's points are. Only a loss above 0 is a reason."""
    which: Expression
    """The place of the row's words among the `texts`."""
    texts: list[str]
    weights: tuple[float, ...] | None
    """The points that go with each text, if the text settles them."""


def possible_reasons(rule: Record) -> list[Reason]:
    """In the order that settles ties. A term of several columns is shared evenly among them."""
    if not isinstance(rule.objective, TwoClasses):
        raise CutlineError("Reasons are for rules with two classes.")
    shares: dict[str, list[tuple[Weighted, float]]] = {}
    for parts, sign in ((rule.formula.terms, 1), (rule.formula.cut_off_terms, -1)):
        for part in parts:
            names = (
                [part.term.subject] if isinstance(part.term, DigitFeature) else part.term.columns
            )
            for name in names:
                shares.setdefault(name, []).append((part, sign / len(names)))
    return [_reason(rule, name, own) for name, own in shares.items()]


def _reason(rule: Record, name: str, shares: list[tuple[Weighted, float]]) -> Reason:
    points: Expression = reduce(Add, (_times(share, part.lowered(0)) for part, share in shares))
    reference = 0.0
    for part, share in shares:  # In the order of `points`, so that equal rows lose exactly 0.
        reference += share * part.reference
    sign = 1.0 if rule.target.flags else -1.0
    lost = Add(Constant(-sign * reference + 0.0), _times(sign, points))
    which, texts, weights = _words(rule, name, shares)
    if stated := rule.training.reasons.get(name):
        texts = [stated] * len(texts)
    return Reason(
        name, points, reference, lost, which, texts, weights if len(shares) == 1 else None
    )


def _times(factor: float, node: Expression) -> Expression:
    return node if factor == 1 else Multiply(Constant(factor), node)


Words = tuple[Expression, list[str], tuple[float, ...] | None]


def _words(rule: Record, name: str, shares: list[tuple[Weighted, float]]) -> Words:
    subject = column_name(name)
    for categories in rule.formula.categories:
        if categories.column == name:
            return _of_categories(categories, shares[0][0])
    if name not in rule.kinds:
        return Constant(0), [f"{subject} is {_way(rule, name, shares[0][0].weights[0][0])}"], None
    others = dict.fromkeys(n for part, _ in shares for n in part.term.columns if n != name)
    in_general = f"the value of {subject}"
    in_general += f", together with {' and '.join(map(column_name, others))}" * bool(others)
    own = [(p, share) for p, share in shares if p.term.columns == (name,) and not _is_gap_only(p)]
    if len(own) == 1 and isinstance(term := own[0][0].term, Ranges) and own[0][1] > 0:
        return _of_ranges(rule, term, own[0][0], in_general)
    slopes = {_slope(part) * share for part, share in own}
    is_one_way = bool(slopes) and (min(slopes) > 0 or max(slopes) < 0) and not others
    text = f"{subject} is {_way(rule, name, min(slopes))}" if is_one_way else in_general
    return Steps(name, (), 1, np.arange(2)), [text, f"{subject} is missing"], None


def _is_gap_only(part: Weighted) -> bool:
    return not isinstance(part.term, Ranges | Product)


def _slope(part: Weighted) -> float:
    """Above 0 if the term only rises with its column, below 0 if it only falls, and else 0."""
    if isinstance(part.term, Product):
        return part.weights[0][0] * (len(part.term.factors) == 1)
    rises = np.diff(part.weights[0][: len(getattr(part.term, "cuts", ())) + 1])
    return float(rises.sum()) if (rises >= 0).all() or (rises <= 0).all() else 0.0


def _way(rule: Record, name: str, slope: float) -> str:
    """How a value counts against a row, given which way the score moves with it."""
    low, high = _WAYS.get(rule.kinds.get(name, ""), ("low", "high"))
    if rule.target.flags:
        return high if slope > 0 else low
    return f"too {low if slope > 0 else high}"


def _of_categories(term: Categories, part: Weighted) -> Words:
    values = [value for group in term.groups for value in group if fold(value)]
    each = Categories(term.column, (*((value,) for value in values), ("",), ()), len(values) + 1)
    names = [*values, "missing", "a rare or unknown value"]
    levels, weights = term.level_of(), None
    if part.term is term:
        keys = (*map(fold, values), "")
        weights = tuple(
            part.weights[0][k] for k in (*(levels.get(key, term.other) for key in keys), term.other)
        )
    which = LookUp(term.column, each.level_of(), each.other, np.arange(each.width))
    return which, [f"{column_name(term.column)} is {name}" for name in names], weights


def _of_ranges(rule: Record, term: Ranges, part: Weighted, in_general: str) -> Words:
    """A line's own words. Along a ramp, and just before one, they say which way is better."""
    weights, subject = part.weights[0], column_name(term.column)
    names = [name.replace("(missing)", "missing") for name in part.conditions(rule.kinds)]
    texts = [f"{subject} is {name}" for name in names]
    best = min(weights) if rule.target.flags else max(weights)
    for level in range(len(term.cuts) + 1):
        if ramp := [k for k in term.ramps if level in (k, k + 1)]:
            slope = weights[ramp[0] + 1] - weights[ramp[0]]
            texts[level] = f"{subject} is {_way(rule, term.column, slope)}"
        if weights[level] == best and level - 1 not in term.ramps:
            texts[level] = in_general  # Only a pair can have lost it anything.
    which = term.choosing(np.arange(term.width + 1), gaps=term.width)
    settled = None if term.ramps else (*weights, weights[term.missing])
    return which, [*texts, f"{subject} is missing"], settled
