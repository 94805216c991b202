"""The lines of a rule, in the user's own units and labels."""

from collections.abc import Mapping
from dataclasses import dataclass

from cutline.rule.formula import Weighted
from cutline.rule.model import Rule
from cutline.rule.words.figures import cell, exact, signed
from cutline.terms.kinds import Categories, Coded, Factor, IsMissing, Product, Ranges, Term


@dataclass(frozen=True)
class Line:
    condition: str
    weights: tuple[float, ...]
    """One per score."""


@dataclass(frozen=True)
class Entry:
    """A term's lines."""

    name: str
    lines: list[Line]
    part: Weighted


def kinds_of(rule: Rule) -> dict[str, str]:
    return {column.name: column.kind for column in rule.columns}


def entries(rule: Rule) -> list[Entry]:
    """In the order in which they are added."""
    kinds = kinds_of(rule)
    return [
        Entry(
            term_name(part.term, kinds),
            list(map(Line, conditions(part.term, kinds), zip(*part.weights, strict=True))),
            part,
        )
        for part in rule.formula.terms
    ]


def heading(rule: Rule) -> str:
    labels, target = rule.target.labels, _column_name(rule.target.name)
    if not labels:
        return f"Predict {target} as the sum of"
    if len(labels) > 2:
        return f"Predict {target} as the label with the largest score"
    total = "points" if rule.formula.whole_points else "score"
    return f"Accept ({target} = {labels[1].text}) when {total} > {exact(rule.threshold)}"


def row_counts(rule: Rule) -> str:
    rows, guarantee = rule.training.rows, rule.guarantee
    tested = rows.holdout if guarantee.tested and guarantee.basis != "fresh" else guarantee.tested
    return f"fitted on {rows.train:,} rows" + (f", tested on {tested:,} others" if tested else "")


def weights_text(weights: tuple[float, ...], digits: int) -> list[str]:
    return [signed(weight, digits) for weight in weights]


def term_name(term: Term, kinds: Mapping[str, str]) -> str:
    if isinstance(term, Product):
        powers = {factor: term.factors.count(factor) for factor in term.factors}
        return " * ".join(
            _factor_name(factor, kinds[factor.column]) + (f"^{power}" if power > 1 else "")
            for factor, power in powers.items()
        )
    return term.column if isinstance(term, Coded | IsMissing) else term.feature


def _column_name(name: str) -> str:
    """In a formula, a bare position would pass for a number."""
    return f"column {name}" if name.isdecimal() else name


def _factor_name(factor: Factor, kind: str) -> str:
    name = _column_name(factor.column)
    if kind == "date":
        return f"({name} in days since {cell(factor.centre, kind)})"
    if not factor.centre:
        return name
    return f"({name} {'-' if factor.centre > 0 else '+'} {exact(abs(factor.centre))})"


def conditions(term: Term, kinds: Mapping[str, str]) -> list[str]:
    """When each of a term's weights applies."""
    if isinstance(term, Categories):
        groups = [[value or "(missing)" for value in group] for group in term.groups]
        groups[term.other].append("(any other)")
        return [", ".join(group) for group in groups]
    if isinstance(term, Ranges):
        return _range_names(term, kinds[term.column])
    return ["(missing)" if isinstance(term, IsMissing) else "per unit"]


def _range_names(term: Ranges, kind: str) -> list[str]:
    cuts = [cell(cut, kind) for cut in term.cuts]
    over = "after" if kind == "date" else "over"
    lows, highs = ["", *(f"{over} {cut}" for cut in cuts)], [*(f"up to {cut}" for cut in cuts), ""]
    names = [f"{low} {high}".strip() or "any value" for low, high in zip(lows, highs, strict=True)]
    return [*names, "(missing)"][: term.width]


def remarks(rule: Rule) -> list[str]:
    """What the lines of a rule leave unsaid."""
    topics = {
        "Unused": unused_columns(rule),
        "Ignored": ignored_columns(rule),
        "A missing number counts as": _fallbacks(rule),
        "Numbers are held within": _ranges(rule),
        "Terms": [rule.training.features],
        "Learner": [rule.training.learner],
    }
    return [f"{title}: {'; '.join(items)}" for title, items in topics.items() if items]


def _fallbacks(rule: Rule) -> list[str]:
    """What a missing number counts as, in each column where it has no line of its own."""
    kinds, stated = kinds_of(rule), dict[str, str]()
    for term in (part.term for part in rule.formula.terms):
        if isinstance(term, Product):
            stated |= {
                factor.column: cell(factor.fill, kinds[factor.column]) for factor in term.factors
            }
        elif isinstance(term, Ranges) and term.missing <= len(term.cuts):
            stated[term.column] = conditions(term, kinds)[term.missing]
    return [f"{name}: {value}" for name, value in stated.items()]


def _ranges(rule: Rule) -> list[str]:
    kinds, terms = kinds_of(rule), (part.term for part in rule.formula.terms)
    factors = (factor for term in terms if isinstance(term, Product) for factor in term.factors)
    held = {factor.column: factor.within for factor in factors if factor.within}
    return [
        f"{name}: {cell(low, kinds[name])} to {cell(high, kinds[name])}"
        for name, (low, high) in held.items()
    ]


def unused_columns(rule: Rule) -> list[str]:
    used = set(rule.formula.columns)
    return [c.name for c in rule.columns if c.kind != "ignored" and c.name not in used]


def ignored_columns(rule: Rule) -> list[str]:
    roles = (rule.training.group, rule.training.weight)
    return [c.name for c in rule.columns if c.kind == "ignored" and c.name not in roles]
