"""The rule as users hold it: all that its file stores, and what can be done with it."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, Final, Literal

import numpy as np
from msgspec.structs import force_setattr

from cutline.rule.formula import Formula
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Guarantee
from cutline.rule.seal import seal_of
from cutline.rule.target import Target
from cutline.rule.training import Training
from cutline.tables.columns import Column
from cutline.terms.kinds import Categories, Coded, Stored

FORMAT: Final = "cutline-rule"
VERSION: Final = 2

EDITED = (
    "the rule was edited after it was tested, so its guarantee is withdrawn. "
    "`cutline certify RULE DATA -o NEW` gives it a new one from fresh rows"
)


class Rule(Stored, frozen=True, kw_only=True):
    """A fitted rule with its guarantee. Get one from `cutline.fit` or `cutline.load`.

    Methods that take a `table` accept a path or a pandas, Polars or Arrow frame, and the keywords
    that say how a file is read (`encoding`, `separator` and so on). They warn of a table that is
    mostly unlike the training rows, unless `allow_shift` is true.
    """

    format: Literal["cutline-rule"]
    version: Literal[1, 2]
    seal: str | None = None
    target: Target
    goal: Goal
    guarantee: Guarantee
    columns: tuple[Column, ...]
    formula: Formula
    training: Training

    @classmethod
    def sealed(
        cls,
        target: Target,
        goal: Goal,
        guarantee: Guarantee,
        columns: tuple[Column, ...],
        formula: Formula,
        training: Training,
    ) -> "Rule":
        """The rule whose formula this guarantee was measured on."""
        return cls(
            format=FORMAT,
            version=VERSION,
            seal=seal_of(target, goal, guarantee, columns, formula),
            target=target,
            goal=goal,
            guarantee=guarantee,
            columns=columns,
            formula=formula,
            training=training,
        )

    @property
    def edited(self) -> bool:
        """Whether it was changed after it was tested. Format 1 has no seal to tell by."""
        parts = self.target, self.goal, self.guarantee, self.columns, self.formula
        return self.version > 1 and self.seal != seal_of(*parts)

    def __post_init__(self) -> None:
        if self.edited:
            force_setattr(self, "guarantee", self._withdrawn())
        if fault := next(self._faults(), None):
            raise ValueError(fault)

    def _withdrawn(self) -> Guarantee:
        labels = len(self.target.labels)
        return Guarantee(
            measure=self.goal.measure(labels),
            estimate=None,
            bound=None,
            confidence=self.guarantee.confidence,
            rows=0,
            method="none",
            basis=self.guarantee.basis,
            tested=0,
            counts=((0,) * labels,) * labels,
            no_bound_because=EDITED,
        )

    def _faults(self) -> Iterator[str]:
        labels, scores = len(self.target.labels), len(self.formula.intercepts)
        if labels == 1 or scores != (labels if labels > 2 else 1):
            yield "the intercepts do not match the labels"
        if self.guarantee.measure != self.goal.measure(labels):
            yield "the guarantee does not match the goal"
        if labels and self.goal.trivial not in range(labels):
            yield "the trivial answer is no label"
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
