"""The column to predict, and its labels."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from cutline.errors import CutlineError, listing
from cutline.objectives import Objective, objective_of
from cutline.tables.cells.text import fold
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column
from cutline.terms.base import Stored

UNLABELLED, UNKNOWN = -1, -2


class Label(Stored, frozen=True):
    value: bool | int | float | str
    """What Python gets."""
    text: str
    """What the table said, and what files and the screen get."""
    also: tuple["Label", ...] = ()
    """The other labels of the table that count as this one."""

    @property
    def members(self) -> tuple["Label", ...]:
        return (self, *self.also)

    def is_named(self, given: object) -> bool:
        if not isinstance(self.value, str):
            with suppress(ValueError, TypeError):
                return float(given) == float(self.value)  # type: ignore[arg-type]
        return fold(str(given)) == fold(self.text)


class Sides(NamedTuple):
    """The labels that the user named for a high score, and for a low one."""

    high: Sequence[object]
    low: Sequence[object]
    flags: bool

    @property
    def named(self) -> int:
        return len(self.high) + len(self.low)


class Target(Stored, frozen=True):
    column: Column
    labels: tuple[Label, ...] = ()
    """None for regression. With two, the second is the accepted one."""
    leaves_others_out: bool = False
    """Whether a row of any other label counts as unlabelled, and not as an error."""
    flags: bool = False
    """Whether the second label is flagged, as fraud is. Only the words differ from accepting it."""

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def objective(self) -> Objective:
        """What is predicted, with every mistake costing the same."""
        return objective_of(len(self.labels))

    def truth(self, chunk: Chunk) -> np.ndarray:
        """Each row's class, or in regression its amount."""
        return self.classes(chunk) if self.labels else chunk.numbers[self.name]

    def classes(self, chunk: Chunk) -> np.ndarray:
        """Each row's index among the labels (0 in regression), or UNLABELLED, or UNKNOWN."""
        members = [(at, own) for at, label in enumerate(self.labels) for own in label.members]
        other = UNLABELLED if self.leaves_others_out else UNKNOWN
        if self.name in chunk.texts:
            known = {fold(label.text): at for at, label in members} | {"": UNLABELLED}
            return chunk.texts[self.name].map(lambda key: known.get(key, other), np.int16)
        cells = chunk.numbers[self.name]
        classes = np.full(len(cells), other if self.labels else 0, np.int16)
        for at, label in members:
            classes += (cells == float(label.value)) * np.int16(at - other)
        classes[np.isnan(cells)] = UNLABELLED
        return classes

    def with_sides(self, sides: Sides) -> "Target":
        """The target as two classes, each called by its first label.

        A side that is not named has all other labels.
        """
        flag = "--flag" if sides.flags else "--accept"
        high, low = self._named(sides.high, flag), self._named(sides.low, "--reject")
        if both := [label.text for label in low if label in high]:
            raise CutlineError(f"{both[0]!r} is under both {flag} and --reject.")
        others = [label for label in self.labels if label not in high + low]
        if not (others or (high and low)):
            named = flag if high else "--reject"
            raise CutlineError(f"{named} names every label of {self.name!r}. Leave one out.")
        labels = (replace(x, also=tuple(rest)) for x, *rest in (low or others, high or others))
        return Target(self.column, tuple(labels), bool(high and low), sides.flags)

    def _named(self, names: Sequence[object], flag: str) -> list[Label]:
        for name in names:
            if not any(label.is_named(name) for label in self.labels):
                known = listing(label.text for label in self.labels)
                raise CutlineError(
                    f"{flag} {name!r} is not a label of {self.name!r}, which has {known}."
                )
        return list(dict.fromkeys(x for name in names for x in self.labels if x.is_named(name)))
