"""From one tally to a guarantee: one function per kind of claim."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cutline.bounds.planning import rows_for_mean, rows_to_afford
from cutline.certifying.scope import Scope
from cutline.certifying.tally import Tally
from cutline.certifying.upper import Upper, least_value
from cutline.objectives import Objective, TwoClasses
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Basis, Bounded, Capped, Guarantee, Measure, Segment, Verdict
from cutline.rule.target import Target

_SMALL_TEST = 100
"""Below this many cases, a rule that did no better than the trivial one may just be unlucky."""

Claim = dict[str, Any]
"""Some of a guarantee's fields."""


@dataclass(frozen=True)
class Claimant:
    """Makes a guarantee from a tally, for one goal and at one confidence."""

    target: Target
    goal: Goal
    confidence: float
    tries: int
    basis: Basis
    scope: Scope = field(default_factory=Scope)
    approximate: bool = False
    picked_here: bool = False
    """Whether the tested rows picked the cut-off, by the test of the goal's cap."""
    together: int = 1
    """How many claims must hold together."""

    @property
    def objective(self) -> Objective:
        return self.goal.objective(self.target)

    @property
    def measure(self) -> Measure:
        return self.goal.measure(self.objective)

    @property
    def upper(self) -> Upper:
        return Upper((1 - self.confidence) / self.tries / self.together, self.approximate)

    def guarantee(self, tally: Tally) -> Guarantee:
        """Every claim that this one tally supports."""
        size = self.objective.n_labels
        cells = tally.truth.astype(np.intp) * size + tally.answer
        counts = np.bincount(cells, tally.count, size**2)[: size**2].astype(int).reshape(size, size)
        claim: Claim = {"method": "none"} | self._main(tally)
        if tally.cases:
            claim |= self._beside(tally)
        return Guarantee(
            measure=self.measure,
            confidence=self.confidence,
            basis=self.basis,
            tested=int(tally.count.sum()),
            unit=tally.unit,
            tries=self.tries,
            counts=tuple(tuple(row.tolist()) for row in counts),
            coverage=self.goal.coverage,
            period=self.scope.period,
            by=self.scope.by,
            segments=self._segments(tally),
            **claim,
        )

    def contradicts(self, tally: Tally, stored: float) -> bool:
        """Whether a lower bound from these rows lies above a stored upper bound."""
        cap, most = self.goal.cap, 1.0
        if self.goal.coverage is not None:
            losses, stored = (tally.value > stored).astype(float), 1 - self.goal.coverage
        elif cap and cap.measure == "bad_rate":
            swapped = replace(tally, truth=1 - tally.truth)
            return tally.cases > 0 and self.upper.proves_bad_rate(swapped, 1 - stored)
        elif cap:
            tally = counted(tally, cap.measure)
            losses = 1.0 * (tally.answer != tally.truth)
        else:
            most = float(max(self.goal.largest_costs or self._ceilings(tally)))
            losses = np.minimum(self._losses(tally)[0], most)
        return tally.cases > 0 and -self.upper.mean(tally, -losses, (-most, 0.0)) > stored

    def _main(self, tally: Tally) -> Claim:
        """The claim about the goal's measure."""
        if not tally.cases:
            needed = rows_to_afford(0, 1 - (self.goal.coverage or 0.5), self.upper.delta)
            why = f"a claim takes {needed} tested {tally.unit}s, and the table is too small for any"
            return _no_claim(why)
        if self.goal.cap:
            return self._capped_rate(tally, self.goal.cap.measure)
        return self._band(tally) if self.measure == "band" else self._mean_loss(tally)

    def _beside(self, tally: Tally) -> Claim:
        """The claims beside the main one: the verdict or a cap's other rates, and so on."""
        cap, claim = self.goal.cap, Claim()
        names: list[Capped] = ["false_accept", "false_reject"] if cap else []
        names += ["bad_rate"] if isinstance(self.objective, TwoClasses) else []
        if not cap and not self.approximate:
            claim["verdict"] = self._verdict(tally)
        if tally.relative:
            own = self._band(tally.relative)
            claim["interval"] = Bounded(own["estimate"], own["bound"])
        if self.goal.amounts:
            claim["max_loss"] = max(self.goal.largest_costs)
        return claim | {name: self._rate(tally, name) for name in names}

    def _segments(self, tally: Tally) -> list[Segment]:
        """The main claim for each value of `--by`. All of them hold together."""
        each, segments = replace(self, together=len(self.scope.segments)), []
        for key, value in self.scope.segments.items():
            own = tally.where(tally.segment == np.uint64(key))
            claim, has_two = each._main(own), isinstance(self.objective, TwoClasses)
            accepted = float(own.answer.mean()) if has_two and len(own.answer) else None
            segments.append(
                Segment(value, claim["rows"], claim["estimate"], claim["bound"], accepted)
            )
        return segments

    def _losses(self, tally: Tally) -> tuple[np.ndarray, np.ndarray]:
        """Each entry's loss under the rule, and under the trivial one."""
        own, trivial = (
            table[tally.truth, tally.answer]
            for table in self.objective.loss_tables(self.goal.trivial)
        )
        if self.goal.amounts:
            return (own > 0) * tally.stake, (trivial > 0) * tally.stake
        return own, trivial

    def _ceilings(self, tally: Tally) -> np.ndarray:
        """The largest loss on a row of each label.

        A tested row may cost more than the goal foresaw. To count it in full only widens the bound.
        """
        if not self.goal.amounts:
            return self.objective.loss_tables(0)[0].max(axis=1)
        seen = [tally.stake[tally.truth == label].max(initial=0.0) for label in (0, 1)]
        return np.maximum(self.goal.largest_costs, seen)

    def _mean_loss(self, tally: Tally) -> Claim:
        """The claim about the error rate, or the cost per row."""
        losses, ceilings = self._losses(tally)[0], self._ceilings(tally)
        is_binomial = not (np.ptp(ceilings) or self.goal.amounts)
        return {
            "method": self.upper.method(tally, "clopper-pearson" if is_binomial else "gaffke"),
            "estimate": tally.mean(losses),
            "bound": self.upper.mean(tally, losses, (0.0, float(ceilings.max()))),
            "rows": tally.cases,
        }

    def _verdict(self, tally: Tally) -> Verdict:
        """Whether the rule is proven better than the trivial one, by their paired losses."""
        (losses, trivial), ceilings = self._losses(tally), self._ceilings(tally)
        # The rule can do worse only on rows that the trivial one gets right.
        worst = float(ceilings[int(self.goal.trivial) if self.target.labels else 0])
        by_row, upper = losses - trivial, self.upper
        estimate, bound = tally.mean(by_row), upper.mean(tally, by_row, (-ceilings.max(), worst))
        needed = None
        if bound >= 0 and worst > 0 and not upper.uses_chernoff(tally):
            needed = self._cases_needed(tally, by_row, trivial, worst)
        trivial_loss = tally.mean(trivial if self.target.labels else losses)
        return Verdict(trivial_loss, Bounded(estimate, bound), bound < 0, needed)

    def _cases_needed(
        self, tally: Tally, by_row: np.ndarray, trivial: np.ndarray, worst: float
    ) -> int | None:
        """About how many cases like these would prove the rule better. None if no more would.

        `by_row` is the rule's loss less the `trivial` one's. A small test that shows no gain may
        be unlucky, so it is answered for a perfect rule.
        """
        is_unlucky = tally.mean(by_row) >= 0 and tally.cases < _SMALL_TEST
        perfect = -trivial if self.target.labels else -np.ones(len(by_row))
        differences, counts = tally.per_case(perfect if is_unlucky else by_row)
        if is_unlucky:
            counts = counts + 1 / len(counts)
        needed = rows_for_mean(differences, counts / counts.sum(), worst, 0.0, self.upper.delta)
        return needed if needed is not None and needed > tally.cases else None

    def _capped_rate(self, tally: Tally, measure: Capped) -> Claim:
        """The claim about the rate that the goal caps."""
        if (rate := self._rate(tally, measure)) is None:
            label = self.target.labels[measure == "false_reject"].text
            what = "was accepted" if measure == "bad_rate" else f"is {label!r}"
            return _no_claim(f"no tested {tally.unit} {what}")
        is_ranked = self.picked_here and measure != "bad_rate"
        method = self.upper.method(tally, "order-statistic" if is_ranked else "clopper-pearson")
        rows = counted(tally, measure).cases
        return {"method": method, "estimate": rate.estimate, "bound": rate.bound, "rows": rows}

    def _rate(self, tally: Tally, measure: Capped) -> Bounded | None:
        """One of the rates that can be capped, in an average case. None if no row counts."""
        own, cap, upper = counted(tally, measure), self.goal.cap, self.upper
        if not own.cases:
            return None
        if measure == "bad_rate":
            accepted = tally.answer == 1
            bad_and_accepted = tally.mean(1.0 * (accepted & (tally.truth == 0)))
            estimate = bad_and_accepted / tally.mean(1.0 * accepted)
        else:
            estimate = own.mean(1.0 * (own.answer != own.truth))
        if cap and self.picked_here and measure == cap.measure and not self._is_segment:
            return Bounded(estimate, cap.rate)
        if measure == "bad_rate":
            bad_rate = upper.bad_rate_at_any_cut if self.picked_here else upper.bad_rate
            return Bounded(estimate, min(bad_rate(tally), 1.0))
        # A cut-off that is a rank among one label's rows leaves these counts binomial.
        is_tied = self.measure == "bad_rate" or (self._is_segment and tally.is_grouped)
        rate = upper.rate_at_any_cut if self.picked_here and is_tied else upper.rate
        return Bounded(estimate, rate(own, own.answer != own.truth))

    @property
    def _is_segment(self) -> bool:
        return self.together > 1

    def _band(self, tally: Tally) -> Claim:
        """In regression, the claim about the distance that covers the goal's share of errors."""
        n, outside = tally.cases, 1 - (self.goal.coverage or 0.0)
        bound = self.upper.quantile(tally, outside)
        needed = rows_to_afford(0, outside, self.upper.delta)
        too_few = f"{n} tested {tally.unit}s are too few"
        too_few += f", and at least {needed} would do" if needed > n else ""
        if tally.is_grouped:
            estimate = least_value(tally, lambda above: tally.mean(above) <= outside + 1e-9)
        else:
            estimate = tally.largest(min(math.floor(n * outside + 1e-9), n - 1))
        scale = tally.value.max() or 1.0
        return {
            "method": "none" if bound is None else self.upper.method(tally, "order-statistic"),
            "estimate": estimate,
            "bound": bound,
            "no_bound_because": too_few if bound is None else None,
            "rows": n,
            "root_mean_square": float(scale * math.sqrt(tally.mean((tally.value / scale) ** 2))),
        }


def counted(tally: Tally, measure: Capped) -> Tally:
    """The rows that a rate is a share of."""
    if measure == "bad_rate":
        return tally.where(tally.answer == 1)
    return tally.of_label(int(measure == "false_reject"))


def _no_claim(because: str) -> Claim:
    return {"estimate": None, "bound": None, "rows": 0, "no_bound_because": because}
