"""The column to predict, and its labels."""

from contextlib import suppress

import numpy as np

from cutline.errors import CutlineError, listing
from cutline.objectives import Objective, objective_of
from cutline.tables.cells.text import category_key
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column
from cutline.terms.base import Stored

UNLABELLED, UNKNOWN = -1, -2


class Label(Stored, frozen=True):
    value: bool | int | float | str
    """What Python gets."""
    text: str
    """What the table said, and what files and the screen get."""


class Target(Stored, frozen=True):
    column: Column
    labels: tuple[Label, ...] = ()
    """None for regression. With two, the second is the accepted one."""

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def objective(self) -> Objective:
        """With every mistake costing the same."""
        return objective_of(len(self.labels))

    def truth(self, chunk: Chunk) -> np.ndarray:
        """Each row's class, or in regression its amount."""
        return self.classes(chunk) if self.labels else chunk.numbers[self.name]

    def classes(self, chunk: Chunk) -> np.ndarray:
        """Each row's index among the labels (0 in regression), or UNLABELLED, or UNKNOWN."""
        if self.name in chunk.texts:
            known = {category_key(label.text): at for at, label in enumerate(self.labels)}
            known[""] = UNLABELLED
            return chunk.texts[self.name].map(lambda key: known.get(key, UNKNOWN), np.int16)
        cells = chunk.numbers[self.name]
        classes = np.full(len(cells), UNKNOWN if self.labels else 0, np.int16)
        for at, label in enumerate(self.labels):
            classes += (cells == float(label.value)) * np.int16(at - UNKNOWN)
        classes[np.isnan(cells)] = UNLABELLED
        return classes

    def accepting(self, accept: object) -> "Target":
        """The same two labels, with the one that `accept` names in second place."""
        first, second = self.labels
        if self._names(accept, second):
            return self
        if self._names(accept, first):
            return Target(self.column, (second, first))
        known = listing(label.text for label in self.labels)
        raise CutlineError(
            f"--accept {accept!r} is not a label of {self.name!r}, which has {known}."
        )

    def _names(self, given: object, label: Label) -> bool:
        if not isinstance(label.value, str):
            with suppress(ValueError, TypeError):
                return float(given) == float(label.value)  # type: ignore[arg-type]
        return category_key(str(given)) == category_key(label.text)
