"""From one tally to a guarantee: one function per kind of claim."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.bounds.arguments import miss_chance
from cutline.bounds.gaffke import gaffke
from cutline.bounds.planning import affordable_errors, rows_for_mean, rows_to_afford
from cutline.certifying.tally import Tally
from cutline.figures import percent
from cutline.objectives import Objective
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Basis, Bounded, Guarantee, Verdict
from cutline.rule.target import Target

_SMALL_TEST = 100
"""Below this many cases, a rule that did no better than the trivial one may just be unlucky."""


@dataclass(frozen=True)
class Claimant:
    """The terms on which claims are made."""

    target: Target
    goal: Goal
    confidence: float
    tries: int
    basis: Basis

    @property
    def objective(self) -> Objective:
        return self.goal.objective(self.target)

    @property
    def delta(self) -> float:
        return miss_chance(self.confidence, self.tries)

    def guarantee(self, tally: Tally) -> Guarantee:
        """For a rule that was fixed before these rows were seen."""
        measure = self.goal.measure(self.objective)
        if not tally.cases:
            needed = rows_to_afford(0, 1 - (self.goal.coverage or 0.5), self.delta)
            why = f"a claim takes {needed} tested {tally.unit}s, and the table is too small for any"
            return self._stating(tally, estimate=None, bound=None, rows=0, no_bound_because=why)
        if measure == "band":
            return self._band(tally)
        return self._rates(tally) if measure == "false_accept" else self._mean_loss(tally)

    def lowest_cut(self, tally: Tally) -> float | None:
        """The lowest threshold that keeps false accepts under the cap. None on too few cases."""
        return self._proven_quantile(tally.of_label(0), self.goal.max_false_accept or 0.0)

    def capped(self, tally: Tally, is_proven: bool) -> Guarantee:
        """For a threshold of at least `lowest_cut`, if there was one."""
        claim = self._rates(tally, self.goal.max_false_accept)
        return claim if is_proven else claim.withheld(self.too_few_for_cap(tally))

    def too_few_for_cap(self, tally: Tally) -> str:
        cap = self.goal.max_false_accept or 0.0
        return (
            f"to promise at most {percent(cap, 12)} false accepts takes at least "
            f"{rows_to_afford(0, cap, self.delta)} tested {tally.unit}s of "
            f"{self.target.labels[0].text!r}, and there are {tally.of_label(0).cases}"
        )

    def contradicts(self, tally: Tally, stored: float) -> bool:
        """Whether a lower bound from these rows lies above a stored upper bound."""
        if self.goal.coverage is not None:
            losses, stored = (tally.value > stored).astype(float), 1 - self.goal.coverage
        elif self.goal.max_false_accept is not None:
            tally = tally.of_label(0)
            losses = tally.answer.astype(float)
        else:
            losses = self._losses(tally)[0]
        return tally.cases > 0 and -self._upper(tally, -losses, 0.0) > stored

    def _losses(self, tally: Tally) -> tuple[np.ndarray, np.ndarray]:
        """Each entry's loss under the rule, and under the trivial one."""
        own, trivial = self.objective.loss_tables(self.goal.trivial)
        return own[tally.truth, tally.answer], trivial[tally.truth, tally.answer]

    def _upper(
        self, tally: Tally, losses: np.ndarray, maximum: float, at_risk: np.ndarray | bool = True
    ) -> float:
        """The bound on a case's mean loss. Look-alikes `at_risk` count as the largest loss."""
        bound = gaffke(*tally.per_case(losses), maximum, self.delta)
        return bound + tally.lookalike_share(at_risk) * (maximum - bound)

    def _upper_rate(self, tally: Tally, wrong: np.ndarray) -> float:
        return self._upper(tally, wrong.astype(float), 1.0, wrong)

    def _proven_quantile(self, tally: Tally, rate: float) -> float | None:
        """The least value that is proven to be exceeded at no more than this rate.

        The bound falls as the value rises, so this is a fixed sequence of tests and needs no
        union bound. On single rows it is an order statistic.
        """
        affordable = affordable_errors(tally.cases, rate, self.delta)
        if affordable is None or not tally.is_grouped:
            return None if affordable is None else tally.largest(affordable)
        return _least_value(tally, lambda above: self._upper_rate(tally, above) <= rate)

    def _stating(self, tally: Tally, method: str = "none", **claim: Any) -> Guarantee:
        size = self.objective.n_labels
        cells = tally.truth.astype(np.intp) * size + tally.answer
        counts = np.bincount(cells, tally.count, size**2)[: size**2].astype(int).reshape(size, size)
        return Guarantee(
            measure=self.goal.measure(self.objective),
            confidence=self.confidence,
            method="gaffke" if tally.is_grouped and method != "none" else method,
            basis=self.basis,
            tested=int(tally.count.sum()),
            unit=tally.unit,
            tries=self.tries,
            counts=tuple(tuple(row.tolist()) for row in counts),
            coverage=self.goal.coverage,
            **claim,
        )

    def _mean_loss(self, tally: Tally) -> Guarantee:
        losses, costs = self._losses(tally)[0], self.objective.loss_tables(0)[0].max(axis=1)
        return self._stating(
            tally,
            "gaffke" if np.ptp(costs) else "clopper-pearson",
            estimate=tally.mean(losses),
            bound=self._upper(tally, losses, float(costs.max())),
            rows=tally.cases,
            verdict=self._verdict(tally),
        )

    def _verdict(self, tally: Tally) -> Verdict:
        table = np.subtract(*self.objective.loss_tables(self.goal.trivial))
        losses, trivial = self._losses(tally)
        by_row = losses - trivial
        estimate, bound = tally.mean(by_row), self._upper(tally, by_row, float(table.max()))
        needed = None
        if bound >= 0:
            is_unlucky = estimate >= 0 and tally.cases < _SMALL_TEST
            perfect = table.min(axis=1)[tally.truth]
            differences, counts = tally.per_case(perfect if is_unlucky else by_row)
            counts = counts + is_unlucky / len(counts)
            needed = rows_for_mean(differences, counts / counts.sum(), table.max(), 0.0, self.delta)
        needed = needed if needed is not None and needed > tally.cases else None
        return Verdict(
            tally.mean(trivial if self.target.labels else losses),
            Bounded(estimate, bound),
            bound < 0,
            needed,
        )

    def _rate(self, tally: Tally, truth: int) -> Bounded | None:
        """The share of one label's rows that get the other label, in an average case."""
        own = tally.of_label(truth)
        wrong = own.answer != truth
        return Bounded(own.mean(wrong), self._upper_rate(own, wrong)) if own.cases else None

    def _rates(self, tally: Tally, promised: float | None = None) -> Guarantee:
        if (accepts := self._rate(tally, 0)) is None:
            why = f"no tested {tally.unit} is {self.target.labels[0].text!r}"
            return self._stating(tally, estimate=None, bound=None, rows=0, no_bound_because=why)
        return self._stating(
            tally,
            "order-statistic" if promised else "clopper-pearson",
            estimate=accepts.estimate,
            bound=promised or accepts.bound,
            rows=tally.of_label(0).cases,
            false_reject=self._rate(tally, 1),
        )

    def _band(self, tally: Tally) -> Guarantee:
        n, outside = tally.cases, 1 - (self.goal.coverage or 0.0)
        bound = self._proven_quantile(tally, outside)
        needed = rows_to_afford(0, outside, self.delta)
        too_few = f"{n} tested {tally.unit}s are too few, and at least {needed} would do"
        if tally.is_grouped:
            estimate = _least_value(tally, lambda above: tally.mean(above) <= outside + 1e-9)
        else:
            estimate = tally.largest(min(math.floor(n * outside + 1e-9), n - 1))
        scale = tally.value.max() or 1.0
        return self._stating(
            tally,
            "none" if bound is None else "order-statistic",
            estimate=estimate,
            bound=bound,
            no_bound_because=too_few if bound is None else None,
            rows=n,
            root_mean_square=float(scale * math.sqrt(tally.mean((tally.value / scale) ** 2))),
            verdict=self._verdict(tally),
        )


def _least_value(tally: Tally, are_few: Callable[[np.ndarray], bool]) -> float:
    """The least of the tally's values for which the rows above it `are_few`, or the largest."""
    values = np.unique(tally.value)
    at = bisect_left(range(len(values) - 1), True, key=lambda k: are_few(tally.value > values[k]))
    return float(values[at])
