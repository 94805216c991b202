"""What every kind of term can do."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import msgspec
import numpy as np

from cutline.tables.chunk import Chunk
from cutline.terms.expressions import Expression

Kinds = Mapping[str, str]
"""Each column's type, by its name. It is `days` for a date that counts as days before another."""

Remark = tuple[str, str, str]
"""A topic, a column, and what is said of it."""

GAP_COUNTS_AS = "A missing number counts as"


class Stored(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A piece of the rule file."""


class BaseTerm(Stored, frozen=True, tag_field="kind"):
    """A term gives each row a number that its one weight multiplies, or a level with a weight."""

    has_levels: ClassVar[bool] = False
    is_per_unit: ClassVar[bool] = False
    """Whether its one line applies to every row."""

    if TYPE_CHECKING:

        @property
        def columns(self) -> tuple[str, ...]: ...

    @property
    def width(self) -> int:
        """How many weights it has, each on a line of its own."""
        return 1

    @property
    def has_line_for_gaps(self) -> bool:
        return False

    @property
    def subject(self) -> str:
        """What a reason that blames this term is about."""
        return " and ".join(self.columns)

    @property
    def gives_its_weights(self) -> bool:
        """Whether it adds to a score either one of its weights or nothing."""
        return self.has_levels

    @property
    def simple_terms(self) -> Sequence["BaseTerm"]:
        """The terms that it is a product of, or else itself."""
        return [self]

    def suits(self, kinds: Kinds) -> bool:
        """Whether its columns have the types that it reads."""
        return all(kinds.get(name) in ("number", "date", "days") for name in self.columns)

    def lowered(self, weights: np.ndarray) -> Expression:
        """What the term adds to a score."""
        raise NotImplementedError

    def values(self, chunk: Chunk) -> np.ndarray:
        """Each row's number, or its level."""
        weights = np.arange(self.width) if self.has_levels else np.ones(1)
        return self.lowered(weights).evaluate(chunk)

    def name(self, kinds: Kinds) -> str:
        return self.subject

    def conditions(self, kinds: Kinds, weights: tuple[float, ...]) -> list[str]:
        """When each of its weights applies, in words."""
        return ["per unit"]

    def remarks(self, kinds: Kinds, weights: tuple[float, ...]) -> Iterator[Remark]:
        """What its lines leave unsaid."""
        return iter(())


class OfOneColumn(BaseTerm, frozen=True):
    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)
