"""What the modeller asks of a card."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Trend = Literal["up", "down", "free"]


@dataclass(frozen=True)
class ColumnSpec:
    trend: Trend | None = None
    """None allows one turn, at a price."""
    cuts: tuple[float, ...] = ()
    """If any, the column is steps at just these cuts."""
    groups: tuple[tuple[str, ...], ...] = ()
    special: tuple[float, ...] = ()

    @property
    def stated_terms(self) -> int:
        return len(self.cuts) + len(self.groups)


@dataclass(frozen=True)
class CardSpec:
    ramps: bool = True
    max_terms: int | None = None
    max_columns: int | None = None
    max_pairs: int | None = None
    columns: Mapping[str, ColumnSpec] = field(default_factory=dict)

    @property
    def is_shaped(self) -> bool:
        """Whether anything is asked but steps or ramps."""
        return self != CardSpec(self.ramps)

    def of(self, name: str) -> ColumnSpec:
        return self.columns.get(name) or ColumnSpec()
