"""A weight that applies where conditions on two columns both hold."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from cutline.figures import cell, column_name
from cutline.terms.base import BaseTerm, Kinds, Remark, Stored
from cutline.terms.categories import Categories
from cutline.terms.expressions import Constant, Expression, Multiply
from cutline.terms.ranges import Ranges


class Gate(Stored, frozen=True):
    """A condition on one column: how far it holds, from 0 to 1, at each level of a term."""

    term: Ranges | Categories
    holds: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.holds) != self.term.width:
            raise ValueError("a gate does not match its levels")

    def lowered(self) -> Expression:
        return self.term.lowered(np.array(self.holds))

    def condition(self, kinds: Kinds) -> str:
        term, names = self.term, self.term.conditions(kinds, self.holds)
        if isinstance(term, Ranges) and term.ramps:
            start, top = (cell(end, kinds[term.column]) for end in (term.cuts[0], term.tops[0]))
            names[:2] = f"under {top} (in full up to {start})", f"over {start} (in full from {top})"
        held = ", ".join(name for name, holds in zip(names, self.holds, strict=True) if holds)
        return f"{column_name(term.column)} is {held}"


class Pair(BaseTerm, frozen=True, tag="pair"):
    """The product of its gates. While a card is fitted, each of its steps is one with one gate."""

    gates: tuple[Gate, ...]

    def __post_init__(self) -> None:
        if not self.gates:
            raise ValueError("a pair needs a gate")

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(gate.term.column for gate in self.gates)

    @property
    def gives_its_weights(self) -> bool:
        return all(g.term.gives_its_weights and set(g.holds) <= {0, 1} for g in self.gates)

    @property
    def simple_terms(self) -> list[BaseTerm]:
        return [gate.term for gate in self.gates]

    def suits(self, kinds: Kinds) -> bool:
        return all(term.suits(kinds) for term in self.simple_terms)

    def lowered(self, weights: np.ndarray) -> Expression:
        return Multiply(Constant(weights), reduce(Multiply, map(Gate.lowered, self.gates)))

    def conditions(self, kinds: Kinds, weights: tuple[float, ...]) -> list[str]:
        return [" and ".join(gate.condition(kinds) for gate in self.gates)]

    def remarks(self, kinds: Kinds, weights: tuple[float, ...]) -> Iterator[Remark]:
        for gate in self.gates:
            if isinstance(term := gate.term, Ranges) and term.ramps:
                ends = (cell(end, kinds[term.column]) for end in (term.cuts[0], term.tops[0]))
                yield "A pair counts in part", term.column, "evenly between " + " and ".join(ends)
            for topic, column, text in gate.term.remarks(kinds, gate.holds):
                is_usual = isinstance(gate.term, Ranges) and gate.term.fill is not None
                yield topic, column if is_usual else f"{column}, in a pair", text
