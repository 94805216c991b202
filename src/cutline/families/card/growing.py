"""Grow and prune the steps of a staircase, so that each earns its place.

A round adds the steps that the loss's slope most asks for, refits all weights together, and
removes the steps that the others have made needless.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.families.card.staircase import Staircase
from cutline.solvers.losses import Loss, squared
from cutline.solvers.minimise import minimise
from cutline.solvers.newton import Minimum, inverse_of
from cutline.solvers.penalty import Penalty
from cutline.solvers.rows import Rows

_GROWING_RIDGE = 8
_TALL_STEP = 0.7
_ROUNDS_PER_PRICE = 2
_MOST_STEPS_PER_COLUMN = 23
_ROWS, _LINES = (1000, 3000), (40, 160)
"""The most lines that a card may have grows with the rows, between these two points."""
_FEWEST_ROWS = 5
_PRIOR_ROWS = 10


@dataclass(frozen=True)
class Card:
    stairs: Staircase
    fit: Minimum
    penalty: np.ndarray

    def under(self, ridge: float) -> "Card":
        """The same steps with another ridge, by one Newton step that needs no pass."""
        penalty = _penalty(self.stairs, self.fit.w, ridge)
        hessian = self.fit.hessian
        w = inverse_of(hessian + penalty)((hessian + self.penalty) @ self.fit.w)
        return Card(self.stairs, Minimum(w, hessian), penalty)


def ever_larger_cards(
    rows: Rows, is_numeric: Sequence[bool], loss: Loss, prices: Sequence[float]
) -> Iterator[Card]:
    """The card that each price ends at, given rows with a level for every candidate cut."""
    grower = _Grower(rows, is_numeric, loss)
    for price in prices:
        for _ in range(_ROUNDS_PER_PRICE):
            if not grower.advance(price):
                break
        yield grower.card


class _Grower:
    def __init__(self, fine: Rows, is_numeric: Sequence[bool], loss: Loss) -> None:
        self.fine, self.loss = fine, loss
        self.counts = fine.level_sums(np.ones((1, len(fine))))[0]
        self.most_lines = int(np.interp(len(fine), _ROWS, _LINES))
        flat = _line_up(fine, is_numeric, self.counts)
        self.in_line = np.argsort(flat.position)
        self._refit(flat, np.zeros(1))

    def advance(self, price: float) -> bool:
        """One round. Says whether it changed the steps."""
        before, seen = self.card.stairs, self.counts[self.in_line] > 0
        rows = self.coarse
        found = self.loss(rows.scores(self.card.fit.w[None]), rows.y, rows.mass)
        if self.loss is squared:  # It is a log-likelihood in units of the noise's variance.
            price *= max(2 * found.loss / rows.mass.sum(), 1e-6)
        slopes, bends = self.fine.level_sums(np.vstack([found.slope, found.curvature]))
        sums = np.array([slopes, bends, self.counts])
        room = max(self.most_lines - len(before.steps), 0)
        if not len(added := _best_steps(before, sums[:, self.in_line], price)[:room]):
            return False
        grown = _with_missing_apart(before.with_steps(added, True), seen)
        self._refit(grown, grown.carried(self.card.fit.w, before))
        pruned, w = _pruned(self.card, price, self.most_lines)
        pruned = _with_missing_apart(pruned, seen)
        if len(pruned.steps) < len(grown.steps):
            hessian = pruned.merged_hessian(self.card.fit.hessian, grown)
            self._refit(pruned, pruned.carried(w, grown), hessian)
        return not np.array_equal(self.card.stairs.is_step, before.is_step)

    def _refit(
        self, stairs: Staircase, start: np.ndarray, hessian: np.ndarray | None = None
    ) -> None:
        self.coarse = stairs.coarsened(self.fine)
        rough = max(1.0, len(self.fine) / 500)  # One more step follows.
        penalty = _penalty(stairs, start, _GROWING_RIDGE)
        fit = minimise(
            self.coarse.blocks(), self.loss, Penalty(penalty), start, rough, hessian=hessian
        )
        self.card = Card(stairs, fit, penalty).under(_GROWING_RIDGE)


def _penalty(stairs: Staircase, w: np.ndarray, ridge: float) -> np.ndarray:
    """A ridge that eases off for tall steps: small ones are mostly noise, and tall ones are not."""
    return stairs.penalty(ridge / (1 + (stairs.differences @ w / _TALL_STEP) ** 2))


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
    gradient, curvature = (
        (right[0] * left[1] - left[0] * right[1]) / both,
        left[1] * right[1] / both,
    )
    gain = gradient**2 / (curvature + _GROWING_RIDGE)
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


def _pruned(card: Card, price: float, most_lines: int) -> tuple[Staircase, np.ndarray]:
    """Remove the step that would be missed least while the rest adjust, until all pay their way."""
    differences, w = card.stairs.differences, card.fit.w
    response = inverse_of(card.fit.hessian + card.penalty)(differences.T)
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
        w = w - response @ inverse_of(differences @ response)(differences @ w)
    return card.stairs.with_steps(card.stairs.steps[removed], False), w
