"""The figures of a report, which `--json` gives too. Bounds apart, all are estimates."""

import msgspec
import numpy as np

from cutline.applying.reasons import worst_columns
from cutline.certifying.certify import Tested
from cutline.objectives import Regression, TwoClasses
from cutline.report import ranking
from cutline.report.aggregates import FEWEST
from cutline.report.lines import TermFigures, card_figures
from cutline.rule.record import Record
from cutline.tables.chunk import Chunk
from cutline.terms.round_numbers import quantile_cuts
from cutline.words.reasons import possible_reasons

REASONS_COUNTED = 3


class ReasonFigures(msgspec.Struct):
    column: str
    first: float
    """The share of rejected rows whose first reason it is."""
    among_first_three: float


class Coverage(msgspec.Struct):
    """The tested rows with a prediction over `over` and up to `up_to`."""

    over: float | None
    up_to: float | None
    rows: int
    covered: float | None
    """The share of them within the band."""
    in_own_interval: float | None
    mean_error: float
    root_mean_square: float


class Validation(msgspec.Struct):
    card: list[TermFigures]
    training: ranking.Discrimination | None = None
    tested: ranking.Discrimination | None = None
    error_curve: ranking.ErrorCurve | None = None
    bands: list[ranking.Band] = []  # msgspec copies it.
    cut_offs: ranking.CutOffs | None = None
    reasons: list[ReasonFigures] = []
    coverage: list[Coverage] = []


def validate(tested: Tested, rows: Chunk | None = None) -> Validation:
    """The figures of a tested rule. `rows` is `Evidence.tested_rows`, if that is at hand."""
    rule, tally = tested.rule, tested.evidence.tallies[0]
    found = Validation(card_figures(rule), ranking.on_training_rows(rule))
    if not len(tally.count) or rule.objective.n_scores > 1:
        return found
    rows = tested.evidence.tested_rows() if rows is None else rows
    if isinstance(rule.objective, TwoClasses):
        found.tested, found.error_curve = ranking.on_tested_rows(tally)
        found.bands, found.cut_offs = ranking.bands(tested), ranking.cut_offs(rule, tally)
        found.reasons = _reasons(rule, rows)
    elif isinstance(rule.objective, Regression):
        found.coverage = _coverage(rule, rows)
    return found


def _reasons(rule: Record, rows: Chunk) -> list[ReasonFigures]:
    decided = rule.objective.decide(rule.formula.scores(rows), rule.formula.cut_offs(rows))
    adverse = rows.take(np.flatnonzero(decided == rule.target.flags))
    if len(adverse) < FEWEST or len(rule.formula.terms) < 2:
        return []
    possible = possible_reasons(rule)
    worst = worst_columns(possible, adverse, REASONS_COUNTED)
    given = ((reason.column, worst == at) for at, reason in enumerate(possible))
    found = (
        ReasonFigures(name, float(own[0].mean()), float(own.any(axis=0).mean()))
        for name, own in given
        if own.any()
    )
    return sorted(found, key=lambda own: (-own.first, -own.among_first_three))


def _coverage(rule: Record, rows: Chunk) -> list[Coverage]:
    """The errors, and the share of them that is covered, in each fifth of the predictions."""
    predicted, band = rule.formula.scores(rows)[0], rule.guarantee.bound
    errors, cuts = rows.numbers[rule.target.name] - predicted, quantile_cuts(np.sort(predicted), 5)
    has_own = rule.guarantee.interval is not None and rule.guarantee.interval.bound is not None
    half = rule.interval_around(predicted)[1] - predicted if has_own else None
    place, ends, found = np.searchsorted(cuts, predicted), [None, *cuts.tolist(), None], []
    for at in np.flatnonzero(np.bincount(place) >= FEWEST).tolist():
        own = errors[place == at]
        covered = None if band is None else float(np.mean(np.abs(own) <= band))
        in_own = None if half is None else float(np.mean(np.abs(own) <= half[place == at]))
        size = float(np.linalg.norm(own) / np.sqrt(len(own)))
        found.append(
            Coverage(ends[at], ends[at + 1], len(own), covered, in_own, float(own.mean()), size)
        )
    return found
