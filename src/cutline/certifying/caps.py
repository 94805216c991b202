"""The cut-off that a cap's own test picks from the tested rows."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri

from cutline.bounds import pairs
from cutline.bounds.planning import rows_to_afford
from cutline.certifying.claims import Claimant, counted
from cutline.certifying.split import Purpose, drawn
from cutline.certifying.tally import Tally, rounded_up
from cutline.rule.goal import Cap
from cutline.rule.score_counts import ScoreCounts
from cutline.terms.round_numbers import roundest
from cutline.words.rates import promise, wording

_NEARLY_SURE = 4.0
"""The standard errors under the cap from which a cut-off is expected to pass its test."""
_MOST_FALLBACKS, _FALLBACKS_SHARE = 25, 0.1
_PLANNING_SHARE = 0.2
_TRUST_IN_THE_CURVE = 20
"""The mistakes above a cut-off from which their count says more than a smooth curve does."""
_RIDGES = np.array([0.3, 0.01])


def ranked_cut(claimant: Claimant, tally: Tally, cap: Cap, in_points: bool) -> float | None:
    """For a cap on one label's mistakes, the best cut-off that is proven. None on too few cases.

    A cut-off `in_points` is a quarter of a point, at which pooled scores can still be cut.
    """
    own = counted(tally, cap.measure)
    is_lowest = cap.measure == "false_accept"
    found = claimant.upper.quantile(own if is_lowest else own.mirrored(), cap.rate)
    if found is None:
        return None
    if is_lowest:
        return math.ceil(4 * found) / 4 if in_points else found
    return just_below(-found, tally, in_points)


def just_below(score: float, tally: Tally, in_points: bool) -> float:
    """A cut-off that accepts this score, and hardly any lower one."""
    if abs(score) < 2**52 and not (tally.value % 1).any():
        return score - 1
    if in_points:
        return (math.ceil(4 * score) - 1) / 4
    size = np.array([abs(score) or 1e-6])
    if tally.is_pooled:
        return rounded_up(score - size / 2**10).item()
    return roundest(score - size / 1e6, np.array([score])).item()


def bad_rate_cut(
    claimant: Claimant, tallies: Sequence[Tally], cap: float, plan: ScoreCounts
) -> float | None:
    """The laxest of a fixed sequence of cut-offs that passes every tally's test.

    Each test has its planned share of delta, and that of the one before if that passed. This is
    Wiens's fallback procedure, under which any false pass has a chance of at most delta.
    """
    cuts, shares = planned_cuts(plan, min(map(claimant.upper.worth, tallies)), cap)
    cuts = rounded_up(cuts) if tallies[0].is_pooled else cuts
    best, carried = None, 0.0
    for cut, share in zip(cuts.tolist(), shares.tolist(), strict=True):
        if not (carried := carried + share):
            break
        upper = replace(claimant.upper, delta=claimant.upper.delta * carried)
        if all(upper.proves_bad_rate(tally.cut_at(cut), cap) for tally in tallies):
            best = cut
        else:
            carried = 0.0
    return best


def planned_cuts(plan: ScoreCounts, cases: float, cap: float) -> tuple[np.ndarray, np.ndarray]:
    """Falling cut-offs, and each one's share of delta.

    Most of it goes to the laxest that other rows say is nearly sure to pass. Some stricter ones
    share the rest, in case the tested rows are worse than those.
    """
    (bad, good), prior = plan.above, _TRUST_IN_THE_CURVE / (cap * (1 - cap))
    rows = np.maximum(bad + good, 1e-9)
    by_curve = (_smooth_bad_rates(plan.rows) * plan.rows.sum(axis=0))[::-1].cumsum()[::-1] / rows
    rate = (bad + prior * by_curve) / (rows + prior)
    margin = (cap - rate) * np.sqrt(rows / rows[0] * cases / (cap * (1 - cap)))
    start = np.flatnonzero(margin >= min(margin.max(), _NEARLY_SURE))[0]
    safer = np.flatnonzero(margin > _NEARLY_SURE)[:0:-1]
    if len(safer) > _MOST_FALLBACKS:
        safer = safer[np.linspace(0, len(safer) - 1, _MOST_FALLBACKS).astype(int)]
    shares = np.r_[np.full(len(safer), _FALLBACKS_SHARE / _MOST_FALLBACKS), np.zeros(start + 1)]
    shares[len(safer)] = 1 - shares.sum()
    return np.array(plan.cuts)[np.r_[safer, start:-1:-1]], shares


def _smooth_bad_rates(bands: np.ndarray) -> np.ndarray:
    """Each band's bad rate, by a logistic curve on the normal score of its rank."""
    from scipy.optimize import minimize  # It takes 0.1 s to import.

    bad, rows = bands[0], bands.sum(axis=0)
    ranks = (rows.cumsum() - rows / 2 + 0.5) / (rows.sum() + 1)
    terms = np.column_stack([ndtri(ranks), np.ones(len(rows))])

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, ridge = terms @ w, _RIDGES * w
        total = rows @ np.logaddexp(0, log_odds) - bad @ log_odds + ridge @ w / 2
        return total, (rows * expit(log_odds) - bad) @ terms + ridge

    return expit(terms @ minimize(loss, np.zeros(2), jac=True, method="L-BFGS-B").x)


def set_aside(tallies: Sequence[Tally], seed: int) -> tuple[ScoreCounts | None, list[Tally]]:
    """The counts of a share of the cases, to plan the tests on, and the tallies of the rest.

    This serves where there are no training rows to plan on. The tallies are of the same rows, and
    the last has the coarsest cases.
    """
    last = tallies[-1]
    keys = last.case if last.is_grouped else np.arange(len(last.value))
    subjects = list(last.subjects.T) if last.unit == "pair" else [keys]
    aside = drawn(subjects, seed, Purpose.PLAN, _PLANNING_SHARE)
    own = last.where(np.logical_and.reduce(aside))
    plan = ScoreCounts.of(own.value, own.truth, np.ones(2)) if len(own.value) else None
    return plan, [tally.where(np.logical_and.reduce(~aside)) for tally in tallies]


def why_unproven(claimant: Claimant, tally: Tally, cap: Cap) -> str:
    """What it would take to prove the cap."""
    delta, target = claimant.upper.delta, claimant.target
    to_promise, needed = f"to promise {promise(cap, target)}", rows_to_afford(0, cap.rate, delta)
    if cap.measure == "bad_rate":
        return (
            f"{to_promise} takes at least {needed:,} {wording(target).accepted} {tally.unit}s with "
            "no mistake, and more with some. None of the planned cut-offs passed its test on "
            f"{tally.cases:,} {tally.unit}s"
        )
    own, label = counted(tally, cap.measure), target.labels[cap.measure == "false_reject"].text
    if claimant.upper.uses_chernoff(own):
        subjects = pairs.subjects_to_prove(cap.rate, delta)
        return (
            f"{to_promise} takes all pairs of at least {subjects:,} tested subjects, and there are "
            f"{own.pairs.max() + 1:,} subjects in {own.cases:,} pairs "
            "(--approximate gives the usual interval, which is not proven)"
        )
    return (
        f"{to_promise} takes at least {needed} tested {tally.unit}s of {label!r}, and there are "
        f"{own.cases}"
    )
