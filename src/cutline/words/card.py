"""The lines of a rule, in the user's own units and labels."""

from dataclasses import dataclass, replace

from cutline.figures import column_name, exact, signed
from cutline.objectives import Regression, TwoClasses
from cutline.rule.formula import Weighted
from cutline.rule.record import Record
from cutline.terms.base import Kinds
from cutline.terms.ranges import Ranges
from cutline.words.rates import wording


@dataclass(frozen=True)
class Line:
    condition: str
    weights: tuple[float, ...]
    """One per score."""
    rows: int | None
    bad_rate: float | None


@dataclass(frozen=True)
class Entry:
    """A term's lines."""

    name: str
    lines: list[Line]
    part: Weighted


def entries(rule: Record) -> list[Entry]:
    """An entry for each term, in the order in which they are added."""
    kinds, parts = rule.kinds, rule.trusted_formula.terms
    return [Entry(part.term.name(kinds), _lines(part, kinds), part) for part in parts]


def cut_off_entries(rule: Record) -> list[Entry]:
    """What each amount adds to the cut-off, at the ends of its ramps."""
    found = []
    for part in rule.formula.cut_off_terms:
        lines = _lines(part, rule.kinds)
        if isinstance(term := part.term, Ranges) and term.tops and term.tops[:-1] == term.cuts[1:]:
            ends = [f"at {exact(end)}" for end in (term.cuts[0], *term.tops)]
            lines = [replace(line, condition=end) for line, end in zip(lines, ends, strict=False)]
        found.append(Entry(f"(cut-off) {term.name(rule.kinds)}", lines, part))
    return found


def all_entries(rule: Record) -> list[Entry]:
    """The entries of the score, and then those of the cut-off."""
    return entries(rule) + cut_off_entries(rule)


def _lines(part: Weighted, kinds: Kinds) -> list[Line]:
    """A term's lines. Their counts are unknown in format 1, and after an edit."""
    unknown = [None] * part.term.width
    rows = part.rows if len(part.rows) == len(unknown) else unknown
    bad = part.bad if len(part.bad) == len(unknown) else unknown
    rates = [k / n if n and k is not None else None for k, n in zip(bad, rows, strict=True)]
    return list(map(Line, part.conditions(kinds), zip(*part.weights, strict=True), rows, rates))


def heading(rule: Record) -> str:
    target = column_name(rule.target.name)
    match rule.objective:
        case Regression():
            return f"Predict {target} as the sum of"
        case TwoClasses():
            label = rule.target.labels[1].text
            total = "points" if rule.formula.whole_points else "score"
            moves = " + (cut-off)" if rule.formula.cut_off_terms else ""
            passes = f"{total} > {exact(rule.threshold)}{moves}"
            if given := rule.given_score:
                way = ">" if given[1] > 0 else "<"
                passes = f"{column_name(given[0])} {way} {exact(rule.stated_threshold)}"
            return f"{wording(rule.target).accept} ({target} = {label}) when {passes}"
    return f"Predict {target} as the label with the largest score"


def row_counts(rule: Record) -> str:
    rows, guarantee = rule.training.rows, rule.guarantee
    tested = 0 if guarantee.basis == "training" else guarantee.tested
    if not rows.train:
        return f"tested on {tested:,} rows" if tested else ""
    return f"fitted on {rows.train:,} rows" + (f", tested on {tested:,} others" if tested else "")


def weights_text(weights: tuple[float, ...], digits: int) -> list[str]:
    return [signed(weight, digits) for weight in weights]


def remarks(rule: Record) -> list[str]:
    """What the lines of a rule leave unsaid."""
    topics, kinds = dict[str, list[str]](), rule.kinds
    said = (
        remark
        for part in (*rule.formula.terms, *rule.formula.cut_off_terms)
        for remark in part.term.remarks(kinds, part.weights[0])
    )
    for topic, column, text in dict.fromkeys(said):
        topics.setdefault(topic, []).append(f"{column}: {text}")
    topics |= {"Terms": [rule.training.features], "Learner": [rule.training.learner]}
    return keys(rule) + columns_left_out(rule) + _listed(topics)


def fallbacks(rule: Record, part: Weighted) -> list[str]:
    """What one term's lines leave unsaid."""
    has_several = len(part.term.columns) > 1
    return [
        f"{topic} {text} ({column})." if has_several else f"{topic} {text}."
        for topic, column, text in dict.fromkeys(part.term.remarks(rule.kinds, part.weights[0]))
    ]


def columns_left_out(rule: Record) -> list[str]:
    return _listed({"Unused": unused_columns(rule), "Ignored": ignored_columns(rule)})


def _listed(topics: dict[str, list[str]]) -> list[str]:
    return [f"{title}: {'; '.join(items)}" for title, items in topics.items() if items]


def keys(rule: Record) -> list[str]:
    """What a reader needs to know to follow the lines."""
    used = set(rule.formula.columns)
    times = dict.fromkeys(c.before for c in rule.columns if c.before and c.name in used)
    said = [f"Dates count as days before {time}." for time in times]
    if rule.formula.cut_off_terms:
        said.append("The cut-off moves evenly between the amounts shown.")
    return said


def unused_columns(rule: Record) -> list[str]:
    used = set(rule.formula.columns)
    return [c.name for c in rule.columns if c.is_input and c.name not in used]


def ignored_columns(rule: Record) -> list[str]:
    roles = (*rule.training.groups, rule.training.weight, rule.training.by)
    return [c.name for c in rule.columns if c.kind == "ignored" and c.name not in roles]
