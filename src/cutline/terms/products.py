"""Numeric columns as they are, their products, and their gaps."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from cutline.figures import cell, column_name, exact
from cutline.terms.base import GAP_COUNTS_AS, BaseTerm, Kinds, OfOneColumn, Remark, Stored
from cutline.terms.expressions import Add, Cell, Constant, Expression, Multiply, Steps


class Factor(Stored, frozen=True):
    """A numeric column less `centre`, with `fill` in place of missing values."""

    column: str
    fill: float
    centre: float = 0.0
    within: tuple[float, float] | None = None
    """A value outside this range counts as its nearer end."""

    def __post_init__(self) -> None:
        if self.within and self.within[0] > self.within[1]:
            raise ValueError("a range must rise")

    def lowered(self) -> Expression:
        value = Cell(self.column, self.fill, self.within)
        return Add(value, Constant(-self.centre)) if self.centre else value

    def name(self, kind: str) -> str:
        name = column_name(self.column)
        if kind == "date":
            return f"({name} in days since {cell(self.centre, kind)})"
        if not self.centre:
            return name
        return f"({name} {'-' if self.centre > 0 else '+'} {exact(abs(self.centre))})"


class Product(BaseTerm, frozen=True, tag="product"):
    """One factor, or several multiplied from left to right."""

    is_per_unit = True

    factors: tuple[Factor, ...]

    def __post_init__(self) -> None:
        if not self.factors:
            raise ValueError("a product needs a factor")

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(factor.column for factor in self.factors))

    def lowered(self, weights: np.ndarray) -> Expression:
        return Multiply(Constant(weights), reduce(Multiply, map(Factor.lowered, self.factors)))

    def name(self, kinds: Kinds) -> str:
        powers = {factor: self.factors.count(factor) for factor in self.factors}
        return " * ".join(
            factor.name(kinds[factor.column]) + (f"^{power}" if power > 1 else "")
            for factor, power in powers.items()
        )

    def remarks(self, kinds: Kinds, weights: tuple[float, ...]) -> Iterator[Remark]:
        for factor in self.factors:
            name, kind = factor.column, kinds[factor.column]
            yield GAP_COUNTS_AS, name, cell(factor.fill, kind)
            if ends := factor.within:
                yield "Numbers are held within", name, " to ".join(cell(end, kind) for end in ends)


class IsMissing(OfOneColumn, frozen=True, tag="missing"):
    """1 where a numeric column is missing, else 0."""

    @property
    def has_line_for_gaps(self) -> bool:
        return True

    def lowered(self, weights: np.ndarray) -> Expression:
        return Steps(self.column, (), 1, np.concatenate([np.zeros_like(weights), weights], axis=-1))

    def conditions(self, kinds: Kinds, weights: tuple[float, ...]) -> list[str]:
        return ["(missing)"]
