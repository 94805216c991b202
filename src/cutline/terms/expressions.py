"""The small tree that every term lowers to. Python evaluates it, and each export walks it.

Weights come as an array whose last axis runs over a term's lines. With a row per score, one walk
evaluates every score.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from cutline.tables.chunk import Chunk


@dataclass(frozen=True)
class Constant:
    value: float | np.ndarray

    def evaluate(self, chunk: Chunk) -> np.ndarray:
        return np.asarray(self.value)


@dataclass(frozen=True)
class Cell:
    """A numeric column's value, or `fill` if it is missing, clamped to a range if there is one."""

    column: str
    fill: float
    within: tuple[float, float] | None = None

    def evaluate(self, chunk: Chunk) -> np.ndarray:
        cells = chunk.numbers[self.column]
        if chunk.has_gaps(self.column):
            cells = np.where(np.isnan(cells), self.fill, cells)
        is_inside = self.within is None or chunk.is_within(self.column, *self.within)
        return cells if is_inside else cells.clip(*self.within or ())


@dataclass(frozen=True)
class Steps:
    """values[k] where k of the cuts are below the column's value, and values[missing] in a gap."""

    column: str
    cuts: tuple[float, ...]
    missing: int
    values: np.ndarray

    def evaluate(self, chunk: Chunk) -> np.ndarray:
        return self.values.take(self.levels(chunk), axis=-1, mode="clip")

    def levels(self, chunk: Chunk) -> np.ndarray:
        cells = chunk.numbers[self.column]
        levels = np.zeros(len(cells), np.min_scalar_type(len(self.cuts) + 1))
        for cut in self.cuts:  # For so few cuts this is several times faster than a search.
            levels += (cells > cut).view(np.uint8)
        if self.column not in chunk.gapless:
            levels[np.isnan(cells)] = self.missing
        return levels


@dataclass(frozen=True)
class LookUp:
    """values[k] where `levels` gives k for the column's `fold`, or else values[other]."""

    column: str
    levels: Mapping[str, int]
    other: int
    values: np.ndarray

    def evaluate(self, chunk: Chunk) -> np.ndarray:
        levels = chunk.texts[self.column].map(lambda key: self.levels.get(key, self.other), np.intp)
        return self.values.take(levels, axis=-1, mode="clip")

    def keys_by_level(self) -> dict[int, list[str]]:
        keys: dict[int, list[str]] = {}
        for key, level in self.levels.items():
            keys.setdefault(level, []).append(key)
        return keys


@dataclass(frozen=True)
class Add:
    left: "Expression"
    right: "Expression"

    def evaluate(self, chunk: Chunk) -> np.ndarray:
        return self.left.evaluate(chunk) + self.right.evaluate(chunk)


@dataclass(frozen=True)
class Multiply:
    left: "Expression"
    right: "Expression"

    def evaluate(self, chunk: Chunk) -> np.ndarray:
        return self.left.evaluate(chunk) * self.right.evaluate(chunk)


@dataclass(frozen=True)
class Divide:
    left: "Expression"
    right: "Expression"

    def evaluate(self, chunk: Chunk) -> np.ndarray:
        return self.left.evaluate(chunk) / self.right.evaluate(chunk)


@dataclass(frozen=True)
class Codes:
    """The value of the case whose codes hold the column's value, or else `otherwise`."""

    column: str
    cases: tuple[tuple[tuple[float, ...], np.ndarray], ...]
    otherwise: "Expression"

    def evaluate(self, chunk: Chunk) -> np.ndarray:
        values, cells = self.otherwise.evaluate(chunk), chunk.numbers[self.column]
        for codes, value in self.cases:
            for code in codes:
                values[..., cells == code] = value
        return values


@dataclass(frozen=True)
class BySign:
    """One of three values, as `test` is below 0, at 0 or above it."""

    test: "Expression"
    below: "Expression"
    zero: "Expression"
    above: "Expression"

    def evaluate(self, chunk: Chunk) -> np.ndarray:
        test = self.test.evaluate(chunk)
        others = np.where(test < 0, self.below.evaluate(chunk), self.zero.evaluate(chunk))
        return np.where(test > 0, self.above.evaluate(chunk), others)


@dataclass(frozen=True)
class PythonOnly:
    """A value that no export can express."""

    name: str
    evaluate: Callable[[Chunk], np.ndarray]


Expression = (
    Constant | Cell | Steps | LookUp | Add | Multiply | Divide | Codes | BySign | PythonOnly
)


def times(factor: float, node: Expression) -> Expression:
    return node if factor == 1 else Multiply(Constant(factor), node)


def chain(node: Expression) -> list[Expression]:
    """What a sum adds, from left to right. Exports write it flat, as engines limit nesting."""
    addends = []
    while isinstance(node, Add):
        addends.append(node.right)
        node = node.left
    return [node, *reversed(addends)]
