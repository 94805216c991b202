"""The test of a stored bound on labelled rows, which stays valid however often it is run.

While a mean loss is at most b, the product of 1 + s (loss - b) / b over new cases is not expected
to grow, for any bet s from 0 to 1. Nor is an average of such products, over bets and over the
periods in which they start. By Ville's inequality it ever reaches 1 / delta with chance delta.

A row whose outcome is not known counts as decided rightly. That can only lower the product, so
outcomes may come in any order, or never.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import log_softmax, logsumexp

from cutline.bounds import binomial
from cutline.monitoring.counting import ACCEPTED, LABELLED, WRONG
from cutline.rule.guarantee import Measure
from cutline.rule.record import Record

_BETS = 0.9 / 1.5 ** np.arange(60)
_FURTHEST = 4

is_accepted, is_labelled, is_wrong = (
    (pl.col("kind") & bit) > 0 for bit in (ACCEPTED, LABELLED, WRONG)
)


@dataclass(frozen=True)
class Claim:
    """The claim that a measure's mean loss is at most `bound`. A band's loss is 1 outside it."""

    measure: Measure
    bound: float | None
    losses: tuple[float, float] = (1.0, 1.0)
    """The cheaper mistake's and the dearer one's."""

    def bets(self, bound: float) -> tuple[np.ndarray, np.ndarray]:
        """The bets, and the logs of their weights.

        If mistakes that cost c come twice as often as bound b allows, the best bet is b / (c - b).
        Most weight goes to the bets near that.
        """
        high, low = (bound / max(cost - bound, bound / _BETS[0]) for cost in self.losses)
        distance = np.log(_BETS / _BETS.clip(max(low, _BETS[-1]), max(high, _BETS[-1])))
        is_near = np.abs(distance) < _FURTHEST
        return _BETS[is_near], log_softmax(-(distance[is_near] ** 2) / 2)

    @property
    def counted(self) -> pl.Expr:
        """The rows that the mean is over."""
        return {
            "false_accept": is_accepted == is_wrong,
            "false_reject": is_accepted != is_wrong,
            "bad_rate": is_accepted,
        }.get(self.measure, pl.col("rows") > 0)

    @property
    def loss(self) -> pl.Expr:
        loss = pl.col("loss") if self.measure == "cost" else is_wrong.cast(pl.Float64)
        return loss * self.counted

    @property
    def estimate(self) -> pl.Expr:
        """The mean loss of those rows that have an outcome. Null if none has."""
        rows = pl.col("rows") * is_labelled
        mean = (rows * self.loss).sum() / (rows * self.counted).sum()
        return pl.when((is_labelled & self.counted).any()).then(mean)


def stored_claims(rule: Record, ledger: pl.DataFrame) -> list[Claim]:
    """The rule's bounds that outcomes can test, with the main one first.

    That is the rule's own, or its bad rate where outcomes are known as at a lender.
    """
    guarantee, goal = rule.guarantee, rule.goal
    if guarantee.measure == "band":
        return [Claim("band", None if guarantee.bound is None else 1 - (guarantee.coverage or 0))]
    costs = (0.0, *goal.largest_costs) if goal.amounts else goal.costs
    own = Claim(guarantee.measure, guarantee.bound, (min(costs), max(costs)))
    claims = {own.measure: own}
    if len(rule.target.labels) != 2:
        return list(claims.values())
    claims.setdefault("bad_rate", Claim("bad_rate", _bad_rate_bound(rule)))
    for name, rate in guarantee.rates.items():
        claims.setdefault(name, Claim(name, rate.bound))
    first = claims.pop("bad_rate" if _is_lenders(ledger) else guarantee.measure)
    return [first, *(claim for claim in claims.values() if claim.bound is not None)]


def _is_lenders(ledger: pl.DataFrame) -> bool:
    """Whether outcomes are mostly known for accepted rows, and not just for one label."""

    def share_labelled(among: pl.Expr) -> float:
        rows = pl.col("rows") * among
        return ledger.select((rows * is_labelled).sum() / rows.sum()).item() or 0.0

    accepted, rejected = share_labelled(is_accepted), share_labelled(~is_accepted)
    has_bad = ledger.select((is_accepted & is_wrong).any()).item()
    return bool(rejected < accepted / 2 and (has_bad or not rejected))


def _bad_rate_bound(rule: Record) -> float | None:
    """The rule's bound on its bad rate.

    Format 1 has none, but has the counts that give one where the tested rows set nothing.
    """
    guarantee = rule.guarantee
    if guarantee.bad_rate:
        return guarantee.bad_rate.bound
    (_, bad), (_, good) = guarantee.counts
    is_plain = guarantee.unit == "row" and guarantee.basis != "training" and not rule.goal.cap
    if guarantee.bound is None or not (is_plain and bad + good):
        return None
    return binomial(bad, bad + good, guarantee.confidence, guarantee.tries)


def log_evidence(
    claim: Claim, ledger: pl.DataFrame, periods: np.ndarray, grouped: bool
) -> np.ndarray:
    """The log of the average product after each of these periods."""
    cases, (bets, weights) = _cases(claim, ledger, grouped), claim.bets(claim.bound or 1.0)
    place, excess = np.searchsorted(periods, cases["period"]), cases["excess"].to_numpy()
    logs = (np.log1p(bet * np.maximum(excess, -1)) * cases["rows"].to_numpy() for bet in bets)
    gains = np.array([np.bincount(place, own, len(periods)) for own in logs]).cumsum(axis=1)
    starts = np.arange(1, len(periods) + 1)
    before = np.c_[np.zeros(len(bets)), gains[:, :-1]]
    started = np.logaddexp.accumulate(-before - np.log(starts * (starts + 1)), axis=1)
    return logsumexp(gains + started + weights[:, None], axis=0)


def _cases(claim: Claim, ledger: pl.DataFrame, grouped: bool) -> pl.DataFrame:
    """The `rows` cases of each `period` whose loss is above the bound by `excess` times it.

    A group counts once, with all its rows, in the first period that has any. Its last period would
    not do, since a bad outcome may end it early.
    """
    rows, excess = pl.col("rows"), claim.loss / claim.bound - claim.counted.cast(pl.Float64)
    if not grouped:
        return ledger.select("period", "rows", excess=excess)
    # The bound on a bad rate weighs a group by the share of its rows that are accepted.
    size = rows if claim.measure == "bad_rate" else rows * claim.counted
    mean = (rows * excess).sum() / size.sum().clip(1)
    groups = ledger.group_by("case").agg(pl.col("period").min(), excess=mean, rows=pl.lit(1))
    return groups.sort("case")
