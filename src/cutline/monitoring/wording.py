"""A monitor's findings in sentences and tables."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from cutline.errors import is_a_command
from cutline.figures import figure, or_dash, percent, signed, visible
from cutline.monitoring.betting import Claim, is_labelled
from cutline.monitoring.findings import ALL_ROWS, Findings
from cutline.monitoring.stability import LARGE_SHIFT
from cutline.rule.target import Target
from cutline.words.rates import is_floor, short_name, wording
from cutline.words.screen import aligned, wrapped
from cutline.words.segments import measure_text

Table = list[list[str]]
_Layout = dict[str, tuple[str, Callable[[Any], str]]]
"""By a frame's column, its heading and how its values are shown."""

_MOST_ON_SCREEN = 24
_MANY = 0.1


def measure_name(measure: str, target: Target) -> str:
    return "outside the band" if measure == "band" else short_name(measure, target)


def _shown(measure: str, target: Target) -> Callable[..., str]:
    return percent if measure == "band" else measure_text(measure, target)


def _promise(claim: Claim, target: Target) -> str:
    limit = "at least" if is_floor(claim.measure, target) else "at most"
    bound = _shown(claim.measure, target)(claim.bound, up=True)
    return f"{measure_name(claim.measure, target)} {limit} {bound}"


def _when(row: dict[str, Any]) -> str:
    return "over all rows" if row["period"] == ALL_ROWS else f"in {row['period']}"


def _shifted(row: dict[str, Any]) -> str:
    if row["psi"] < LARGE_SHIFT:
        return f"shifted {_when(row)}, among its less common values"
    return f"shifted {_when(row)} (stability index {_index(row['psi'])})"


def _index(psi: float) -> str:
    return f"{psi:.2f}"


def _broken_bounds(findings: Findings) -> list[str]:
    said, target = [], findings.rule.target
    for row in findings.periods.filter("bound_broken").head(1).to_dicts():
        is_dated = row["period"] != ALL_ROWS and findings.counting.unit.name == "row"
        whose = f"The outcomes up to {row['period']}" if is_dated else "The outcomes"
        said.append(f"{whose} contradict the guarantee ({_promise(findings.claim, target)}).")
    for claim in findings.others_broken:
        said.append(f"The outcomes contradict the guarantee ({_promise(claim, target)}).")
    for row in findings.segments.to_dicts():
        if row["alarm"]:
            promise = _promise(replace(findings.claim, bound=row["bound"]), target)
            said.append(f"The outcomes of {row['value']!r} contradict its bound ({promise}).")
    return said


def alarms(findings: Findings) -> list[str]:
    """Each kind of alarm, at the first period that shows it."""
    said, periods = _broken_bounds(findings), findings.periods
    moved = periods.filter(pl.col("score_shifted") | pl.col("decisions_shifted"))
    for row in moved.head(1).to_dicts():
        cause = f" Column {row['moved_most']!r} moved it most." if row["moved_most"] else ""
        if row["score_shifted"]:
            said.append(f"The score {_shifted(row)}.{cause}")
        else:
            share = f"The share {wording(findings.rule.target).accepted}"
            said.append(f"{share} moved to {percent(row['accepted'])} {_when(row)}.{cause}")
    shifted = findings.history.filter("alarm").unique("column", keep="first", maintain_order=True)
    return said + [_column_alarm(row) for row in shifted.to_dicts()]


def _column_alarm(row: dict[str, Any]) -> str:
    signs = {
        "outside": "are outside the training range",
        "unseen": "are unknown to the rule",
        "gaps": "are missing",
    }
    odd = max(signs, key=lambda key: row[key] or 0)
    sign = f" {percent(row[odd])} of its values {signs[odd]}." if (row[odd] or 0) >= _MANY else ""
    return f"Column {row['column']!r} {_shifted(row)}.{sign}"


def notes(findings: Findings) -> list[str]:
    """What was tested, and what could not be."""
    if not findings.can_alarm:
        return ["Pairs of subjects raise no alarm. Test them with `cutline certify`."]
    said, rule = _outcome_notes(findings), findings.rule
    whole = findings.periods.row(-1, named=True)
    if whole["moved_most"] and not findings.periods["score_shifted"].any():
        said.append(f"Column {whole['moved_most']!r} moved the mean score most.")
    rows = rule.training.rows
    if rows.unlabelled > _MANY * rows.total and findings.history["alarm"].any():
        said.append(
            f"{rows.unlabelled:,} rows of the training table had no label, and are not compared "
            "with. If they were unlike the others, as declined applicants are, so are these."
        )
    if not any(map(findings.column_reference, findings.counting.bins)) and rule.formula.columns:
        compared = "only its decisions are" if findings.score_reference else "nothing is"
        said.append(
            f"This rule keeps no counts of its training rows, so {compared} compared with earlier "
            "rows. Fit it again to get each column's stability."
        )
    return [
        *said,
        f"A stability index raises an alarm from {LARGE_SHIFT}, if chance cannot explain it.",
    ]


def _outcome_notes(findings: Findings) -> list[str]:
    claim, rule, unit = findings.claim, findings.rule, findings.counting.unit.name
    if not findings.has_outcomes:
        return [f"No row has an outcome in {rule.target.name!r}, so the guarantee was not tested."]
    said = []
    if claim.measure != rule.guarantee.measure:
        accepted = wording(rule.target).accepted
        said.append(f"Mostly {accepted} rows have outcomes, so the figures are of those.")
    if claim.bound is None:
        return [*said, "The rule has no bound to test. Get one with `cutline certify`."]
    needed, promise = figure(findings.evidence_needed, 2), _promise(claim, rule.target)
    said.append(f"Evidence against the guarantee ({promise}) raises an alarm from {needed}.")
    rows = pl.col("rows") * claim.counted
    if unknown := findings.ledger.select((rows * ~is_labelled).sum()).item():
        said.append(
            f"In that test, {unknown:,} rows with no outcome count as decided rightly, which "
            "delays an alarm. If the others are a random sample, give only those."
        )
    if unit != "row":
        said.append(f"Each {unit} counts once, with all its rows, in its first period.")
    return said


def _table(frame: pl.DataFrame, layout: _Layout) -> Table:
    """The columns of a frame that have any value, each with its heading and its way to be shown."""
    kept = {
        key: own for key, own in layout.items() if key in frame and frame[key].is_not_null().any()
    }
    rows = [
        [or_dash(row[key], shown) for key, (_, shown) in kept.items()] for row in frame.to_dicts()
    ]
    return [[heading for heading, _ in kept.values()], *rows]


def _count(rows: int) -> str:
    return f"{rows:,}"


def _mark(alarm: bool) -> str:
    return "ALARM" if alarm else ""


def _evidence(evidence: float) -> str:
    if evidence > 1000:
        return "over 1,000"
    return "under 1" if evidence < 1 else figure(evidence, 2)


def _results(findings: Findings) -> _Layout:
    layout: _Layout = {
        "rows": ("rows", _count),
        "accepted": (wording(findings.rule.target).accepted, percent),
        "psi": ("stability", _index),
    }
    if findings.has_outcomes:
        measure, target = findings.claim.measure, findings.rule.target
        layout["labelled"] = "outcomes", _count
        layout["estimate"] = measure_name(measure, target), _shown(measure, target)
    return layout


def periods_table(findings: Findings, periods: pl.DataFrame) -> Table:
    """The periods as text, below a row for the rows that tested the rule."""
    last: _Layout = {"evidence": ("evidence", _evidence), "alarm": ("", _mark)}
    heading, *rows = _table(periods, {"period": ("", str)} | _results(findings) | last)
    guarantee = findings.rule.guarantee
    if len(guarantee.counts) == 2 and guarantee.tested:
        name = "(training rows)" if guarantee.basis == "training" else "(tested rows)"
        accepted = percent((guarantee.counts[0][1] + guarantee.counts[1][1]) / guarantee.tested)
        before = [name, _count(guarantee.tested), accepted, *[""] * len(heading)]
        rows.insert(0, before[: len(heading)])
    return [heading, *rows]


def columns_table(findings: Findings, columns: pl.DataFrame) -> Table:
    moved = "points moved" if findings.rule.formula.whole_points else "score moved"
    shares = {"gaps": "missing", "unseen": "unknown", "outside": "out of range"}
    layout: _Layout = {"column": ("", str), "psi": ("stability", _index)}
    layout |= {key: (heading, lambda share: percent(share, 2)) for key, heading in shares.items()}
    return _table(
        columns, layout | {"points": (moved, lambda own: signed(own, 2)), "alarm": ("", _mark)}
    )


def segments_table(findings: Findings) -> Table:
    bound = partial(_shown(findings.claim.measure, findings.rule.target), up=True)
    first: _Layout = {"value": (findings.counting.by_name, str)}
    last: _Layout = {"bound": ("its bound", bound), "alarm": ("", _mark)}
    return _table(findings.segments, first | _results(findings) | last)


def screen(alarms: list[str], tables: dict[str, Table], notes: list[str]) -> str:
    """The findings as text, with the latest periods and the least stable columns."""
    way = "--report or --json" if is_a_command() else "its tables"
    lines = wrapped([f"ALARM: {alarm}" for alarm in alarms] or ["No alarm."])
    for title, (heading, *rows) in tables.items():
        hidden = 0 if title == "Segments" else max(len(rows) - _MOST_ON_SCREEN, 0)
        rows = rows[hidden:] if title == "Periods" else rows[: len(rows) - hidden]
        more = [f"  ... {hidden:,} more (see {way})"] if hidden else []
        lines += ["", *aligned([heading, *rows], 1), *more]
    return "\n".join(map(visible, [*lines, "", *wrapped(notes)]))
