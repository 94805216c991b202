"""What a rule can give as reasons: for each column, how much it lost a row, and in what words.

Both are expressions, so that Python and every export give the same reasons.
"""

from dataclasses import dataclass, replace

import numpy as np

from cutline.figures import column_name
from cutline.rule.formula import Weighted
from cutline.rule.record import (
    Record,
    check_gives_reasons,
)
from cutline.tables.cells.text import fold
from cutline.terms.categories import Categories
from cutline.terms.expressions import Codes, Constant, Expression, LookUp, Steps
from cutline.terms.products import Product
from cutline.terms.ranges import Ranges, code_name
from cutline.words.losses import Account, Share, accounts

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


@dataclass(frozen=True)
class _Amounts:
    """The words for a numeric column's ordinary values, in the ranges between the cuts."""

    texts: list[str]
    cuts: tuple[float, ...] = ()


def possible_reasons(rule: Record) -> list[Reason]:
    """A reason for each column, in the order that settles ties."""
    check_gives_reasons(rule)
    return [_reason(rule, name, own) for name, own in accounts(rule).items()]


def _reason(rule: Record, name: str, account: Account) -> Reason:
    which, texts, weights = _words(rule, name, account.shares)
    settled = weights if len(account.shares) == 1 else None
    return Reason(name, account.points, account.reference, account.lost, which, texts, settled)


Words = tuple[Expression, list[str], tuple[float, ...] | None]


def _words(rule: Record, name: str, shares: list[Share]) -> Words:
    """A column's texts, the expression that picks one, and their points if those are settled.

    The spec's words are for ordinary values. Of a gap or a code they would be untrue.
    """
    stated, first = rule.training.reasons.get(name), shares[0][0]
    for categories in rule.formula.categories:
        if categories.column == name:
            return _of_categories(categories, first, stated)
    if name not in rule.kinds:
        text = f"{column_name(name)} is {_way(rule, name, first.weights[0][0])}"
        return Constant(0), [stated or text], None
    amounts = _of_amounts(rule, name, shares)
    if stated:
        amounts = replace(amounts, texts=[stated] * len(amounts.texts))
    return _with_gaps_and_codes(name, amounts, shares)


def _of_amounts(rule: Record, name: str, shares: list[Share]) -> _Amounts:
    subject = column_name(name)
    others = dict.fromkeys(n for part, _ in shares for n in part.term.columns if n != name)
    in_general = f"the value of {subject}"
    if others:
        in_general += f", together with {' and '.join(map(column_name, others))}"
    own = [(p, share) for p, share in shares if p.term.columns == (name,) and not _is_gap_only(p)]
    if len(own) == 1 and isinstance(term := own[0][0].term, Ranges) and own[0][1] > 0:
        return _of_ranges(rule, term, own[0][0], in_general)
    slopes = {_slope(part) * share for part, share in own}
    is_one_way = bool(slopes) and (min(slopes) > 0 or max(slopes) < 0) and not others
    return _Amounts([f"{subject} is {_way(rule, name, min(slopes))}" if is_one_way else in_general])


def _with_gaps_and_codes(name: str, amounts: _Amounts, shares: list[Share]) -> Words:
    """A numeric column's words, with those for a gap and for each code added.

    Each code has words of its own, though it shares a line or is only in a pair.
    """
    terms = (own for part, _ in shares for own in part.term.simple_terms)
    ranges = (own for own in terms if isinstance(own, Ranges) and own.column == name)
    codes = sorted({code for own in ranges for group in (*own.codes, own.blanks) for code in group})
    gap = len(amounts.texts)
    which: Expression = Steps(name, amounts.cuts, gap, np.arange(gap + 1))
    if codes:
        cases = tuple(((code,), np.array([at])) for at, code in enumerate(codes, gap + 1))
        which = Codes(name, cases, which)
    odd = [f"{column_name(name)} is {own}" for own in ("missing", *map(code_name, codes))]
    return which, [*amounts.texts, *odd], _settled(shares[0], amounts, codes)


def _settled(share: Share, amounts: _Amounts, codes: list[float]) -> tuple[float, ...] | None:
    """The points that go with each of a numeric column's texts, if it has only steps."""
    part, sign = share
    if not isinstance(term := part.term, Ranges) or term.ramps or sign < 0:
        return None
    level = {code: k for k, own in enumerate(term.codes, len(term.cuts) + 1) for code in own}
    levels = *range(len(amounts.texts)), term.missing, *(level.get(c, term.missing) for c in codes)
    return tuple(part.weights[0][k] for k in levels)


def _is_gap_only(part: Weighted) -> bool:
    return not isinstance(part.term, Ranges | Product)


def _slope(part: Weighted) -> float:
    """Above 0 if the term only rises with its column, below 0 if it only falls, and else 0."""
    if isinstance(part.term, Product):
        return part.weights[0][0] if len(part.term.factors) == 1 else 0.0
    rises = np.diff(part.weights[0][: len(getattr(part.term, "cuts", ())) + 1])
    return float(rises.sum()) if (rises >= 0).all() or (rises <= 0).all() else 0.0


def _way(rule: Record, name: str, slope: float) -> str:
    """How a value counts against a row, given which way the score moves with it."""
    low, high = _WAYS.get(rule.kinds.get(name, ""), ("low", "high"))
    if rule.target.flags:
        return high if slope > 0 else low
    return f"too {low if slope > 0 else high}"


def _of_categories(term: Categories, part: Weighted, stated: str | None) -> Words:
    values = [value for group in term.groups for value in group if fold(value)]
    each = Categories(term.column, (*((value,) for value in values), ("",), ()), len(values) + 1)
    subject = column_name(term.column)
    texts = [stated or f"{subject} is {value}" for value in values]
    texts += [f"{subject} is missing", f"{subject} is a rare or unknown value"]
    levels, weights = term.level_of(), None
    if part.term is term:
        named = [levels.get(key, term.other) for key in (*map(fold, values), "")]
        weights = tuple(part.weights[0][level] for level in (*named, term.other))
    which = LookUp(term.column, each.level_of(), each.other, np.arange(each.width))
    return which, texts, weights


def _of_ranges(rule: Record, term: Ranges, part: Weighted, in_general: str) -> _Amounts:
    """A line's own words. Along a ramp, and just before one, they say which way is better."""
    weights, subject = part.weights[0], column_name(term.column)
    texts = [f"{subject} is {name}" for name in part.conditions(rule.kinds)[: len(term.cuts) + 1]]
    best = min(weights) if rule.target.flags else max(weights)
    for level in range(len(term.cuts) + 1):
        if ramp := [k for k in term.ramps if level in (k, k + 1)]:
            slope = weights[ramp[0] + 1] - weights[ramp[0]]
            texts[level] = f"{subject} is {_way(rule, term.column, slope)}"
        if weights[level] == best and level - 1 not in term.ramps:
            texts[level] = in_general  # Only a pair can have lost it anything.
    return _Amounts(texts, term.cuts)
