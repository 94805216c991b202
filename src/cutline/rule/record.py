"""All that a rule file stores."""

from collections.abc import Iterator
from typing import Final, Literal, Self, cast

import numpy as np
from msgspec.structs import force_setattr, replace

from cutline.errors import CutlineError
from cutline.objectives import Objective, TwoClasses
from cutline.rule.calibration import Calibration
from cutline.rule.formula import Formula
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Guarantee
from cutline.rule.seal import seal_of
from cutline.rule.target import Target
from cutline.rule.training import Training
from cutline.tables.columns import Column
from cutline.terms.base import Stored

FORMAT: Final = "cutline-rule"
VERSION: Final = 2

EDITED = (
    "the rule was edited after it was tested, so its guarantee is withdrawn. "
    "`cutline certify RULE DATA -o NEW` gives it a new one from fresh rows"
)


class Record(Stored, frozen=True, kw_only=True):
    """A fitted rule with its guarantee."""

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
    ) -> Self:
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

    @property
    def trusted_formula(self) -> Formula:
        """The formula, less its lines' row counts if an edit may have moved the lines."""
        if not self.edited:
            return self.formula
        parts = tuple(replace(part, rows=(), bad=()) for part in self.formula.terms)
        return replace(self.formula, terms=parts)

    @property
    def trusted_training(self) -> Training:
        """The record of training, less its counts of scores if the rule was edited."""
        return replace(self.training, scores=None) if self.edited else self.training

    def __post_init__(self) -> None:
        if self.edited:
            force_setattr(self, "guarantee", self._withdrawn())
        if fault := next(self._faults(), None):
            raise ValueError(fault)

    def _withdrawn(self) -> Guarantee:
        labels = self.objective.n_labels
        return Guarantee(
            measure=self.goal.measure(self.objective),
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
        labels, scores = self.objective.n_labels, len(self.formula.intercepts)
        if labels == 1 or scores != self.objective.n_scores:
            yield "the intercepts do not match the labels"
        if self.guarantee.measure != self.goal.measure(self.objective):
            yield "the guarantee does not match the goal"
        if labels and self.goal.trivial not in range(labels):
            yield "the trivial answer is no label"
        if [len(row) for row in self.guarantee.counts] != [labels] * labels:
            yield "the counts do not match the labels"
        kinds = self.kinds
        for part in (*self.formula.terms, *self.formula.cut_off_terms):
            term = part.term
            if [len(weights) for weights in part.weights] != [term.width] * scores:
                yield f"the weights of {term.columns[0]!r} do not match its levels"
            if not term.suits(kinds):
                yield f"a term does not match the type of {term.columns[0]!r}"
        if any(kinds.get(name) != "number" for name in self.goal.columns):
            yield "a cost is not taken from a column of numbers"
        if any(column.before and kinds.get(column.before) != "date" for column in self.columns):
            yield "a date is counted back from no column of dates"

    @property
    def objective(self) -> Objective:
        return self.goal.objective(self.target)

    @property
    def kinds(self) -> dict[str, str]:
        """Each column's type, by its name."""
        return {column.name: "days" if column.before else column.kind for column in self.columns}

    @property
    def task(self) -> str:
        return "classify" if self.target.labels else "regress"

    @property
    def calibration(self) -> Calibration:
        check_gives_probabilities(self)
        return cast(Calibration, self.formula.calibration)

    def interval_around(self, predictions: np.ndarray) -> np.ndarray:
        """The intervals' low ends (first row) and their high ends."""
        check_gives_intervals(self)
        half, widths = cast(float, _interval_bound(self)), self.formula.widths
        halves = half * widths.at(predictions) if widths and self.guarantee.interval else half
        return np.array([predictions - halves, predictions + halves])

    @property
    def probability_names(self) -> list[str]:
        labels = self.target.labels
        return [f"probability_{own.text}" for own in labels] if len(labels) > 2 else ["probability"]

    @property
    def given_score(self) -> tuple[str, float] | None:
        """For a rule from `threshold`, its column and the sign that makes that its score."""
        formula = self.formula
        if self.training.learner != "threshold" or self.edited or formula.cut_off_terms:
            return None
        return formula.columns[0], formula.terms[0].weights[0][0]

    @property
    def stated_threshold(self) -> float:
        """The cut-off as users state it, which for a distance is a distance."""
        return self.threshold * score_sign(self) + 0.0

    @property
    def threshold(self) -> float:
        """With two classes, the rule accepts when `score` is strictly above this."""
        return self.formula.threshold


def score_sign(rule: Record) -> float:
    """-1 for a rule from `threshold` on a distance, whose score is minus that, and otherwise 1."""
    return rule.given_score[1] if rule.given_score else 1.0


def check_gives_probabilities(rule: Record) -> None:
    if not rule.target.labels:
        raise CutlineError("Probabilities are for classes, and this rule predicts an amount.")
    if rule.formula.calibration is None:
        raise CutlineError(
            "A rule from cutline 0.1 or from `threshold` has no probabilities. Fit it again."
        )


def check_gives_reasons(rule: Record) -> None:
    if not isinstance(rule.objective, TwoClasses):
        raise CutlineError("Reasons are for rules with two classes.")


def check_gives_intervals(rule: Record) -> None:
    if rule.target.labels:
        raise CutlineError("Intervals are for amounts, and this rule predicts a class.")
    if _interval_bound(rule) is None:
        raise CutlineError("This rule has no bound, and so no interval. Certify it on fresh rows.")


def _interval_bound(rule: Record) -> float | None:
    """Half the width of an interval, before the formula's `widths` scale it."""
    guarantee = rule.guarantee
    if rule.formula.widths and guarantee.interval:
        return guarantee.interval.bound
    return guarantee.bound
