"""A monitor's findings in sentences and tables."""

from collections.abc import Callable
from typing import Any

import polars as pl

from cutline.figures import figure, percent, signed, visible
from cutline.monitoring.betting import is_labelled
from cutline.monitoring.findings import ALL_ROWS, Findings
from cutline.monitoring.stability import LARGE_SHIFT
from cutline.words.rates import is_floor, short_name, wording
from cutline.words.screen import aligned, wrapped
from cutline.words.segments import measure_text

Table = list[list[str]]

_MOST_ON_SCREEN = 24


def measure_name(findings: Findings) -> str:
    measure = findings.claim.measure
    return "outside the band" if measure == "band" else short_name(measure, findings.rule.target)


def _shown(findings: Findings) -> Callable[..., str]:
    measure = findings.claim.measure
    return percent if measure == "band" else measure_text(measure, findings.rule.target)


def _promise(findings: Findings, bound: float) -> str:
    limit = "at least" if is_floor(findings.claim.measure, findings.rule.target) else "at most"
    return f"{measure_name(findings)} {limit} {_shown(findings)(bound, up=True)}"


def _shifted(row: dict[str, Any]) -> str:
    when = "over all rows" if row["period"] == ALL_ROWS else f"in {row['period']}"
    return f"shifted {when} (stability index {_index(row['psi'])})"


def _index(psi: float) -> str:
    return f"{psi:.2f}"


def alarms(findings: Findings) -> list[str]:
    """Each kind of alarm, at the first period that shows it."""
    said, periods = [], findings.periods
    for row in periods.filter("bound_broken").head(1).to_dicts():
        promise = _promise(findings, findings.claim.bound or 0.0)
        by = "" if row["period"] == ALL_ROWS else f" up to {row['period']}"
        said.append(f"The outcomes{by} contradict the rule's guarantee ({promise}).")
    for row in findings.segments.to_dicts():
        if row["alarm"]:
            promise = _promise(findings, row["bound"])
            said.append(f"The outcomes of {row['value']!r} contradict its bound ({promise}).")
    for row in periods.filter("score_shifted").head(1).to_dicts():
        cause = f" Column {row['moved_most']!r} moved it most." if row["moved_most"] else ""
        said.append(f"The score {_shifted(row)}.{cause}")
    shifted = findings.history.filter("alarm").unique("column", keep="first", maintain_order=True)
    return said + [_column_alarm(row) for row in shifted.to_dicts()]


def _column_alarm(row: dict[str, Any]) -> str:
    signs = {
        "outside": "are outside the training range",
        "unseen": "are unknown to the rule",
        "gaps": "are missing",
    }
    odd = max(signs, key=lambda key: row[key] or 0)
    sign = f" {percent(row[odd])} of its values {signs[odd]}." if (row[odd] or 0) >= 0.1 else ""
    return f"Column {row['column']!r} {_shifted(row)}.{sign}"


def notes(findings: Findings) -> list[str]:
    """What was tested, and what could not be."""
    said, rule, whole = (
        _outcome_notes(findings),
        findings.rule,
        findings.periods.row(-1, named=True),
    )
    if not findings.can_alarm:
        return ["Pairs of subjects raise no alarm. Test them with `cutline certify`."]
    if whole["moved_most"] and not findings.periods["score_shifted"].any():
        said.append(f"Column {whole['moved_most']!r} moved the mean score most.")
    if not any(map(findings.column_reference, findings.counting.bins)) and rule.formula.columns:
        said.append(
            "This rule keeps no counts of its training rows, so only its decisions are compared. "
            "Fit it again to get each column's stability."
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
        said.append(
            f"Mostly {wording(rule.target).accepted} rows have outcomes, so only those were tested."
        )
    if claim.bound is None:
        return [
            *said,
            "The rule has no bound to test these outcomes against. Get one with `cutline certify`.",
        ]
    needed, promise = figure(findings.evidence_needed), _promise(findings, claim.bound)
    said.append(f"Evidence against the guarantee ({promise}) raises an alarm from {needed}.")
    if findings.ledger.select((claim.counted & ~is_labelled).any()).item():
        said.append("A row with no outcome yet counts as decided rightly.")
    if unit != "row":
        said.append(f"Each {unit} counts once, in its first period.")
    return said


def _table(frame: pl.DataFrame, layout: dict[str, tuple[str, Callable[[Any], str]]]) -> Table:
    """The columns of a frame that have any value, each with its heading and its way to be shown."""
    kept = {
        key: own for key, own in layout.items() if key in frame and frame[key].is_not_null().any()
    }
    rows = [
        ["-" if row[key] is None else shown(row[key]) for key, (_, shown) in kept.items()]
        for row in frame.to_dicts()
    ]
    return [[heading for heading, _ in kept.values()], *rows]


def _count(rows: int) -> str:
    return f"{rows:,}"


def _mark(alarm: bool) -> str:
    return "ALARM" * alarm


def _evidence(evidence: float) -> str:
    return "over 1,000" if evidence > 1000 else "under 1" if evidence < 1 else figure(evidence, 2)


def _results(findings: Findings) -> dict[str, tuple[str, Callable[[Any], str]]]:
    layout: dict[str, tuple[str, Callable[[Any], str]]] = {
        "rows": ("rows", _count),
        "accepted": (wording(findings.rule.target).accepted, percent),
        "psi": ("stability", _index),
    }
    if findings.has_outcomes:
        layout |= {
            "labelled": ("outcomes", _count),
            "estimate": (measure_name(findings), _shown(findings)),
        }
    return layout


def periods_table(findings: Findings, periods: pl.DataFrame) -> Table:
    """The first row is of the rows that tested the rule."""
    last: dict[str, Any] = {"evidence": ("evidence", _evidence), "alarm": ("", _mark)}
    heading, *rows = _table(periods, {"period": ("", str)} | _results(findings) | last)
    guarantee, before = findings.rule.guarantee, {}
    if len(guarantee.counts) == 2 and guarantee.tested:
        accepted = percent((guarantee.counts[0][1] + guarantee.counts[1][1]) / guarantee.tested)
        before = {0: "(tested rows)", 1: _count(guarantee.tested), 2: accepted}
    return [heading, *[[before.get(at, "") for at in range(len(heading))]] * bool(before), *rows]


def columns_table(findings: Findings, columns: pl.DataFrame) -> Table:
    moved = "points moved" if findings.rule.formula.whole_points else "score moved"
    shares = {"gaps": "missing", "unseen": "unknown", "outside": "out of range"}
    layout: dict[str, Any] = {"column": ("", str), "psi": ("stability", _index)}
    layout |= {key: (heading, lambda share: percent(share, 2)) for key, heading in shares.items()}
    return _table(
        columns, layout | {"points": (moved, lambda own: signed(own, 2)), "alarm": ("", _mark)}
    )


def segments_table(findings: Findings) -> Table:
    last: dict[str, Any] = {
        "bound": ("its bound", lambda own: _shown(findings)(own, up=True)),
        "alarm": ("", _mark),
    }
    return _table(
        findings.segments, {"value": (findings.counting.by_name, str)} | _results(findings) | last
    )


def screen(alarms: list[str], tables: dict[str, Table], notes: list[str]) -> str:
    """With the latest periods, and the least stable columns."""
    lines = wrapped([f"ALARM: {alarm}" for alarm in alarms] or ["No alarm."])
    for title, (heading, *rows) in tables.items():
        hidden = max(len(rows) - _MOST_ON_SCREEN, 0) * (title != "Segments")
        rows = rows[hidden:] if title == "Periods" else rows[: len(rows) - hidden]
        more = [f"  ... {hidden:,} more (see --report or --json)"] * bool(hidden)
        lines += ["", *aligned([heading, *rows], 1), *more]
    return "\n".join(map(visible, [*lines, "", *wrapped(notes)]))
