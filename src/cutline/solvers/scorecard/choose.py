"""Pick the price of a step and the ridge by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.blocks import Blocks
from cutline.blocks.blas import serial_blas
from cutline.kernels.losses import logistic_loss
from cutline.solvers.newton import (
    Loss,
    final_tolerance,
    newton,
    squared_loss,
)
from cutline.solvers.rows import Costs, Rows
from cutline.solvers.scorecard.growing import ever_larger_cards
from cutline.solvers.validation import Choice, Outclassed, clear_winner, cross_validate, mean_losses

_PRICES = (24, 6, 1.5, 0.4)
"""What a step must gain, in twice the log-likelihood."""

_RIDGES = (4, 16, 64)
_STANDARD_ERRORS = 0.25
_HOPELESS = 3.0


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

    def scores(kept: Rows, left_out: Rows, to_beat: np.ndarray | None = None) -> np.ndarray:
        by_price, least = [], np.inf
        for card in ever_larger_cards(aim.weighed(kept), is_numeric, aim.loss, _PRICES):
            by_price.append(card.scores(left_out, _RIDGES) + aim.shift)
            if to_beat is not None:
                own = min(_smooth_losses(left_out, np.vstack(by_price), costs), key=np.sum)
                # Lower prices gain less and less, so all that are left gain no more than this one.
                hope = least - own.sum() if len(by_price) < len(_PRICES) else 0.0
                _check_contest(own, to_beat, hope)
                least = own.sum()
        return np.vstack(by_price)

    validated = cross_validate(sample, folds, scores, rival)
    smooth = _smooth_losses(sample, validated, costs)
    losses = smooth if costs is None else costs.losses(sample, validated)
    best = _smallest_good_card(smooth)
    price, ridge = settings[best]
    prices = _PRICES[: _PRICES.index(price) + 1]
    *_, card = ever_larger_cards(aim.weighed(sample), is_numeric, aim.loss, prices)
    card = card.under(ridge)

    def refit(blocks: Blocks[Rows], inverse_rate: float) -> np.ndarray:
        w = newton(
            blocks.map(aim.weighed),
            aim.loss,
            card.penalty,
            card.fit.w,
            final_tolerance(len(sample) * inverse_rate),
        ).w
        return np.append(w[:-1], w[-1] + aim.shift)

    names = [f"steps at price {price}, ridge {ridge}" for price, ridge in settings]
    w = refit(card.stairs.coarsened(sample).blocks(), 1.0)
    choice = Choice(
        names[best], w, losses[best], smooth[best], mean_losses(names, losses, sample), refit
    )
    return choice, card.stairs.group[card.stairs.position]


def _check_contest(own: np.ndarray, rival: np.ndarray, hope: float) -> None:
    """Give up if the rival would be clearly ahead even after gaining what is hoped for."""
    if hope < np.inf and clear_winner(np.array([own - hope / len(own), rival]), _HOPELESS):
        raise Outclassed


def _smooth_losses(rows: Rows, scores: np.ndarray, costs: Costs | None) -> np.ndarray:
    return (scores - rows.y) ** 2 * rows.mass if costs is None else costs.log_losses(rows, scores)


def _smallest_good_card(losses: np.ndarray) -> int:
    """Of the settings, by price then ridge: the highest price that is about as good as the best."""
    totals = losses.sum(axis=1).reshape(len(_PRICES), len(_RIDGES))
    per_price = totals.argmin(axis=1) + np.arange(0, len(losses), len(_RIDGES))
    excess = losses[per_price] - losses[totals.argmin()]
    noise = excess.std(axis=1) / np.sqrt(excess.shape[1])
    return int(per_price[np.argmax(excess.mean(axis=1) <= _STANDARD_ERRORS * noise)])
