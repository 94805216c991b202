"""Add, drop and swap terms, judged exactly on the quadratic expansion of the loss.

With working targets z, curvatures h, held terms B and H = B'hB + ridge, adding a candidate v gains
(v'hz - c'w)^2 / (v'hv + ridge - c'H^-1 c) in twice the log-likelihood, where c = B'hv. Histograms
over the levels give those products for every candidate at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.families.card.space import Piece, Space
from cutline.kernels.cards import FREE, best_move

_LEAST_GAIN = 0.05
"""As a share of the price."""
_PAIR, _FURTHER_LINE = 2.5, 0.2
"""Prices, as multiples of a term's."""
_FULL_CHARGE = 6.0
"""Below this price, cards hold terms that may be noise, and what chance gains counts less too."""
_TURN, _LEAST_PAIR = 7.0, 18.0
"""The least prices of a turn and of a pair, in twice the log-likelihood."""

Limits = tuple[float, float, float, float]
"""The most lines, columns, pairs and terms."""

Move = tuple[int, int, int]
"""The candidate to add, the term to drop (either may be -1), and the new weight's sign."""


@dataclass(frozen=True)
class Held:
    """A term of the card."""

    piece: Piece
    sign: int
    """That of its weight, which is bound to it if a trend depends on it."""
    is_bound: bool
    ridge: float
    values: np.ndarray


@dataclass(frozen=True)
class Prices:
    term: float
    ridge: float
    dispersion: float
    """The unit of the gains. It is 1 for an unweighted log-likelihood."""
    stated: float
    """The price of a term that the modeller asked for."""


class Expansion:
    """The terms, and their products with each other, with every candidate and with the target."""

    def __init__(
        self,
        space: Space,
        terms: Sequence[Held],
        pairs: dict[Piece, np.ndarray],
        working: np.ndarray,
        curvature: np.ndarray,
        prices: Prices,
    ) -> None:
        """`pairs` are further candidates with their values. `working` is hz."""
        self.space, self.terms, self.curvature, self.prices = space, list(terms), curvature, prices
        self.singles = space.first_candidates[-1]
        self.pairs = list(pairs)
        self.pair_values = np.array(list(pairs.values())).reshape(len(pairs), len(working))
        design = np.array([*(term.values for term in terms), np.ones(len(working))])
        weighted = np.empty((len(working), len(design) + 1))
        np.multiply(design.T, curvature[:, None], out=weighted[:, :-1])
        weighted[:, -1] = working
        crossed = design @ weighted
        self.hessian, self.sums = crossed[:, :-1], crossed[:, -1]
        histograms = space.histograms(weighted)
        products = np.vstack([space.products(histograms), self.pair_values @ weighted]).T
        self.products, self.targets = np.ascontiguousarray(products[:-1]), products[-1].copy()
        pair_squares = [values @ (values * curvature) for values in self.pair_values]
        self.squares = np.append(space.products(histograms[:, -2], squared=True), pair_squares)
        self.candidates = self._priced()
        self.places = [self._place(term.piece) for term in terms]
        self.squares[self.places] = np.inf

    def _place(self, piece: Piece) -> int:
        return piece[0][0] if len(piece) == 1 else self.singles + self.pairs.index(piece)

    def _priced(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        space, price = self.space, self.prices.term
        both = np.array(self.pairs, int).reshape(-1, 2, 2)
        factors = np.full((self.singles + len(both), 2, 4), -1, np.int32)
        factors[: self.singles, 0] = space.factors
        factors[self.singles :] = space.factors[both[..., 0]]
        factors[self.singles :, :, 3] *= 1 - 2 * both[..., 1]
        unit = min(self.prices.dispersion, price / _FULL_CHARGE)
        by_chance = unit * np.concatenate([c.by_chance for c in space.columns])
        is_stated = np.concatenate([c.is_stated for c in space.columns])
        own = np.where(is_stated, self.prices.stated, price)
        pair = max(_PAIR * price, _LEAST_PAIR * self.prices.dispersion)
        prices = np.append(own + by_chance, pair + by_chance[both[..., 0]].sum(axis=1))
        traits = np.array([column.traits for column in space.columns], np.int32)
        return factors, traits, prices, np.append(_FURTHER_LINE * own.clip(0), np.zeros(len(both)))

    def improve(self, limits: Limits) -> tuple[np.ndarray, int]:
        """Make the best move until none gains. Returns the weights and the number of moves."""
        made = 0
        while True:
            ridges = np.array([*(term.ridge for term in self.terms), 0.0])
            inverse = np.linalg.inv(self.hessian + np.diag(ridges + 1e-9))
            w = inverse @ self.sums
            ridges[-1] = self.prices.ridge * self.prices.dispersion
            if not (move := self._against_a_trend(w) or self._best(w, inverse, ridges, limits)):
                return w, made
            added, dropped, sign = move
            if dropped >= 0:
                self._drop(dropped)
            if added >= 0:
                self._add(added, sign, ridges[dropped])
            made += 1

    def _against_a_trend(self, w: np.ndarray) -> Move | None:
        """Drop the term whose weight has gone furthest past 0, if any has."""
        signed = [w[t] * term.sign * term.is_bound for t, term in enumerate(self.terms)]
        return (-1, int(np.argmin(signed)), 0) if min(signed, default=0) < 0 else None

    def _best(
        self, w: np.ndarray, inverse: np.ndarray, ridges: np.ndarray, limits: Limits
    ) -> Move | None:
        shifts, gradient = inverse @ self.products, self.targets - w @ self.products
        curvature = self.squares - np.einsum("tv,tv->v", shifts, self.products)
        signed = np.array([*zip(self.places, (t.sign for t in self.terms), strict=True), (0, 0)])
        terms = signed, w, inverse.diagonal().copy(), ridges
        turn = max(_TURN * self.prices.dispersion, self.prices.term)
        newton = gradient, curvature, shifts
        gain, added, dropped = best_move(self.candidates, newton, terms, limits, turn)
        if gain <= _LEAST_GAIN * self.prices.term * (added >= 0):
            return None
        freed = shifts[dropped, added] * w[dropped] / inverse[dropped, dropped] * (dropped >= 0)
        return added, dropped, 1 if gradient[added] + freed > 0 else -1

    def _drop(self, t: int) -> None:
        """Its square stays infinite, so it cannot come back and the moves must end."""
        del self.terms[t], self.places[t]
        kept = np.arange(len(self.sums)) != t
        self.products, self.sums = self.products[kept], self.sums[kept]
        self.hessian = self.hessian[kept][:, kept]

    def _add(self, v: int, sign: int, ridge: float) -> None:
        space, is_pair = self.space, v >= self.singles
        piece = self.pairs[v - self.singles] if is_pair else ((v, False),)
        values = self.pair_values[v - self.singles] if is_pair else space.values(piece)
        weighted, t = values * self.curvature, len(self.terms)
        products = np.append(
            space.products(space.histograms(weighted)), self.pair_values @ weighted
        )
        hessian = np.insert(self.hessian, t, self.products[:, v], axis=0)
        own = np.insert(self.products[:, v], t, self.squares[v])
        self.hessian = np.insert(hessian, t, own, axis=1)
        self.products = np.insert(self.products, t, products, axis=0)
        self.sums, self.squares[v] = np.insert(self.sums, t, self.targets[v]), np.inf
        factors, traits = self.candidates[0][v, : 1 + is_pair], self.candidates[1]
        is_bound = bool(np.any((factors[:, 3] != 0) & (traits[factors[:, 0], 0] != FREE)))
        self.terms.append(Held(piece, sign, is_bound, ridge, values))
        self.places.append(v)
