"""Raw cells, before any column has a type."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from cutline.blocks import Runner
from cutline.errors import CutlineError


class Part(Protocol):
    """A run of rows that fits in memory. It is picklable, so any worker can read it."""

    @property
    def rows(self) -> int | None:
        """None where only reading will tell."""

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        """At least the named columns. Those among `numbers` may come parsed, if plain."""

    def locate(self, row: int) -> str:
        """Where a user finds this row, as in `loans.csv, line 17`."""


@dataclass(frozen=True)
class Source:
    name: str
    names: list[str]
    parts: list[Part]
    cells: float
    """About how many there are."""
    text: frozenset[str]
    """The columns that arrive as text, in any part."""
    plain_numbers: frozenset[str] = frozenset()
    """Text columns whose first rows are numbers that can be read in only one way."""
    decimal: str = "."
    """The mark that those columns have."""
    separator: str | None = None
    runner: Runner = field(default_factory=Runner)

    def check_positions(self, inputs: Sequence[str], target: str) -> None:
        """Refuse to match columns by position where dropping the target has shifted them."""
        positional = all(name.isdecimal() for name in (*inputs, target))
        unnamed = self.names == [str(at + 1) for at in range(len(self.names))]
        if positional and unnamed and inputs and len(self.names) < max(map(int, inputs)):
            raise CutlineError(
                f"{self.name} has {len(self.names)} columns without names, and the rule was fitted "
                f"on {len(inputs) + 1}. Keep every column in its place; the target's may be empty."
            )
