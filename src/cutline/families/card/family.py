"""Scorecards as a family: a candidate is the price of a step, and a ridge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cutline.families.card.growing import Card, ever_larger_cards
from cutline.families.linear import Costing
from cutline.objectives import Regression
from cutline.selection.sample import Sample
from cutline.selection.select import AllRows, Trial
from cutline.solvers.losses import likelihood
from cutline.solvers.minimise import final_tolerance, minimise
from cutline.solvers.penalty import Penalty
from cutline.solvers.rows import Rows
from cutline.terms.categories import Categories
from cutline.terms.kinds import Term
from cutline.terms.ranges import Ranges

_PRICES = (24, 6, 1.5, 0.4)
"""What a step must gain, in twice the log-likelihood."""

_RIDGES = (4, 16, 64)


@dataclass(frozen=True)
class _Candidate:
    price: float
    ridge: float

    def __str__(self) -> str:
        return f"steps at price {self.price}, ridge {self.ridge}"


@dataclass(frozen=True)
class _Targets:
    """Costs go half into the rows' weights, and amounts are given a spread of 1."""

    costing: Costing
    centre: float
    spread: float

    def __call__(self, rows: Rows) -> Rows:
        return replace(self.costing.weighed(rows), y=(rows.y - self.centre) / self.spread)

    def deciding(self, w: np.ndarray) -> np.ndarray:
        return replace(self.costing, shift=self.costing.shift + self.centre).deciding(
            w * self.spread
        )


@dataclass(frozen=True)
class CardFamily:
    fine: Sequence[Ranges | Categories]
    sample: Sample
    rows: Rows
    """The sample under the fine terms."""
    name: str = "bins"

    @cached_property
    def _targets(self) -> _Targets:
        y, is_amount = self.sample.y, isinstance(self.sample.objective, Regression)
        centre, spread = (float(y.mean()), float(y.std()) or 1.0) if is_amount else (0.0, 1.0)
        return _Targets(Costing.of(self.sample, 0.5), centre, spread)

    def _cards(self, rows: Rows, prices: Sequence[float]) -> Iterator[Card]:
        is_numeric, loss = (
            [isinstance(t, Ranges) for t in self.fine],
            likelihood(self.sample.objective),
        )
        return ever_larger_cards(self._targets(rows), is_numeric, loss, prices)

    def trials(self) -> list[Trial]:
        """The closest for its length comes first. A card with no step must win on its merits."""

        def scores(kept: Rows, left_out: Rows) -> list[tuple[float, np.ndarray]]:
            found = []
            for card in self._cards(kept, _PRICES):
                W = self._targets.deciding(np.array([card.under(r).fit.w for r in _RIDGES]))
                lines = W.shape[1] - 1 or np.inf
                found += [(lines, own) for own in card.stairs.coarsened(left_out).scores(W)]
            return found

        candidates = [_Candidate(price, ridge) for price in _PRICES for ridge in _RIDGES]
        results = zip(*self.sample.per_fold(self.rows, scores), strict=True)
        trials = [
            Trial(candidate, folds[0][0], self.sample.losses(own for _, own in folds))
            for candidate, folds in zip(candidates, results, strict=True)
        ]
        return sorted(trials, key=lambda t: t.losses[1].sum() * (len(self.rows) + 2 * t.lines))

    def further_trials(self) -> list[Trial]:
        return []

    def fit(self, candidate: _Candidate, all_rows: AllRows | None) -> tuple[list[Term], np.ndarray]:
        *_, card = self._cards(self.rows, _PRICES[: _PRICES.index(candidate.price) + 1])
        card = card.under(candidate.ridge)
        groups = np.split(card.stairs.group[card.stairs.position], np.cumsum(self.rows.widths)[:-1])
        by_term = zip(self.fine, groups, strict=True)
        terms: list[Term] = [t.merged((g - g.min()).tolist()) for t, g in by_term if g[0] >= 0]
        blocks = all_rows(terms) if all_rows else card.stairs.coarsened(self.rows).blocks()
        loss, rows = likelihood(self.sample.objective), len(self.rows) * self.sample.inverse_rate
        blocks, penalty = blocks.map(self._targets), Penalty(card.penalty)
        w = minimise(blocks, loss, penalty, card.fit.w, final_tolerance(rows)).w
        return terms, self._targets.deciding(w)
