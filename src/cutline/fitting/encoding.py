"""Typed rows and terms to the numbers that solvers read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from cutline import limits
from cutline.blocks import Blocks
from cutline.certifying.doubts import Splits
from cutline.certifying.split import Purpose
from cutline.errors import CutlineError
from cutline.fitting.roles import Roles
from cutline.fitting.survey import Survey, training_classes
from cutline.solvers.rows import Rows
from cutline.solvers.validation import FOLDS
from cutline.tables.chunk import Chunk
from cutline.terms.kinds import Coded, Dense, Term


def term_size(terms: Sequence[Term]) -> int:
    """How many weights the terms have, which is also how many lines they take to print."""
    return sum(term.width if isinstance(term, Coded) else 1 for term in terms)


def encode(
    chunk: Chunk, rows: np.ndarray, terms: Sequence[Term], roles: Roles, weight_unit: float
) -> Rows:
    """The chunk's rows at these positions."""
    dense = [term for term in terms if isinstance(term, Dense)]
    coded = [term for term in terms if isinstance(term, Coded)]
    columns = np.empty((len(dense), len(rows)))
    with np.errstate(over="ignore", invalid="ignore"):
        for column, term in zip(columns, dense, strict=True):
            term.values(chunk).take(rows, out=column, mode="clip")
    weights = chunk.numbers[roles.weight].take(rows) / weight_unit if roles.weight else None
    codes = _codes(chunk, rows, coded) if coded else None
    y = _targets(chunk, roles).take(rows)
    return Rows(columns.T, y, weights, codes, tuple(term.width for term in coded))


def _codes(chunk: Chunk, rows: np.ndarray, terms: Sequence[Coded]) -> np.ndarray:
    codes, first = np.empty((len(terms), len(rows)), np.uint32), 0
    for levels, term in zip(codes, terms, strict=True):
        np.add(term.levels(chunk).take(rows), np.uint32(first), out=levels, casting="unsafe")
        first += term.width
    return np.ascontiguousarray(codes.T)


def _targets(chunk: Chunk, roles: Roles) -> np.ndarray:
    target = roles.target
    if not target.labels:
        return chunk.numbers[target.name]
    classes = target.classes(chunk).astype(np.float64)
    return 2 * classes - 1 if len(target.labels) == 2 else classes


def _encode_training_rows(
    chunk: Chunk, terms: Sequence[Term], roles: Roles, splits: Splits, weight_unit: float
) -> Rows:
    training = np.flatnonzero(training_classes(chunk, roles, splits) >= 0)
    return encode(chunk, training, terms, roles, weight_unit)


@dataclass(frozen=True)
class TrainingRows:
    """The training rows, and their sample, under any terms."""

    survey: Survey

    @property
    def roles(self) -> Roles:
        return self.survey.roles

    @cached_property
    def folds(self) -> np.ndarray:
        """Cases are dealt out in a random order, so folds are even and no group is divided."""
        split = self.survey.splits.each[-1]
        draws = split.draws(split.unit.cases(self.survey.sample), Purpose.FOLD)
        return np.unique(draws, return_inverse=True)[1] % FOLDS

    @cached_property
    def weight_unit(self) -> float:
        """Weights are scaled to average 1, so that their unit does not change the ridge."""
        if not self.roles.weight:
            return 1.0
        if not (mean := self.survey.sample.numbers[self.roles.weight].mean()):
            raise CutlineError(f"Every training row has a weight of 0 in {self.roles.weight!r}.")
        return float(mean)

    @property
    def inverse_rate(self) -> float:
        """The weight of all training rows over that of the sample."""
        return float(1 / self.survey.rates.max())

    def sample(self, terms: Sequence[Term]) -> Rows:
        chunk, rates = self.survey.sample, self.survey.rates
        rows = encode(chunk, np.arange(len(chunk)), terms, self.roles, self.weight_unit)
        if not np.isfinite(rows.X).all():
            raise CutlineError(
                "Some values are too large to raise to a power. Rescale their column."
            )
        if np.ptp(rates):
            rows = replace(
                rows, weights=rows.mass * (rates.max() / rates)[self.roles.target.classes(chunk)]
            )
        return rows

    def all(self, terms: Sequence[Term]) -> Blocks[Rows]:
        if self.survey.sample_is_all:
            return self.sample(terms).blocks()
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
