"""From a tally to a guarantee: one function per kind of claim."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.bounds import binomial
from cutline.bounds.arguments import miss_chance
from cutline.bounds.gaffke import gaffke
from cutline.bounds.planning import affordable_errors, rows_for_mean, rows_to_afford
from cutline.certifying.tally import Tally
from cutline.errors import CutlineError
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Basis, Bounded, Guarantee, Unit, Verdict
from cutline.rule.target import Target
from cutline.rule.words.figures import percent

_SMALL_TEST = 100
"""Below this many cases, a rule that did no better than the trivial one may just be unlucky."""


@dataclass(frozen=True)
class Claimant:
    """The terms on which claims are made."""

    target: Target
    goal: Goal
    confidence: float
    tries: int
    unit: Unit
    basis: Basis

    @property
    def delta(self) -> float:
        return miss_chance(self.confidence, self.tries)

    def guarantee(self, tally: Tally) -> Guarantee:
        """For a rule that was fixed before these rows were seen."""
        measure = self.goal.measure(len(self.target.labels))
        if not len(tally.count):
            needed = rows_to_afford(0, 1 - (self.goal.coverage or 0.5), self.delta)
            why = f"the table is too small. A claim takes {needed} tested rows, and it has none"
            return self._stating(tally, estimate=None, bound=None, rows=0, no_bound_because=why)
        if measure == "band":
            return self._band(tally)
        return self._rates(tally) if measure == "false_accept" else self._mean_loss(tally)

    def cut_off(self, tally: Tally) -> tuple[float, Guarantee]:
        """The lowest threshold that keeps false accepts under the cap, and its guarantee."""
        cap, bad = self.goal.max_false_accept or 0.0, tally.of_label(0).one_per_case()
        cases = int(bad.count.sum())
        affordable = affordable_errors(cases, cap, self.delta)
        if affordable is None:
            raise CutlineError(
                f"To promise at most {percent(cap, 12)} false accepts takes at least "
                f"{rows_to_afford(0, cap, self.delta)} tested {self.unit}s of "
                f"{self.target.labels[0].text!r}, and there are {cases}. "
                "Get more, or raise the cap."
            )
        threshold = bad.largest(affordable)
        return threshold, self._rates(tally.cut_at(threshold), promised=cap)

    def cost_table(self) -> np.ndarray:
        """The loss of giving label j to a row of label i."""
        costs = 1 - np.eye(len(self.target.labels))
        if len(costs) == 2:
            costs[0, 1], costs[1, 0] = self.goal.cost_false_accept, self.goal.cost_false_reject
        return costs

    def differences(self) -> np.ndarray:
        """The rule's loss less the trivial rule's, by true and given label."""
        if not self.target.labels:
            return np.array([[-1.0, 0.0, 1.0]])
        return self.cost_table() - self.cost_table()[:, [int(self.goal.trivial)]]

    def _stating(self, tally: Tally, method: str = "none", **claim: Any) -> Guarantee:
        size = len(self.target.labels)
        cells = tally.truth.astype(np.intp) * size + tally.answer
        counts = np.bincount(cells, tally.count, size**2)[: size**2].astype(int).reshape(size, size)
        return Guarantee(
            measure=self.goal.measure(size),
            confidence=self.confidence,
            method=method,
            basis=self.basis,
            tested=int(tally.count.sum()),
            unit=self.unit,
            tries=self.tries,
            counts=tuple(tuple(row.tolist()) for row in counts),
            coverage=self.goal.coverage,
            **claim,
        )

    def _mean_loss(self, tally: Tally) -> Guarantee:
        costs = self.cost_table()
        losses, counts = tally.per_case(costs[tally.truth, tally.answer])
        is_rate = self.unit != "group" and costs[0, 1] == costs[1, 0]
        return self._stating(
            tally,
            "clopper-pearson" if is_rate else "gaffke",
            estimate=float(np.average(losses, weights=counts)),
            bound=gaffke(losses, counts, costs.max(), self.delta),
            rows=int(counts.sum()),
            verdict=self._verdict(tally, costs[tally.truth, int(self.goal.trivial)]),
        )

    def _verdict(self, tally: Tally, trivial_losses: np.ndarray) -> Verdict:
        table = self.differences()
        differences, counts = tally.per_case(table[tally.truth, tally.answer])
        shares = counts / counts.sum()
        estimate = float(shares @ differences)
        bound = gaffke(differences, counts, table.max(), self.delta)
        needed = None
        if bound >= 0 and estimate >= 0 and counts.sum() < _SMALL_TEST:
            perfect = table.min(axis=1)[tally.truth]
            differences, counts = tally.per_case(perfect)
            shares = (counts + 1 / len(counts)) / (counts.sum() + 1)
        if bound >= 0:
            needed = rows_for_mean(differences, shares, table.max(), 0.0, self.delta)
        trivial, cases = tally.per_case(trivial_losses)
        if needed is not None and needed <= cases.sum():
            needed = None
        return Verdict(
            float(np.average(trivial, weights=cases)), Bounded(estimate, bound), bound < 0, needed
        )

    def _rate(self, tally: Tally, truth: int) -> tuple[Bounded | None, int]:
        """The share of one label's cases that got the other label, and how many cases there are."""
        cases = tally.of_label(truth).one_per_case()
        wrong, n = int(cases.count[cases.answer != truth].sum()), int(cases.count.sum())
        return Bounded(wrong / n, binomial(wrong, n, self.confidence, self.tries)) if n else None, n

    def _rates(self, tally: Tally, promised: float | None = None) -> Guarantee:
        (accepts, cases), (rejects, _) = self._rate(tally, 0), self._rate(tally, 1)
        if accepts is None:
            why = f"no tested row is {self.target.labels[0].text!r}"
            return self._stating(tally, estimate=None, bound=None, rows=0, no_bound_because=why)
        return self._stating(
            tally,
            "order-statistic" if promised else "clopper-pearson",
            estimate=accepts.estimate,
            bound=promised or accepts.bound,
            rows=cases,
            false_reject=rejects,
        )

    def _band(self, tally: Tally) -> Guarantee:
        cases, outside = tally.one_per_case(), 1 - (self.goal.coverage or 0.0)
        n = int(cases.count.sum())
        affordable = affordable_errors(n, outside, self.delta)
        needed = rows_to_afford(0, outside, self.delta)
        too_few = f"{n} tested {self.unit}s are too few, and at least {needed} would do"
        scale = tally.value.max() or 1.0
        mean_square = np.average((tally.value / scale) ** 2, weights=tally.count)
        return self._stating(
            tally,
            "none" if affordable is None else "order-statistic",
            estimate=cases.largest(min(math.floor(n * outside + 1e-9), n - 1)),
            bound=None if affordable is None else cases.largest(affordable),
            no_bound_because=too_few if affordable is None else None,
            rows=n,
            root_mean_square=float(scale * math.sqrt(mean_square)),
            verdict=self._verdict(tally, (tally.answer == 2).astype(float)),
        )
