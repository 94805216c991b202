"""All columns' candidates on some rows, and the sums over those rows that the search needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import mul

import numpy as np

from cutline.families.card.levels import Levels, fewest_rows
from cutline.families.card.pool import Candidates, candidates_of
from cutline.kernels.cards import add_histogram, add_histograms
from cutline.solvers.rows import Rows
from cutline.terms.pairs import Pair

Piece = tuple[tuple[int, bool], ...]
"""A term: one candidate, or for a pair two, each with whether it is flipped."""

_MOST_COLUMNS = 60


@dataclass(frozen=True)
class Space:
    """All columns' candidates on some rows. They are numbered across columns, as levels are."""

    columns: Sequence[Candidates]
    codes: np.ndarray
    """A row's level in each column."""

    @classmethod
    def of(cls, levels: Sequence[Levels], rows: Rows, ramps: bool) -> "Space":
        """The candidates on rows that have a coded column for each of the `levels`."""
        assert rows.codes is not None
        centred = rows.mass * (rows.y - np.average(rows.y, weights=rows.mass))
        centred /= centred.std() or 1.0
        both, stops = np.column_stack([np.ones(len(rows)), centred]), np.cumsum(rows.widths)
        sums = np.zeros((rows.levels, 2))
        add_histograms(rows.codes, both, sums)
        fewest, by_column = fewest_rows(len(rows)), zip(levels, np.split(sums, stops), strict=False)
        columns = [candidates_of(own, s[:, 0], s[:, 1], fewest, ramps) for own, s in by_column]
        return cls(columns, rows.codes)

    @cached_property
    def _first_levels(self) -> list[int]:
        return np.cumsum([0, *(column.vectors.shape[1] for column in self.columns)]).tolist()

    @cached_property
    def first_candidates(self) -> list[int]:
        return np.cumsum([0, *(len(column.vectors) for column in self.columns)]).tolist()

    @cached_property
    def factors(self) -> np.ndarray:
        """Each candidate's column, start, end and direction."""
        column = np.repeat(np.arange(len(self.columns)), np.diff(self.first_candidates))
        stretches = np.concatenate([own.stretches for own in self.columns])
        return np.column_stack([column, stretches]).astype(np.int32)

    @cached_property
    def _vectors(self) -> list[np.ndarray]:
        return [column.vectors for column in self.columns]

    @cached_property
    def _squares(self) -> list[np.ndarray]:
        return [column.vectors**2 for column in self.columns]

    def histograms(self, values: np.ndarray) -> np.ndarray:
        """Each level's sum of a value per row, or of each column of such values."""
        sums = np.zeros((self._first_levels[-1], *values.shape[1:]))
        (add_histogram if values.ndim == 1 else add_histograms)(self.codes, values, sums)
        return sums

    def products(self, histograms: np.ndarray, squared: bool = False) -> np.ndarray:
        """Each candidate's product, or its square's, with the values behind these histograms."""
        products = np.empty((self.first_candidates[-1], *histograms.shape[1:]))
        levels, first = self._first_levels, self.first_candidates
        for at, vectors in enumerate(self._squares if squared else self._vectors):
            own = histograms[levels[at] : levels[at + 1]]
            np.dot(vectors, own, out=products[first[at] : first[at + 1]])
        return products

    @cached_property
    def _levels_by_column(self) -> np.ndarray:
        return np.subtract(self.codes.T, np.array(self._first_levels)[:-1, None], order="C")

    def on(self, rows: Rows) -> "Space":
        """The same candidates on other rows."""
        return Space(self.columns, np.asarray(rows.codes))

    def values(self, piece: Piece, is_gate: bool = False) -> np.ndarray:
        """A piece's value on each row."""
        factors = self._factors_of(piece, is_gate)
        levels = self._levels_by_column
        return reduce(mul, (vector.take(levels[at], mode="clip") for at, _, vector in factors))

    def is_ample(self, values: np.ndarray) -> bool:
        """Whether a line with these values would rest on enough rows."""
        return bool(np.count_nonzero(values) >= fewest_rows(len(values)))

    def term(self, piece: Piece) -> Pair:
        """A piece as a function of the amounts themselves, not of their levels."""
        factors = self._factors_of(piece, False)
        return Pair(tuple(self.columns[column].gate(at, vector) for column, at, vector in factors))

    def _factors_of(self, piece: Piece, is_gate: bool) -> list[tuple[int, int, np.ndarray]]:
        """Each one's column, its place among that column's candidates, and its vector."""
        found = []
        for candidate, is_flipped in piece:
            column = int(self.factors[candidate, 0])
            own, at = self.columns[column], candidate - self.first_candidates[column]
            vector = own.in_a_pair(at, is_flipped) if is_gate or len(piece) > 1 else own.vectors[at]
            found.append((column, at, vector))
        return found


def most_telling(levels: Sequence[Levels], rows: Rows) -> list[int]:
    """The columns to search: those that the modeller names, and those with the best single cut."""
    if len(levels) <= _MOST_COLUMNS:
        return list(range(len(levels)))
    centred = rows.y - np.average(rows.y, weights=rows.mass)
    sums, total = rows.level_sums(np.array([rows.mass, rows.mass * centred])), rows.mass.sum()
    gains = []
    for own, alone in zip(levels, np.split(sums, np.cumsum(rows.widths), axis=1), strict=False):
        mass, slope = np.hstack([alone, alone[:, : own.ordered].cumsum(axis=1)])
        best = (slope**2 / (mass * (total - mass) + total)).max()
        gains.append(np.inf if own.spec.stated_terms else best)
    return sorted(np.argsort(gains, kind="stable")[-_MOST_COLUMNS:].tolist())
