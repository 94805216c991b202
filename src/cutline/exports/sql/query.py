"""The query, in layers: read the cells, add up the terms, rank the reasons, decide."""

import csv
import re
from collections.abc import Iterator, Sequence

from cutline.errors import CutlineError
from cutline.exports.request import Request
from cutline.exports.sql.base import Dialect, case
from cutline.exports.sql.expressions import Writer
from cutline.rule.record import EDITED
from cutline.rule.target import Label
from cutline.tables.columns import distinct_names

_TERMS_PER_LAYER = 450
"""SQLite and DuckDB limit the depth of an expression to 1,000. Brackets would change the order
of addition, so a long sum is carried on by an outer SELECT."""

_MOST_TERMS_MERGED = 40
"""A planner that merges the layers can use an index on a kept column, but it copies the reading
of a cell to each use. With more terms than this, that takes too much memory."""

_MOST_COLUMNS = 1600
_MOST_ARGUMENTS = 50
_MOST_LOG_ODDS = 700.0

Layer = list[str]


def to_sql(request: Request, dialect: Dialect, table: str, keep: Sequence[str]) -> str:
    writer = Writer(request.rule, dialect)
    kept = [f"k{at}" for at in range(len(keep))]
    cells = writer.cells() + [f"{writer.source(name)} AS k{at}" for at, name in enumerate(keep)]
    layers = [cells, *_sums(request, writer, kept), *_ranks(request, dialect)]
    results = _results(request, dialect) + list(zip(keep, kept, strict=True))
    names = distinct_names(name for name, _ in results)
    plain = {"prediction", "score", "cut_off", "probability", *request.reason_names}
    names = [name if name in plain else dialect.identifier(name) for name in names]
    last = [f"{sql} AS {name}" for name, (_, sql) in zip(names, results, strict=True)]
    source = f"{_table(dialect, table)} AS t"
    if request.reasons:
        query = _chained(layers, last, source, dialect)
    else:
        fence = dialect.fence if len(request.rule.formula.terms) > _MOST_TERMS_MERGED else ""
        query = _nested([*layers, last], source, fence)
    return f"-- There is no bound: {EDITED}.\n{query}" if request.rule.edited else query


def _table(dialect: Dialect, name: str) -> str:
    steps = next(csv.reader([name], delimiter="."), [])
    if not steps or not all(steps):
        raise CutlineError(f"{name!r} is no table name. Give name or schema.name.")
    return ".".join(map(dialect.identifier, steps))


def _sums(request: Request, writer: Writer, kept: list[str]) -> Iterator[Layer]:
    """The layers that add up the terms.

    The last of these layers also has the cut-off, and each reason's loss and words.
    """
    formula, dialect = request.rule.formula, writer.dialect
    sums = [dialect.as_float(dialect.number(start)) for start in formula.intercepts]
    for first in range(0, max(len(formula.terms), 1), _TERMS_PER_LAYER):
        parts = formula.terms[first : first + _TERMS_PER_LAYER]
        layer = [
            "\n  + ".join([own, *(writer.sql(part.lowered(k)) for part in parts)]) + f" AS s{k}"
            for k, own in enumerate(sums)
        ]
        sums = [f"s{k}" for k in range(len(sums))]
        if later := formula.terms[first + _TERMS_PER_LAYER :]:
            needed = [n for part in (*later, *formula.cut_off_terms) for n in part.term.columns]
            carried = dict.fromkeys(formula.columns if request.reasons else needed)
            yield [*layer, *map(writer.alias.__getitem__, carried), *kept]
    if formula.cut_off_terms:
        added = (writer.sql(part.lowered(0)) for part in formula.cut_off_terms)
        layer.append(" + ".join([dialect.number(formula.threshold), *added]) + " AS cut")
    for at, reason in enumerate(request.possible):
        layer.append(f"{dialect.as_float(writer.sql(reason.lost))} AS lost{at}")
        layer.append(f"{writer.sql(reason.which, reason.texts)} AS text{at}")
    yield [*layer, *kept]


def _ranks(request: Request, dialect: Dialect) -> Iterator[Layer]:
    """A layer for each rank, which finds the largest loss that is still left."""
    reasons = range(len(request.possible))
    for rank in range(min(request.reasons, len(reasons))):
        given = ", ".join(f"worst{own}" for own in range(rank))
        left = [case([(f"{at} IN ({given})", "0")] if rank else [], f"lost{at}") for at in reasons]
        arms = " ".join(f"WHEN {own} THEN {at}" for at, own in enumerate(left))
        yield [
            "*",
            f"CASE {_largest(dialect, ['0', *left])} WHEN 0 THEN -1 {arms} END AS worst{rank}",
        ]


def _results(request: Request, dialect: Dialect) -> list[tuple[str, str]]:
    rule = request.rule
    sums = names = [f"s{k}" for k in range(rule.objective.n_scores)]
    if any(part.term.is_per_unit for part in rule.formula.terms):  # No other term can overflow.
        sums = list(map(dialect.finite, sums))
    labels, score = [_label(dialect, own) for own in rule.target.labels], _largest(dialect, sums)
    cut_off = "cut" if rule.formula.cut_off_terms else dialect.number(rule.threshold)
    if len(labels) == 2:
        prediction = case([(f"{sums[0]} > {cut_off}", labels[1])], labels[0])
    else:
        arms = " ".join(
            f"WHEN {own} THEN {label}" for own, label in zip(sums, labels, strict=False)
        )
        prediction = f"CASE {score} {arms} END" if labels else score
    results = [("prediction", prediction), ("score", score)]
    if rule.formula.cut_off_terms:
        results.append(("cut_off", cut_off))
    results += zip(request.probability_names, _probabilities(request, dialect, names), strict=True)
    is_adverse = f"s0 {'>' if rule.target.flags else '<='} {cut_off}"
    for rank, name in enumerate(request.reason_names):
        arms = " ".join(f"WHEN {at} THEN text{at}" for at in range(len(request.possible)))
        text = f"CASE worst{rank} {arms} END" if rank < len(request.possible) else "NULL"
        results.append((name, text if request.all_reasons else case([(is_adverse, text)], "NULL")))
    return results


def _probabilities(request: Request, dialect: Dialect, sums: list[str]) -> list[str]:
    """The SQL of each probability.

    The exponent is held to a range, as some databases take an overflow for an error.
    """
    if not (found := request.calibration):
        return []

    def odds(log_odds: str) -> str:
        return f"EXP({dialect.clamped(log_odds, -_MOST_LOG_ODDS, _MOST_LOG_ODDS)})"

    slope = dialect.number(found.slope)
    if len(sums) == 1:
        return [f"1 / (1 + {odds(f'-({slope} * s0 + {dialect.number(found.offset)})')})"]
    return [
        f"1 / ({' + '.join(odds(f'{slope} * ({other} - {own})') for other in sums)})"
        for own in sums
    ]


def _largest(dialect: Dialect, values: list[str]) -> str:
    if len(values) > _MOST_ARGUMENTS:
        runs = range(0, len(values), _MOST_ARGUMENTS)
        values = [_largest(dialect, values[at : at + _MOST_ARGUMENTS]) for at in runs]
    return values[0] if len(values) == 1 else f"{dialect.largest}({', '.join(values)})"


def _label(dialect: Dialect, label: Label) -> str:
    if isinstance(label.value, str):
        return dialect.text(label.value)
    if isinstance(label.value, float):
        return dialect.as_float(dialect.number(label.value))
    return dialect.truth[label.value] if isinstance(label.value, bool) else str(label.value)


def _nested(layers: list[Layer], source: str, fence: str) -> str:
    for at, layer in enumerate(layers):
        query = _select(layer, source)
        source = f"(\n{_indented(query + fence)}\n) AS layer{at}"
    return query


def _chained(layers: list[Layer], last: Layer, source: str, dialect: Dialect) -> str:
    """The layers as a WITH clause.

    With reasons there are too many layers to nest, and each is worth working out only once.
    """
    steps = []
    for at, layer in enumerate(layers):
        steps.append(f"cutline_{at} AS (\n{_indented(_select(layer, source) + dialect.fence)}\n)")
        source = f"cutline_{at}"
    return "WITH " + ",\n".join(steps) + "\n" + _select(last, source)


def _select(columns: Sequence[str], source: str) -> str:
    if len(columns) > _MOST_COLUMNS:
        raise CutlineError(
            f"This rule needs more than the {_MOST_COLUMNS:,} columns of an SQL query."
        )
    return "SELECT\n" + _indented(",\n".join(columns or ["1 AS one"])) + f"\nFROM {source}"


def _indented(text: str) -> str:
    """Only at line breaks outside quotes, since a name may hold one."""
    quoted = r"""("[^"]*"|'[^']*'|`[^`]*`|\[(?:[^\]]|\]\])*\])|\n"""
    return re.sub(quoted, lambda found: found[1] or "\n  ", "  " + text)
