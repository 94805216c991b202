"""Typed rows and terms to the numbers that solvers read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from cutline import limits
from cutline.blocks import Blocks
from cutline.certifying.doubts import Splits
from cutline.certifying.split import Purpose, draws
from cutline.errors import CutlineError
from cutline.fitting.roles import Roles
from cutline.fitting.survey import Survey, training_classes
from cutline.objectives import Objective
from cutline.selection.sample import SAMPLE_ROWS, Sample
from cutline.solvers.rows import Rows
from cutline.tables.chunk import Chunk
from cutline.terms.kinds import Term


def term_size(terms: Sequence[Term]) -> int:
    """How many weights the terms have, which is also how many lines they take to print."""
    return sum(term.width for term in terms)


def encode(
    chunk: Chunk, rows: np.ndarray, terms: Sequence[Term], roles: Roles, weight_unit: float
) -> Rows:
    """The chunk's rows at these positions, as solvers read them."""
    dense = [term for term in terms if not term.has_levels]
    coded = [term for term in terms if term.has_levels]
    columns = np.empty((len(dense), len(rows)))
    with np.errstate(over="ignore", invalid="ignore"):
        for column, term in zip(columns, dense, strict=True):
            term.values(chunk).take(rows, out=column, mode="clip")
    weights = chunk.numbers[roles.weight].take(rows) / weight_unit if roles.weight else None
    codes = _codes(chunk, rows, coded) if coded else None
    y = roles.target.objective.coded(roles.target.truth(chunk).take(rows))
    return Rows(columns.T, y, weights, codes, tuple(term.width for term in coded))


def _codes(chunk: Chunk, rows: np.ndarray, terms: Sequence[Term]) -> np.ndarray:
    codes, first = np.empty((len(terms), len(rows)), np.uint32), 0
    for levels, term in zip(codes, terms, strict=True):
        np.add(term.values(chunk).take(rows), np.uint32(first), out=levels, casting="unsafe")
        first += term.width
    return np.ascontiguousarray(codes.T)


def _encode_training_rows(
    chunk: Chunk, terms: Sequence[Term], roles: Roles, splits: Splits, weight_unit: float
) -> Rows:
    training = np.flatnonzero(training_classes(chunk, roles, splits) >= 0)
    return encode(chunk, training, terms, roles, weight_unit)


@dataclass(frozen=True)
class TrainingRows:
    """The training rows, and their sample, under any terms."""

    survey: Survey
    objective: Objective
    enough: int = SAMPLE_ROWS
    """The rows to validate on."""

    @property
    def roles(self) -> Roles:
        return self.survey.roles

    @cached_property
    def sample(self) -> Sample:
        """The sample on which models are compared.

        Its folds divide no case, of a doubt's unit if there is one. A doubted category that stays
        an input is divided, or no fold could show what it is worth.
        """
        chunk, split = self.survey.sample, self.survey.splits.each[-1]
        categories = chunk.texts.keys() & self.roles.inputs
        if split.unit.name == "group" and split.unit.columns[0] in categories:
            split = self.survey.splits.stated
        cases = draws(split.unit.cases(chunk), split.seed, Purpose.FOLD)
        rows = encode(chunk, np.arange(len(chunk)), (), self.roles, self.weight_unit)
        classes = self.roles.target.classes(chunk)
        sample = Sample.drawn(self.objective, rows, classes, self.survey.rates, cases)
        return replace(sample, enough=self.enough)

    @cached_property
    def weight_unit(self) -> float:
        """The mean weight, by which all are divided so that their unit cannot change the ridge."""
        if not self.roles.weight:
            return 1.0
        if not (mean := self.survey.sample.numbers[self.roles.weight].mean()):
            raise CutlineError(f"Every training row has a weight of 0 in {self.roles.weight!r}.")
        return float(mean)

    def sampled(self, terms: Sequence[Term]) -> Rows:
        """The sample's rows under these terms."""
        chunk = self.survey.sample
        rows = encode(chunk, np.arange(len(chunk)), terms, self.roles, self.weight_unit)
        if not np.isfinite(rows.X).all():
            raise CutlineError(
                "Some values are too large to raise to a power. Rescale their column."
            )
        return self.sample.weighing(rows)

    def all(self, terms: Sequence[Term]) -> Blocks[Rows]:
        """Every training row under these terms, in blocks."""
        if self.survey.sample_is_all:
            return self.sampled(terms).blocks()
        table, inputs = self.survey.table, [name for term in terms for name in term.columns]
        others = (self.roles.target.name, *self.survey.splits.columns, self.roles.weight)
        encoder = partial(
            _encode_training_rows,
            terms=terms,
            roles=self.roles,
            splits=self.survey.splits,
            weight_unit=self.weight_unit,
        )
        blocks = table.chunks([*inputs, *filter(None, others)]).map(encoder)
        fits_in_memory = table.in_memory and len(terms) <= 2 * len(self.roles.inputs)
        return blocks.kept() if fits_in_memory else blocks

    def gathered(self, terms: Sequence[Term], learner: str) -> Rows:
        """Every training row at once, with levels spelt out."""
        limits.CELLS_AT_ONCE.check(
            self.survey.train * term_size(terms), f"For --learner {learner}, this table"
        )
        blocks = list(self.all(terms).map(Rows.densified))
        weights = np.concatenate([rows.mass for rows in blocks]) if self.roles.weight else None
        X = np.ascontiguousarray(np.vstack([rows.X for rows in blocks]))
        return Rows(X, np.concatenate([rows.y for rows in blocks]), weights)
