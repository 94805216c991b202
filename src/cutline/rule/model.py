"""The rule as users hold it: all that its file stores, and what can be done with it."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from cutline.rule.formula import Formula
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Guarantee
from cutline.rule.target import Target
from cutline.rule.training import Training
from cutline.tables.columns import Column
from cutline.terms.kinds import Categories, Coded, Stored


class Rule(Stored, frozen=True, kw_only=True):
    """A fitted rule with its guarantee. Get one from `cutline.fit` or `cutline.load`.

    Methods that take a `table` accept a path or a pandas, Polars or Arrow frame, and the keywords
    that say how a file is read (`encoding`, `separator` and so on).
    """

    format: Literal["cutline-rule"]
    version: Literal[1]
    target: Target
    goal: Goal
    guarantee: Guarantee
    columns: tuple[Column, ...]
    formula: Formula
    training: Training

    def __post_init__(self) -> None:
        if fault := next(self._faults(), None):
            raise ValueError(fault)

    def _faults(self) -> Iterator[str]:
        labels, scores = len(self.target.labels), len(self.formula.intercepts)
        if labels == 1 or scores != (labels if labels > 2 else 1):
            yield "the intercepts do not match the labels"
        if self.guarantee.measure != self.goal.measure(labels):
            yield "the guarantee does not match the goal"
        if [len(row) for row in self.guarantee.counts] != [labels] * labels:
            yield "the counts do not match the labels"
        kinds = {column.name: column.kind for column in self.columns}
        for part in self.formula.terms:
            width = part.term.width if isinstance(part.term, Coded) else 1
            if [len(weights) for weights in part.weights] != [width] * scores:
                yield f"the weights of {part.term.columns[0]!r} do not match its levels"
            fitting = ("category",) if isinstance(part.term, Categories) else ("number", "date")
            if any(kinds.get(name) not in fitting for name in part.term.columns):
                yield f"a term does not match the type of {part.term.columns[0]!r}"

    @property
    def task(self) -> str:
        return "classify" if self.target.labels else "regress"

    @property
    def threshold(self) -> float:
        """With two classes, the rule accepts when `score` is strictly above this."""
        return self.formula.threshold

    def score(self, table: Any, **reading: Any) -> np.ndarray:
        """Each row's score, or with three or more classes one column per class."""
        from cutline.rule.applying import all_scores

        return all_scores(self, table, reading)

    def predict(self, table: Any, **reading: Any) -> np.ndarray:
        """Each row's label, as the training table gave it, or in regression its value."""
        from cutline.rule.applying import all_labels, all_scores

        return (all_labels if self.target.labels else all_scores)(self, table, reading)

    def reasons(self, table: Any, k: int = 3, **reading: Any) -> list[list[str]]:
        """For each row, up to k columns that lost it the most, in words, the worst first."""
        from cutline.rule.applying import all_reasons

        return all_reasons(self, table, k, reading)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rule as JSON. An existing file is replaced only once all is written."""
        from cutline.rule.file import save

        save(self, path)

    def to_sql(self, dialect: str, table: str, keep: Sequence[str] = ()) -> str:
        """One SELECT on `table`, for `sqlite`, `duckdb` or `postgres`: `prediction`, `score`.

        Columns under `keep`, such as an ID, follow them.
        """
        from cutline.rule.sql.query import to_sql

        return to_sql(self, dialect, table, [keep] if isinstance(keep, str) else keep)

    def __str__(self) -> str:
        from cutline.rule.words.screen import screen

        return screen(self, whole=False)

    __repr__ = __str__
