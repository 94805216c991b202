"""The one pass over new rows: counts per period, which add across chunks."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from cutline import limits
from cutline.certifying.labels import check_labelled
from cutline.certifying.scope import segment_keys, segment_spellings
from cutline.certifying.split import Unit
from cutline.certifying.tally import rounded_up
from cutline.monitoring.periods import Calendar
from cutline.rule.bins import Bins
from cutline.rule.record import Record
from cutline.rule.training import Profile
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column

_DROPPED_BITS = 44
"""Losses in money are rounded down to 9 bits, so that few are distinct."""
_KINDS = 8
ACCEPTED, LABELLED, WRONG = 1, 2, 4
"""The bits of a row's `kind` in the ledger."""


@dataclass(frozen=True)
class PeriodCounts:
    """What one period's rows held."""

    scores: np.ndarray
    """The rows in each band of the score."""
    columns: np.ndarray
    """The rows in each bin of each column, end to end."""
    points: np.ndarray
    """The sum of what each column (first axis) gave each score."""

    def __add__(self, other: "PeriodCounts") -> "PeriodCounts":
        return PeriodCounts(
            self.scores + other.scores, self.columns + other.columns, self.points + other.points
        )


@dataclass(frozen=True)
class Counts:
    periods: dict[float, PeriodCounts]
    ledgers: list[pl.DataFrame]
    """The `rows` of each `period`, `segment`, `case` (0 for single rows), `kind` and `loss`."""
    segments: Counter[tuple[int, str]]

    def __add__(self, other: "Counts") -> "Counts":
        both = self.periods.keys() & other.periods.keys()
        added = {key: self.periods[key] + other.periods[key] for key in both}
        periods = self.periods | other.periods | added
        limits.PERIODS.check(len(periods), "The column of times")
        ledgers = self.ledgers + other.ledgers
        if sum(map(len, ledgers[1:])) > max(len(ledgers[0]), 10_000):
            ledgers = [_pooled(pl.concat(ledgers))]
        return Counts(periods, ledgers, self.segments + other.segments)

    @property
    def ledger(self) -> pl.DataFrame:
        return _pooled(pl.concat(self.ledgers)).sort(pl.all())


def _pooled(ledger: pl.DataFrame) -> pl.DataFrame:
    return ledger.group_by(pl.exclude("rows")).agg(pl.col("rows").sum())


@dataclass(frozen=True)
class Counting:
    """How a chunk is counted."""

    rule: Record
    calendar: Calendar
    unit: Unit
    by: Column | None
    has_labels: bool
    score_cuts: np.ndarray | None
    """None where the bands of the score are the labels given."""

    @property
    def by_name(self) -> str:
        return self.by.name if self.by else ""

    @cached_property
    def bins(self) -> dict[str, Bins]:
        formula, profiles = self.rule.formula, self.rule.training.profiles
        return {n: Bins.of(formula, n, profiles.get(n, Profile())) for n in formula.columns}

    def __call__(self, chunk: Chunk) -> Counts:
        formula, (periods, place) = self.rule.formula, self.calendar.of_rows(chunk)
        by_period = _Sums(place, len(periods))
        given = [part.contributions(chunk) for part in formula.terms]
        scores = formula.finite_scores(chunk, given)
        decided = self.rule.objective.decide(scores, formula.cut_offs(chunk))
        bands = by_period.counts(*self._bands(scores, decided))
        columns = [by_period.counts(own.of_rows(chunk), own.width) for own in self.bins.values()]
        sums = formula.by_column([by_period.totals(own) for own in given])
        points = np.zeros((len(self.bins), len(scores), len(periods)))
        for total, name in zip(points, self.bins, strict=True):
            total += sums.get(name, 0.0)
        each = map(
            PeriodCounts, bands, np.hstack([bands[:, :0], *columns]), points.transpose(2, 0, 1)
        )
        return Counts(
            dict(zip(periods.tolist(), each, strict=True)),
            [self._ledger(chunk, periods, place, decided)],
            segment_spellings(chunk, self.by) if self.by else Counter(),
        )

    def _bands(self, scores: np.ndarray, decided: np.ndarray) -> tuple[np.ndarray, int]:
        """Each row's band of the score, and the number of bands."""
        if self.score_cuts is None and self.rule.target.labels:
            return decided, self.rule.objective.n_labels
        cuts = () if self.score_cuts is None else self.score_cuts
        band = np.zeros(len(decided), np.uint8)
        for cut in cuts:
            band += (scores[0] > cut).view(np.uint8)
        return band, len(cuts) + 1

    def _ledger(
        self, chunk: Chunk, periods: np.ndarray, place: np.ndarray, decided: np.ndarray
    ) -> pl.DataFrame:
        kind, loss = self._outcomes(chunk, decided)
        cell, rows = place * _KINDS + kind, np.ones(len(chunk), np.int64)
        if is_plain := self.unit.name == "row" and not self.by and loss is None:
            rows = np.bincount(cell)
            cell, rows = np.flatnonzero(rows), rows[rows > 0]
        none = np.zeros(len(cell), np.uint64)
        ledger = {
            "period": periods[cell // _KINDS],
            "segment": segment_keys(chunk, self.by.name) if self.by else none,
            "case": none if self.unit.name == "row" else self.unit.cases(chunk),
            "kind": cell % _KINDS,
            "loss": self._flat_losses[cell % _KINDS] if loss is None else loss,
            "rows": rows,
        }
        return pl.DataFrame(ledger) if is_plain else _pooled(pl.DataFrame(ledger))

    @property
    def _flat_losses(self) -> np.ndarray:
        kinds, (false_accept, false_reject) = np.arange(_KINDS), self.rule.goal.costs
        return (kinds & WRONG > 0) * np.where(kinds & ACCEPTED, false_accept, false_reject)

    def _outcomes(self, chunk: Chunk, decided: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Each row's kind, and with costs in money its loss. With no label it is not wrong."""
        rule, target = self.rule, self.rule.target
        kind = (decided == 1).view(np.int8) * (len(target.labels) == 2)
        if not self.has_labels:
            return kind, None
        groups = self.unit.columns if self.unit.name == "group" else ()
        labelled, truth = check_labelled(chunk, target, groups), target.truth(chunk)
        if target.labels:
            wrong = labelled & (decided != truth)
        else:
            band = np.inf if rule.guarantee.bound is None else rule.guarantee.bound
            wrong = np.abs(truth - decided) > band
        kind = kind + labelled.view(np.int8) * np.int8(LABELLED)
        kind += wrong.view(np.int8) * np.int8(WRONG)
        if not rule.goal.amounts:
            return kind, None
        rule.goal.check_amounts(chunk, labelled)
        stakes = np.minimum(rule.goal.stakes(chunk, truth), max(rule.goal.largest_costs))
        return kind, 0.0 - rounded_up(-np.where(wrong, stakes, 0.0), _DROPPED_BITS)


@dataclass(frozen=True)
class _Sums:
    """Sums over the rows of each period."""

    place: np.ndarray
    periods: int

    def counts(self, levels: np.ndarray, width: int) -> np.ndarray:
        """The rows of each period (first axis) at each level."""
        cells = levels.astype(np.min_scalar_type(self.periods * width))
        if self.periods > 1:
            cells *= self.periods
            cells += self._short_place
        return np.bincount(cells, minlength=self.periods * width).reshape(width, -1).T

    @cached_property
    def _short_place(self) -> np.ndarray:
        return self.place.astype(np.min_scalar_type(self.periods))

    def totals(self, values: np.ndarray) -> np.ndarray:
        """For each row of values (first axis), its sum in each period."""
        if self.periods == 1:
            return values.sum(axis=1, keepdims=True)
        return np.array([np.bincount(self.place, own, self.periods) for own in values])
