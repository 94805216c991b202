"""One self-contained HTML page about a rule, for a reviewer."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from cutline import notebook
from cutline.certifying.certify import Tested
from cutline.figures import exact, figure, signed, visible
from cutline.monitoring.result import Monitoring
from cutline.monitoring.stability import LARGE_SHIFT
from cutline.monitoring.wording import measure_name
from cutline.objectives import Regression
from cutline.report import charts, history, plots, tables
from cutline.report.lines import TermFigures, card_figures
from cutline.report.style import as_svg, styled
from cutline.report.validation import Validation, validate
from cutline.rule.guarantee import Guarantee
from cutline.rule.record import Record
from cutline.tables.chunk import Chunk
from cutline.words import card, claims, segments
from cutline.words.rates import is_floor, wording

Named = Iterator[tuple[str, Figure]]


def page(tested: Tested, command: str) -> str:
    rule, rows = tested.rule, tested.evidence.tested_rows()
    found, has_two = validate(tested, rows), len(rule.target.labels) == 2
    with styled(font_size=10):
        ranking, cut_offs = _inline(_ranking(rule, found)), _inline(_cut_offs(rule, found))
        others = _inline(_others(tested, rows))
    return _rendered(
        "tested.html",
        rule,
        tested.guarantee,
        found.card,
        command,
        mistakes=claims.mistakes_table(rule.guarantee, rule.target, rule.goal),
        segments=segments.segments_table(rule.guarantee, rule.target),
        segment_sentences=segments.segment_sentences(rule.guarantee),
        discrimination=tables.discrimination(rule, found),
        gains=tables.gains(rule, found.bands) if found.bands else [],
        reasons=tables.reasons(found),
        adverse=tables.adverse(rule) if has_two else "",
        coverage=tables.coverage(found),
        ranking=ranking,
        cut_offs=cut_offs,
        others=others,
    )


def trend_pictures(result: Monitoring) -> list[tuple[str, str]]:
    """Each one's name and address."""
    with styled(font_size=10):
        return _inline(_trends(result))


def monitor_page(result: Monitoring, command: str) -> str:
    rule, trends = result.findings.rule, trend_pictures(result)
    return _rendered(
        "monitor.html",
        rule,
        rule.guarantee,
        card_figures(rule),
        command,
        result=result,
        trends=trends,
    )


def _rendered(
    template: str,
    rule: Record,
    guarantee: Guarantee,
    terms: list[TermFigures],
    command: str,
    **more: Any,
) -> str:
    environment = Environment(
        loader=PackageLoader("cutline.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    environment.filters |= {
        "figure": figure,
        "exact": exact,
        "signed": signed,
        "polyline": _polyline,
    }
    environment.filters["bad_rate"] = partial(tables.bad_rate_text, rule)
    has_two = len(rule.target.labels) == 2
    return environment.get_template(template).render(
        rule=rule,
        heading=card.heading(rule),
        row_counts=card.row_counts(rule),
        sentences=claims.sentences(guarantee, rule.target, rule.goal),
        cautions=claims.cautions(rule),
        terms=terms,
        moves=card.cut_off_entries(rule),
        remarks=card.keys(rule) + card.columns_left_out(rule),
        rate_name=charts.rate_name(rule).capitalize() if has_two else None,
        made=history.how_it_was_made(rule),
        rests_on=history.what_the_claims_rest_on(rule),
        command=command,
        **more,
    )


def _polyline(curve: list[float]) -> str:
    """The points of a small SVG line, 80 wide and 20 high."""
    heights = 19 - 18 * (np.array(curve) - min(curve)) / (np.ptp(curve) or 1)
    return " ".join(
        f"{x:.0f},{y:.1f}" for x, y in zip(np.linspace(0, 80, len(curve)), heights, strict=True)
    )


def _ranking(rule: Record, found: Validation) -> Named:
    if found.tested and found.error_curve:
        name, draw = ("DET curve", charts.det) if rule.goal.cap else ("ROC curve", charts.roc)
        yield name, draw(rule, found.error_curve, found.tested)
    if any(band.predicted is not None for band in found.bands):
        yield "Calibration", charts.calibration(rule, found.bands)


def _cut_offs(rule: Record, found: Validation) -> Named:
    if found.cut_offs and found.cut_offs.cut_off:
        yield (
            "Acceptance and bad rate against cut-off",
            charts.rates_by_cut_off(rule, found.cut_offs),
        )
        yield "Cost against cut-off", charts.cost_by_cut_off(rule, found.cut_offs)


def _others(tested: Tested, rows: Chunk) -> Named:
    if isinstance(tested.rule.objective, Regression) and len(rows):
        yield "Residuals", plots.residuals(tested.rule, rows)
    if tested.sample and plots.has_boundary(tested.rule):
        yield "The boundary", plots.boundary(tested.rule, tested.sample)


def _trends(result: Monitoring) -> Named:
    periods, target = result.periods, result.findings.rule.target
    estimate, bound = periods["estimate"], result.bound
    if is_floor(result.measure, target):
        estimate, bound = 1 - estimate, bound and 1 - bound
    lines = {
        f"Share {wording(target).accepted}": (periods["accepted"], None, True),
        "Stability of the score": (periods["psi"], ("a large shift", LARGE_SHIFT), False),
        measure_name(result.measure, target).capitalize(): (
            estimate,
            ("the bound", bound) if bound else None,
            result.measure != "cost",
        ),
    }
    for title, (values, level, is_share) in lines.items():
        if values.count() > 1:
            yield title, charts.by_period(title, periods["period"], values, level, is_share)


def _inline(figures: Named) -> list[tuple[str, str]]:
    return [(name, notebook.address(as_svg(drawn), "svg+xml")) for name, drawn in figures]
