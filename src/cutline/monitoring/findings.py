"""From the counts of new rows to tables, and to the alarms that they justify."""

import math
import operator
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import polars as pl

from cutline.certifying.scope import named_segments
from cutline.metrics import effective_cases
from cutline.monitoring.betting import Claim, is_accepted, is_labelled, log_evidence, stored_claims
from cutline.monitoring.counting import Counting, Counts, PeriodCounts
from cutline.monitoring.stability import Reference
from cutline.rule.record import Record
from cutline.rule.training import Profile
from cutline.tables.cells.text import fold

ALL_ROWS = "all rows"

_SHIFTS_SHARE = 0.1
"""The share of delta that is added for false alarms of a shift."""
_OTHERS_SHARE = 0.1
"""The share of delta that goes to the rule's other bounds, those of its segments among them."""
_MOST_LOG_EVIDENCE = 690.0
_COLUMN_SCHEMA = pl.Schema(
    {"period": pl.String, "column": pl.String}
    | dict.fromkeys(("psi", "gaps", "unseen", "outside", "points"), pl.Float64)
    | {"alarm": pl.Boolean}
)


@dataclass(frozen=True)
class Stretch:
    """One period, or all of them together."""

    name: str
    counts: PeriodCounts
    cases: float
    delta: float
    """The chance of a false alarm that is allowed for the score, and for each column."""


@dataclass(frozen=True)
class Findings:
    """The tests of one run of the monitor, each worked out when it is first needed."""

    counting: Counting
    counts: Counts

    @property
    def rule(self) -> Record:
        return self.counting.rule

    @cached_property
    def ledger(self) -> pl.DataFrame:
        return self.counts.ledger

    @cached_property
    def _claims(self) -> list[Claim]:
        return stored_claims(self.rule, self.ledger)

    @property
    def claim(self) -> Claim:
        """The claim that the tables show."""
        return self._claims[0]

    @cached_property
    def others_broken(self) -> list[Claim]:
        """The rule's other bounds that the outcomes contradict."""
        return [
            claim
            for claim in self._claims[1:]
            if self._log_evidence(claim, self.ledger).max() >= self._log_needed_by_others
        ]

    @property
    def can_alarm(self) -> bool:
        """Whether the tests are valid, which they are not on pairs that share a subject."""
        return self.counting.unit.name != "pair"

    @cached_property
    def has_outcomes(self) -> bool:
        return bool(self.ledger.select(is_labelled.any()).item())

    @cached_property
    def _keys(self) -> np.ndarray:
        return np.array(sorted(self.counts.periods))

    @cached_property
    def stretches(self) -> list[Stretch]:
        """Each period, and then all of them. Delta is spent so that it lasts for any number."""
        tests = len(self.counting.bins) + 2  # Each column, the score and the decisions.
        delta = (1 - self.rule.guarantee.confidence) * _SHIFTS_SHARE / 2 / tests
        ledgers = self.ledger.partition_by("period", maintain_order=True)
        found = []
        for j, (key, own) in enumerate(zip(self._keys.tolist(), ledgers, strict=True), 1):
            name, counts = self.counting.calendar.name(key), self.counts.periods[key]
            found.append(Stretch(name, counts, self._cases(own), delta / (j * (j + 1))))
        whole = reduce(operator.add, (stretch.counts for stretch in found))
        return [*found, Stretch(ALL_ROWS, whole, self._cases(self.ledger), found[-1].delta)]

    def _cases(self, ledger: pl.DataFrame) -> float:
        if self.counting.unit.name == "row":
            return float(ledger["rows"].sum())
        return effective_cases(ledger.group_by("case").agg(pl.col("rows").sum())["rows"].to_numpy())

    @cached_property
    def score_reference(self) -> Reference | None:
        """The training rows' tenths of the score, or else the labels given to the tested rows."""
        training = self.rule.trusted_training
        if training.scores:
            return Reference(training.scores.rows_between(training.scores.tenths), training.cases)
        return self.decision_reference

    @cached_property
    def decision_reference(self) -> Reference | None:
        guarantee = self.rule.guarantee
        given = np.sum(guarantee.counts, axis=0)
        cases = guarantee.tested if guarantee.unit == "row" else guarantee.rows
        return Reference(given, cases) if given.any() and cases else None

    def column_reference(self, name: str) -> Reference | None:
        rows = np.array(self.rule.training.profiles.get(name, Profile()).rows)
        fits = len(rows) == self.counting.bins[name].width and rows.any()
        return Reference(rows, self.rule.training.cases) if fits else None

    def _stability(
        self, reference: Reference | None, rows: np.ndarray, stretch: Stretch
    ) -> tuple[float | None, bool]:
        if reference is None:
            return None, False
        is_shifted = reference.is_shifted(rows, stretch.cases, stretch.delta)
        return reference.index(rows), is_shifted and self.can_alarm

    def rows_by_column(self, stretch: Stretch) -> dict[str, np.ndarray]:
        ends = np.cumsum([bins.width for bins in self.counting.bins.values()], dtype=int)
        return dict(zip(self.counting.bins, np.split(stretch.counts.columns, ends), strict=False))

    @cached_property
    def history(self) -> pl.DataFrame:
        """Each column in each stretch. `points` is how far it moved the mean score."""
        lines, references = [], {name: self.column_reference(name) for name in self.counting.bins}
        for stretch in self.stretches:
            for at, (name, rows) in enumerate(self.rows_by_column(stretch).items()):
                bins, shares = self.counting.bins[name], rows / rows.sum()
                psi, alarm = self._stability(references[name], rows, stretch)
                unseen = shares[list(bins.unseen)].sum() if bins.unseen else None
                outside = shares[list(bins.outside)].sum() if bins.outside else None
                moved = self._moved(name, stretch.counts.points[at] / rows.sum())
                lines.append((stretch.name, name, psi, shares[-1], unseen, outside, moved, alarm))
        return pl.DataFrame(lines, _COLUMN_SCHEMA, orient="row")

    @cached_property
    def _is_edited(self) -> bool:
        return self.rule.edited

    def _moved(self, name: str, means: np.ndarray) -> float | None:
        """How far a column moved the mean score. With several scores, the largest move of any."""
        before = self.rule.training.profiles.get(name, Profile()).points
        if self._is_edited or len(before) != len(means):
            return None
        return float(max(means - before, key=abs))

    @cached_property
    def periods(self) -> pl.DataFrame:
        """A row for each stretch."""
        psi, shifted = zip(
            *(self._stability(self.score_reference, s.counts.scores, s) for s in self.stretches),
            strict=True,
        )
        logs = self._log_evidence(self.claim, self.ledger)
        broken = np.maximum.accumulate(np.r_[logs, logs[-1]]) >= self._log_needed
        evidence = np.exp(np.r_[logs, logs.max()].clip(max=_MOST_LOG_EVIDENCE))
        by_period = self.ledger.group_by("period", maintain_order=True).agg(*self._results)
        table = pl.concat([by_period.drop("period"), self.ledger.select(*self._results)])
        return table.select(
            pl.Series("period", [stretch.name for stretch in self.stretches]),
            pl.all(),
            psi=pl.Series(psi, dtype=pl.Float64),
            moved_most=pl.Series(self._moved_most(), dtype=pl.String),
            evidence=pl.Series(evidence).fill_nan(None),
            score_shifted=pl.Series(shifted),
            decisions_shifted=pl.Series(self._decisions_shifted(table)),
            bound_broken=pl.Series(broken),
        )

    def _decisions_shifted(self, results: pl.DataFrame) -> list[bool]:
        before = self.decision_reference
        if before is None or len(before.rows) != 2 or not self.can_alarm:
            return [False] * len(results)
        return [
            before.has_doubled_or_halved(np.array([1 - share, share]), stretch.cases, stretch.delta)
            for share, stretch in zip(results["accepted"], self.stretches, strict=True)
        ]

    def _moved_most(self) -> list[str | None]:
        names = list(self.counting.bins)
        moves = self.history["points"].abs().fill_null(0).to_numpy()
        by_stretch = moves.reshape(len(self.stretches), len(names))
        return [names[own.argmax()] if own.any() else None for own in by_stretch]

    @property
    def _results(self) -> list[pl.Expr]:
        rows, has_two = pl.col("rows"), len(self.rule.target.labels) == 2
        has_measure = self.claim.measure != "band" or self.claim.bound is not None
        return [
            rows.sum(),
            pl.when(has_two).then((rows * is_accepted).sum() / rows.sum()).alias("accepted"),
            (rows * is_labelled).sum().alias("labelled"),
            pl.when(has_measure).then(self.claim.estimate).alias("estimate"),
        ]

    def _log_evidence(self, claim: Claim, ledger: pl.DataFrame) -> np.ndarray:
        if claim.bound is None or not (self.has_outcomes and self.can_alarm):
            return np.full(len(self._keys), np.nan)
        return log_evidence(claim, ledger, self._keys, self.counting.unit.name != "row")

    @cached_property
    def _segment_bounds(self) -> dict[str, float | None]:
        """Those that the rule stores for the claim that is tested, by `fold`."""
        guarantee = self.rule.guarantee
        is_same = (
            guarantee.by == self.counting.by_name
            and guarantee.measure == self.claim.measure != "band"
        )
        return {fold(own.value): own.bound for own in guarantee.segments if is_same}

    @property
    def _log_needed(self) -> float:
        share = 1 - _OTHERS_SHARE if self._claims[1:] or self._segment_bounds else 1
        return -math.log((1 - self.rule.guarantee.confidence) * share)

    @property
    def _log_needed_by_others(self) -> float:
        others = max(len(self._claims[1:]) + len(self._segment_bounds), 1)
        return -math.log((1 - self.rule.guarantee.confidence) * _OTHERS_SHARE / others)

    @property
    def evidence_needed(self) -> float:
        return math.exp(self._log_needed)

    @cached_property
    def segments(self) -> pl.DataFrame:
        lines, needed = [], self._log_needed_by_others
        for key, value in named_segments(self.counts.segments, self.counting.by_name).items():
            own = self.ledger.filter(pl.col("segment") == pl.lit(key, pl.UInt64))
            claim = replace(self.claim, bound=self._segment_bounds.get(fold(value)))
            is_broken = bool(self._log_evidence(claim, own).max() >= needed)
            lines.append(
                own.select(
                    pl.lit(value).alias("value"),
                    *self._results,
                    bound=pl.lit(claim.bound, pl.Float64),
                    alarm=is_broken,
                )
            )
        return pl.concat(lines) if lines else pl.DataFrame()
