"""How well two-class scores rank the tested rows, and what each cut-off would do to them."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from scipy.special import ndtri

from cutline import metrics
from cutline.certifying.certify import Tested
from cutline.certifying.tally import Tally, rounded_up
from cutline.certifying.upper import Upper
from cutline.report.aggregates import FEWEST, counts_up_to, round_grid, thinned
from cutline.rule.record import Record
from cutline.terms.round_numbers import quantile_cuts

_CUT_OFFS, _CURVE_POINTS = 200, 150


class Discrimination(msgspec.Struct):
    auc: float
    gini: float
    ks: float
    equal_error_rate: float | None = None


class ErrorCurve(msgspec.Struct):
    """The two rates at some cut-offs, for the ROC and DET curves."""

    false_accept: list[float]
    false_reject: list[float]


class Band(msgspec.Struct):
    """The tested rows with a score over `over` and up to `up_to`."""

    over: float | None
    up_to: float | None
    rows: int
    bad_rate: float | None
    at_least: float | None
    at_most: float | None
    """The two bounds of all bands hold together."""
    predicted: float | None
    """The bad rate that the rule's probabilities give."""
    rows_from_top: float
    """The share of rows in this band and all higher ones. The next two are of each label."""
    bad_from_top: float
    good_from_top: float


class CutOffs(msgspec.Struct):
    cut_off: list[float]
    accepted: list[float]
    bad_rate: list[float | None]
    cost: list[float]
    """Per row."""


def on_training_rows(rule: Record) -> Discrimination | None:
    scores = rule.training.scores
    if not (scores and rule.training.rows.train) or scores.auc is None or scores.ks is None:
        return None
    return Discrimination(scores.auc, 2 * scores.auc - 1, scores.ks)


def on_tested_rows(tally: Tally) -> tuple[Discrimination, ErrorCurve] | tuple[None, None]:
    bad, good = metrics.counts_by_score(tally.value, tally.truth, tally.count)
    if not (bad.any() and good.any()):
        return None, None
    auc, (accepts, rejects) = metrics.auc(bad, good), metrics.error_rates(bad, good)
    # Points are spread evenly on the normal scale, so that both tails are drawn finely.
    along = ndtri(rejects.clip(1e-7, 1 - 1e-7)) - ndtri(accepts.clip(1e-7, 1 - 1e-7))
    kept = np.searchsorted(along, np.linspace(along[0], along[-1], _CURVE_POINTS))
    kept = np.unique(kept.clip(max=len(along) - 1))
    figures = Discrimination(
        auc, 2 * auc - 1, metrics.ks(bad, good), metrics.equal_error_rate(bad, good)
    )
    return figures, ErrorCurve(accepts[kept].clip(0, 1).tolist(), rejects[kept].clip(0, 1).tolist())


def bands(tested: Tested) -> list[Band]:
    """The score bands from the highest down: tenths of the training rows, or of tested ones."""
    rule, tallies = tested.rule, tested.evidence.tallies
    tally, scores = tallies[0], rule.training.scores
    is_fixed = scores is not None and rule.training.rows.train > 0
    if scores and is_fixed:
        cuts = scores.cuts_at(scores.tenths)
    else:
        cuts = quantile_cuts(np.sort(tally.value), 10)
    cuts = np.unique(rounded_up(cuts) if tally.is_pooled else cuts)
    is_proven = rule.guarantee.bound is not None and rule.guarantee.basis != "training"
    is_proven &= is_fixed or not (tallies[-1].is_grouped or tally.is_pooled)
    upper = tested.evidence.claimant.upper.shared_by(2 * len(cuts) + 2)
    places = [np.searchsorted(cuts, own.value) for own in tallies]
    ends = [None, *cuts.tolist(), None]
    cells = np.bincount(2 * places[0] + tally.truth, tally.count, 2 * len(cuts) + 2)
    by_label = cells.reshape(-1, 2)
    counts = np.c_[by_label.sum(axis=1), by_label][::-1].cumsum(axis=0)[::-1]
    from_top, found = (counts / np.maximum(counts[0], 1)).tolist(), []
    for at in reversed(range(len(cuts) + 1)):
        own = [each.where(place == at) for each, place in zip(tallies, places, strict=True)]
        rows = int(own[0].count.sum())
        rates: list[Any] = [None] * 4
        if own[0].cases and rows >= FEWEST:
            limits = _limits(own, upper) if is_proven else (None, None)
            rates = [own[0].mean(1.0 - own[0].truth), *limits, _predicted(rule, own[0])]
        found.append(Band(ends[at], ends[at + 1], rows, *rates, *from_top[at]))
    return found


def _limits(tallies: list[Tally], upper: Upper) -> tuple[float, float]:
    """The widest of each test's two bounds on the bad rate."""
    good, bad = (
        max(upper.rate(own, own.truth == label) if own.cases else 1.0 for own in tallies)
        for label in (1, 0)
    )
    return max(1 - good, 0.0), min(bad, 1.0)


def _predicted(rule: Record, tally: Tally) -> float | None:
    found = rule.formula.calibration
    return tally.mean(1 - found.probabilities(tally.value[None])[0]) if found else None


def cut_offs(rule: Record, tally: Tally) -> CutOffs:
    """What round cut-offs would do to the tested rows. None parts only a few from the next."""
    if len(tally.shift):
        tally = replace(tally, value=tally.value - tally.shift)
    one_each = np.unique(tally.case, return_index=True)[1] if tally.is_grouped else slice(None)
    values, counts = tally.value[one_each], tally.count[one_each]
    grid = round_grid(
        np.repeat(values, np.minimum(counts, FEWEST + 1)), _CUT_OFFS, rule.formula.whole_points
    )
    cuts, is_bad = thinned(grid, values, counts, FEWEST), tally.truth == 0
    stakes = tally.stake if len(tally.stake) else np.where(is_bad, *rule.goal.costs) * tally.count

    def above(amounts: np.ndarray) -> np.ndarray:
        return amounts.sum() - counts_up_to(cuts, tally.value, amounts)

    rows, accepted, bad = tally.count.sum(), above(tally.count), above(tally.count * is_bad)
    cost = above(stakes * is_bad) + counts_up_to(cuts, tally.value, stakes * ~is_bad)
    rates = [k / n if n else None for k, n in zip(bad.tolist(), accepted.tolist(), strict=True)]
    return CutOffs(cuts.tolist(), (accepted / rows).tolist(), rates, (cost / rows).tolist())
