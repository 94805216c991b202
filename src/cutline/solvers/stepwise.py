"""Scorecards: grow and prune the steps of a staircase, so that each earns its place.

A round adds the steps that the loss's slope most asks for, refits all weights together, and
removes the steps that the others have made needless. A falling price per step gives ever larger
cards, and cross-validation picks the price and the ridge.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.blocks import Blocks
from cutline.blocks.blas import serial_blas
from cutline.kernels.losses import logistic_loss
from cutline.solvers.newton import (
    Loss,
    Minimum,
    final_tolerance,
    newton,
    row_terms,
    solve_positive,
    squared_loss,
)
from cutline.solvers.rows import Costs, Rows
from cutline.solvers.staircase import Staircase
from cutline.solvers.validation import Choice, Outclassed, clear_winner, cross_validate, mean_losses

_PRICES = (24, 6, 1.5, 0.4)
"""What a step must gain, in twice the log-likelihood."""

_RIDGES = (4, 16, 64)
_GROWING_RIDGE = 8
_TALL_STEP = 0.7
_ROUNDS_PER_PRICE = 2
_MOST_STEPS_PER_COLUMN = 23
_ROWS, _LINES = (1000, 3000), (40, 160)
"""The most lines that a card may have grows with the rows, between these two points."""
_FEWEST_ROWS = 5
_PRIOR_ROWS = 10
_STANDARD_ERRORS = 0.25
_HOPELESS = 3.0


@dataclass(frozen=True)
class _Card:
    stairs: Staircase
    fit: Minimum
    fitted_under: np.ndarray
    """The penalty."""

    def under(self, ridge: float) -> "_Card":
        """The same steps with another ridge, by one Newton step that needs no pass."""
        penalty = _penalty(self.stairs, self.fit.w, ridge)
        hessian = self.fit.hessian + (penalty - self.fitted_under)
        w = solve_positive(hessian, self.fit.hessian @ self.fit.w)
        return _Card(self.stairs, Minimum(w, hessian), penalty)

    def scores(self, fine: Rows) -> np.ndarray:
        """One row per ridge."""
        return self.stairs.coarsened(fine).scores(np.array([self.under(r).fit.w for r in _RIDGES]))


@dataclass(frozen=True)
class _Aim:
    """The loss to fit. Costs go half into the rows' weights and half into the intercept.

    Weights draw the steps to where the costly decisions fall, but waste rows.
    """

    loss: Loss
    in_weights: Costs
    shift: float

    @classmethod
    def of(cls, costs: Costs | None, sample: Rows) -> "_Aim":
        if costs is None:
            return cls(squared_loss, Costs(), 0.0)
        half = Costs(costs.false_accept**0.5, costs.false_reject**0.5)
        return cls(logistic_loss, half.averaging_one(sample), half.log_odds)

    def weighed(self, rows: Rows) -> Rows:
        return self.in_weights.applied(rows)


@serial_blas()
def choose_card(
    sample: Rows,
    is_numeric: Sequence[bool],
    costs: Costs | None,
    folds: np.ndarray,
    rival: np.ndarray | None = None,
) -> tuple[Choice, np.ndarray]:
    """Fit two classes at `costs`, or with None a regression on a target of unit spread.

    `sample` has coded columns only; a numeric one's last level is for missing values. Also
    returns each fine level's group (-1 in an unused column), to which the weights belong.
    Raises `Outclassed` early if it cannot match a `rival`'s smooth losses.
    """
    aim = _Aim.of(costs, sample)
    settings = [(price, ridge) for price in _PRICES for ridge in _RIDGES]

    def scores(kept: Rows, left_out: Rows) -> np.ndarray:
        cards = _ever_larger_cards(aim.weighed(kept), is_numeric, aim.loss, _PRICES)
        return np.vstack([card.scores(left_out) for card in cards]) + aim.shift

    def check_first(left_out: np.ndarray, validated: np.ndarray) -> None:
        own = min(_smooth_losses(sample.take(left_out), validated, costs), key=np.sum)
        if rival is not None and clear_winner(np.array([own, rival[left_out]]), _HOPELESS):
            raise Outclassed

    validated = cross_validate(sample, folds, scores, check_first)
    smooth = _smooth_losses(sample, validated, costs)
    losses = smooth if costs is None else costs.losses(sample, validated)
    best = _smallest_good_card(smooth)
    price, ridge = settings[best]
    prices = _PRICES[: _PRICES.index(price) + 1]
    *_, card = _ever_larger_cards(aim.weighed(sample), is_numeric, aim.loss, prices)
    card = card.under(ridge)

    def refit(blocks: Blocks[Rows], heavier: float) -> np.ndarray:
        w = newton(
            blocks.map(aim.weighed),
            aim.loss,
            card.fitted_under,
            card.fit.w,
            final_tolerance(len(sample) * heavier),
        ).w
        return np.append(w[:-1], w[-1] + aim.shift)

    names = [f"steps at price {price}, ridge {ridge}" for price, ridge in settings]
    w = refit(card.stairs.coarsened(sample).blocks(), 1.0)
    choice = Choice(
        names[best], w, losses[best], smooth[best], mean_losses(names, losses, sample), refit
    )
    return choice, card.stairs.group[card.stairs.position]


def _smooth_losses(rows: Rows, scores: np.ndarray, costs: Costs | None) -> np.ndarray:
    return (scores - rows.y) ** 2 * rows.mass if costs is None else costs.log_losses(rows, scores)


def _smallest_good_card(losses: np.ndarray) -> int:
    """Of the settings, by price then ridge: the highest price that is about as good as the best."""
    totals = losses.sum(axis=1).reshape(len(_PRICES), len(_RIDGES))
    per_price = totals.argmin(axis=1) + np.arange(0, len(losses), len(_RIDGES))
    excess = losses[per_price] - losses[totals.argmin()]
    noise = excess.std(axis=1) / np.sqrt(excess.shape[1])
    return int(per_price[np.argmax(excess.mean(axis=1) <= _STANDARD_ERRORS * noise)])


def _ever_larger_cards(
    rows: Rows, is_numeric: Sequence[bool], loss: Loss, prices: Sequence[float]
) -> Iterator[_Card]:
    counts = rows.level_sums(np.ones((1, len(rows))))[0]
    stairs = _line_up(rows, is_numeric, counts)
    in_line = np.argsort(stairs.position)
    seen = counts[in_line] > 0
    card, coarse = _refitted(rows, loss, stairs, np.zeros(1))
    most_lines = int(np.interp(len(rows), _ROWS, _LINES))
    for price in prices:
        for _ in range(_ROUNDS_PER_PRICE):
            total, curvature, pull = row_terms(coarse, loss, card.fit.w)
            # Squared errors become a log-likelihood when divided by the noise's variance.
            worth = price * (max(2 * total / rows.mass.sum(), 1e-6) if loss is squared_loss else 1)
            sums = rows.level_sums(np.array([curvature * pull, curvature]))
            added = _best_steps(card.stairs, np.vstack([sums, counts])[:, in_line], worth)[
                : max(most_lines - len(card.stairs.steps), 0)
            ]
            if not len(added):
                break
            before, grown = card, _with_missing_apart(card.stairs.with_steps(added, True), seen)
            card, coarse = _refitted(rows, loss, grown, grown.carried(card.fit.w, card.stairs))
            pruned, w = _pruned(card, worth, most_lines)
            pruned = _with_missing_apart(pruned, seen)
            if len(pruned.steps) < len(grown.steps):
                card, coarse = _refitted(rows, loss, pruned, pruned.carried(w, grown))
            if np.array_equal(card.stairs.is_step, before.stairs.is_step):
                break
        yield card


def _penalty(stairs: Staircase, w: np.ndarray, ridge: float) -> np.ndarray:
    """A ridge that eases off for tall steps: small ones are mostly noise, and tall ones are not."""
    return stairs.penalty(ridge / (1 + (stairs.differences @ w / _TALL_STEP) ** 2))


def _refitted(fine: Rows, loss: Loss, stairs: Staircase, start: np.ndarray) -> tuple[_Card, Rows]:
    coarse = stairs.coarsened(fine)
    rough = max(1.0, len(fine) / 500)  # One more step follows, and squares what is left.
    penalty = _penalty(stairs, start, _GROWING_RIDGE)
    fit = newton(Blocks([coarse]), loss, penalty, start, tolerance=rough)
    return _Card(stairs, fit, penalty).under(_GROWING_RIDGE), coarse


def _line_up(rows: Rows, is_numeric: Sequence[bool], counts: np.ndarray) -> Staircase:
    """A flat staircase: ranges in their own order, categories by their shrunken mean target."""
    centred = rows.y - np.average(rows.y, weights=rows.mass)
    sums, masses = rows.level_sums(np.array([rows.mass * centred, rows.mass]))
    means = sums / (masses + _PRIOR_ROWS)
    position, leans_on = np.arange(rows.levels), np.arange(rows.levels) - 1
    stops = np.cumsum(rows.widths)
    for start, stop, numeric in zip(stops - rows.widths, stops, is_numeric, strict=True):
        leans_on[start] = start
        if numeric:
            running = np.cumsum(counts[start : stop - 1])
            leans_on[stop - 1] = start + np.searchsorted(running, running[-1] / 2)
        else:
            position[start + np.argsort(means[start:stop], kind="stable")] = np.arange(start, stop)
    column = np.repeat(np.arange(len(stops)), rows.widths)
    is_missing = np.isin(position, (stops - 1)[list(is_numeric)])
    return Staircase(position, column, leans_on, is_missing, np.zeros(rows.levels, bool))


def _best_steps(stairs: Staircase, sums: np.ndarray, price: float) -> np.ndarray:
    """In each group, where a new step gains most, if that is worth the price; best first.

    `sums` holds each position's slope, curvature and number of rows.
    """
    starts_run = stairs.is_first | stairs.is_step | stairs.is_missing
    starts, run = np.flatnonzero(starts_run), np.cumsum(starts_run) - 1
    before = np.cumsum(sums, axis=1) - sums
    left = before - before[:, starts[run]]
    right = np.add.reduceat(sums, starts, axis=1)[:, run] - left
    rest = np.add.reduceat(sums, np.flatnonzero(stairs.is_first), axis=1)[:, stairs.column] - sums
    left = np.where(stairs.is_missing, rest, left)

    both = left[1] + right[1] + 1e-12
    lever, stiffness = (right[0] * left[1] - left[0] * right[1]) / both, left[1] * right[1] / both
    gain = lever**2 / (stiffness + _GROWING_RIDGE)
    steps_so_far = np.bincount(stairs.column, stairs.is_step)[stairs.column]
    too_few_rows = np.minimum(left[2], right[2]) < _FEWEST_ROWS
    gain[stairs.is_step | too_few_rows | (steps_so_far >= _MOST_STEPS_PER_COLUMN)] = 0

    best = np.lexsort((-gain, run))[starts]
    best = best[np.argsort(-gain[best], kind="stable")]
    # The gain is measured with the other weights held still, which understates it.
    return best[gain[best] > price * 0.7]


def _with_missing_apart(stairs: Staircase, seen: np.ndarray) -> Staircase:
    """In a column that is used at all, missing values that were seen get a range of their own."""
    apart = stairs.is_missing & seen & np.isin(stairs.column, stairs.used)
    return stairs.with_steps(np.flatnonzero(apart), True)


def _pruned(card: _Card, price: float, most_lines: int) -> tuple[Staircase, np.ndarray]:
    """Remove the step that would be missed least while the rest adjust, until all pay their way."""
    differences, w = card.stairs.differences, card.fit.w
    response = solve_positive(card.fit.hessian, differences.T)
    covariance, heights = differences @ response, differences @ w
    removed = np.zeros(len(heights), bool)
    while True:
        worth = np.where(removed, np.inf, heights**2 / np.maximum(covariance.diagonal(), 1e-300))
        least = np.argmin(worth)
        steps = card.stairs.steps[~removed]
        lines = len(steps) + len(set(card.stairs.column[steps].tolist()))
        if worth[least] >= price and lines <= most_lines:
            break
        shift = covariance[least] / covariance[least, least]
        heights = heights - heights[least] * shift
        covariance = covariance - np.outer(covariance[least], shift)
        removed[least] = True
    if removed.any():
        response, differences = response[:, removed], differences[removed]
        w = w - response @ solve_positive(differences @ response, differences @ w)
    return card.stairs.with_steps(card.stairs.steps[removed], False), w
