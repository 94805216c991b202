"""Upper bounds from a tally, by the method that its cases allow."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from cutline.bounds import pairs
from cutline.bounds.beta import upper_quantile
from cutline.bounds.gaffke import gaffke
from cutline.bounds.planning import affordable_errors
from cutline.bounds.search import root
from cutline.certifying.tally import Tally

_LEVELS = np.r_[expit(np.linspace(-12, 12, 241)), 1.0]
"""The rates to which a bound is rounded up when it must hold at every cut-off."""


@dataclass(frozen=True)
class Upper:
    """Bounds that each fail with chance `delta`."""

    delta: float
    approximate: bool = False
    """For pairs, the usual interval in place of the proven one."""

    def shared_by(self, claims: int) -> "Upper":
        """Bounds of which this many hold together."""
        return replace(self, delta=self.delta / claims)

    def method(self, tally: Tally, on_rows: str) -> str:
        """The name of the bound that this tally gets. On single rows that is `on_rows`."""
        if _shares_subjects(tally):
            return "approximate" if self.approximate else "chernoff"
        return "gaffke" if tally.is_grouped else on_rows

    def uses_chernoff(self, tally: Tally) -> bool:
        """Whether the tally is of pairs that share subjects, and gets the proven bound on those."""
        return _shares_subjects(tally) and not self.approximate

    def worth(self, tally: Tally) -> float:
        """About how many independent cases a bound takes the tally for."""
        return pairs.independent_pairs(tally.pairs) if self.uses_chernoff(tally) else tally.cases

    def mean(
        self,
        tally: Tally,
        losses: np.ndarray,
        span: tuple[float, float],
        at_risk: np.ndarray | bool = True,
    ) -> float:
        """A bound on a case's mean loss, which lies in `span`.

        Look-alikes that are `at_risk` count as the top of that.
        """
        low, high = map(float, span)
        if not _shares_subjects(tally) or low == high:
            bound = gaffke(*tally.per_case(losses), high, self.delta)
            return bound + tally.lookalike_share(at_risk) * (high - bound)
        scaled = (tally.case_means(losses)[0] - low) / (high - low)
        if self.approximate:
            return low + (high - low) * pairs.approximate(scaled, tally.pairs, self.delta)
        cases = pairs.independent_pairs(tally.pairs)
        return low + (high - low) * pairs.chernoff(scaled.mean(), cases, self.delta)

    def rate(self, tally: Tally, wrong: np.ndarray) -> float:
        """A bound on the share of an average case's rows that are `wrong`."""
        return self.mean(tally, wrong.astype(float), (0.0, 1.0), wrong)

    def rate_at_any_cut(self, tally: Tally, wrong: np.ndarray) -> float:
        """`rate`, where these rows picked the cut-off, and `wrong` moves one way with it.

        The tests of one level at all cut-offs fail together, so only the levels share delta.
        """
        bound = self.shared_by(len(_LEVELS)).rate(tally, wrong)
        return float(_LEVELS[np.searchsorted(_LEVELS, min(bound, 1.0))])

    def quantile(self, tally: Tally, rate: float) -> float | None:
        """The least value that is proven to be exceeded at no more than this rate.

        The bound falls as the value rises, so this is a fixed sequence of tests and needs no
        union bound. On single rows it is an order statistic.
        """
        affordable = affordable_errors(tally.cases, rate, self.delta)
        if affordable is None:
            return None
        if not tally.is_grouped:
            return tally.largest(affordable)
        if _shares_subjects(tally) and self.rate(tally, np.zeros(len(tally.value), bool)) > rate:
            return None
        return least_value(tally, lambda above: self.rate(tally, above) <= rate)

    def bad_rate(self, tally: Tally) -> float:
        """A bound on the share of accepted rows that are bad, where each case weighs the same."""
        if not tally.is_grouped:
            accepted = tally.count * tally.answer
            bad, rows = int(accepted @ (tally.truth == 0)), int(accepted.sum())
            return upper_quantile(bad + 1, rows - bad, self.delta) if bad < rows else 1.0
        if self._excess(tally, 1 - 1e-9) > 0:
            return 1.0
        return root(lambda rate: self._excess(tally, rate), 0.0, 1 - 1e-9, close=1e-7) + 1e-7

    def proves_bad_rate(self, tally: Tally, rate: float) -> bool:
        return self._excess(tally, rate) <= 0 if tally.is_grouped else self.bad_rate(tally) <= rate

    def _excess(self, tally: Tally, rate: float) -> float:
        """The bound on a case's accepted bad rows, less `rate` times all its accepted rows."""
        accepted, bad = tally.answer == 1, tally.truth == 0
        return self.mean(tally, accepted * (bad - rate), (-rate, 1 - rate), accepted & bad)

    def bad_rate_at_any_cut(self, tally: Tally) -> float:
        """`bad_rate`, where these rows picked the cut-off.

        It is found from the most bad rows and the fewest good ones that can be accepted.
        """
        half, accepted, bad = self.shared_by(2), tally.answer == 1, tally.truth == 0
        most = half.rate_at_any_cut(tally, accepted & bad)
        return most / (most + 1 - half.rate_at_any_cut(tally, ~accepted | bad))


def _shares_subjects(tally: Tally) -> bool:
    if tally.unit != "pair" or not tally.cases:
        return False
    return pairs.independent_pairs(tally.pairs) < tally.cases / 2


def least_value(tally: Tally, are_few: Callable[[np.ndarray], bool]) -> float:
    """The least of the tally's values for which the rows above it `are_few`, or the largest."""
    values = np.unique(tally.value)
    at = bisect_left(range(len(values) - 1), True, key=lambda k: are_few(tally.value > values[k]))
    return float(values[at])
