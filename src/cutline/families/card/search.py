"""Grow a card in rounds: expand the loss, make the moves that gain most, and refit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cutline.blocks import Blocks
from cutline.families.card.moves import Expansion, Held, Limits, Prices
from cutline.families.card.pairs import promising_pairs
from cutline.families.card.space import Space
from cutline.families.card.spec import CardSpec
from cutline.solvers.losses import Derivatives, Loss, squared
from cutline.solvers.minimise import minimise
from cutline.solvers.penalty import Penalty
from cutline.solvers.rows import Rows

_MOST_LINES, _MOST_TERMS, _MOST_PAIRS = 56, 40, 8
_FIRST_TERMS, _GROWTH, _ROUNDS = 6, 3, 7
_LEAST_SHARE = 0.0007
"""A term must also gain this share of the loss."""
_RIDGE, _TALL = 4.0, 1.5


@dataclass(frozen=True)
class Card:
    """The terms that are held, and their weights with the intercept last."""

    terms: Sequence[Held]
    w: np.ndarray

    def fitted(self, blocks: Blocks[Rows], loss: Loss, tolerance: float) -> "Card":
        """The card with the best weights that keep every trend, on rows with a column per term."""
        signs = np.array([*(term.sign * term.is_bound for term in self.terms), 0])
        bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
        penalty = Penalty(np.diag([*(term.ridge for term in self.terms), 1e-9]))
        w = minimise(blocks, loss, penalty, self.w.clip(*bounds), tolerance, bounds=bounds).w
        return Card(self.terms, w)

    def eased(self, ridge: float) -> "Card":
        """The card with a ridge that eases off for tall terms, as only small ones are noise."""
        by_term = zip(self.terms, self.w, strict=False)
        return Card([replace(t, ridge=ridge / (1 + (w / _TALL) ** 2)) for t, w in by_term], self.w)

    def scores(self, space: Space) -> np.ndarray:
        by_term = zip(self.terms, self.w, strict=False)
        start = np.full(len(space.codes), self.w[-1])
        return sum((w * space.values(term.piece) for term, w in by_term), start)


@dataclass(frozen=True)
class Search:
    """Forward selection of a card's terms on one set of rows."""

    space: Space
    rows: Rows
    loss: Loss
    spec: CardSpec

    def grown(self, price: float, card: Card | None = None) -> Card:
        """The card in which every term gains its `price`, in twice the log-likelihood.

        An expansion holds only near the card that it is taken at, so growth is gradual. Pairs wait
        until single columns have settled, or one would stand in for two plain terms.
        """
        card, with_pairs = card or self._refitted(Card([], np.zeros(1))), False
        for _ in range(_ROUNDS):
            room = max(_FIRST_TERMS, int(_GROWTH * len(card.terms)))
            limits, before = self._limits(room), len(card.terms)
            expansion = self._expansion(card, price, with_pairs)
            w, moves = expansion.improve(limits)
            if moves:
                moved = Card(expansion.terms, w).eased(_RIDGE * expansion.prices.dispersion)
                card = self._refitted(moved)
            if len(card.terms) <= before and moves <= 2 and (with_pairs or not limits[2]):
                break
            with_pairs = len(card.terms) < room and limits[2] > 0
        return card

    def least_price(self, card: Card) -> float:
        """The price below which terms are too small to matter, however real they are."""
        found = self._derivatives(card)[1]
        return _LEAST_SHARE * 2 * found.loss / self._dispersion(found)

    def _derivatives(self, card: Card) -> tuple[np.ndarray, Derivatives]:
        scores = self._design(card).scores(card.w)
        return scores, self.loss(scores[None].copy(), self.rows.y, self.rows.mass)

    def _dispersion(self, found: Derivatives) -> float:
        """The noise's variance for amounts, and about the mean weight for classes."""
        slope, curvature = found.slope[0], found.curvature[0]
        noise = slope @ slope if self.loss is squared else curvature @ self.rows.mass
        return max(float(noise / curvature.sum()), 1e-6)

    def _limits(self, terms: int) -> Limits:
        spec = self.spec
        usual_pairs = _MOST_PAIRS if spec.ramps else 0
        pairs = usual_pairs if spec.max_pairs is None else spec.max_pairs
        stated = sum(own.stated_terms for own in spec.columns.values())
        lines = np.inf if spec.max_terms else _MOST_LINES + stated
        terms = min(terms, spec.max_terms or _MOST_TERMS + stated)
        return float(lines), float(spec.max_columns or np.inf), float(pairs), float(terms)

    def _design(self, card: Card) -> Rows:
        X = np.array([term.values for term in card.terms]).reshape(len(card.terms), len(self.rows))
        return Rows(X.T, self.rows.y, self.rows.weights)

    def _refitted(self, card: Card) -> Card:
        tolerance = max(1.0, len(self.rows) / 500)  # One more step follows.
        return card.fitted(Blocks([self._design(card)]), self.loss, tolerance)

    def _expansion(self, card: Card, price: float, with_pairs: bool) -> Expansion:
        space, (scores, found) = self.space, self._derivatives(card)
        slope, curvature, dispersion = found.slope[0], found.curvature[0], self._dispersion(found)
        # Where room is short, stated terms come first: no other can gain more than the whole loss.
        stated = -4 * found.loss if self.spec.max_terms or self.spec.max_columns else 0.0
        price = max(price * dispersion, _LEAST_SHARE * 2 * found.loss)
        prices = Prices(price, _RIDGE, dispersion, stated)
        pairs = {term.piece: term.values for term in card.terms if len(term.piece) > 1}
        by_size = [card.terms[t].piece for t in np.argsort(-np.abs(card.w[:-1]), kind="stable")]
        if with_pairs:
            for piece in promising_pairs(space, by_size, slope, curvature):
                if piece not in pairs and space.is_ample(values := space.values(piece)):
                    pairs[piece] = values
        return Expansion(space, card.terms, pairs, curvature * scores + slope, curvature, prices)
