"""Apply a rule to a table of new rows."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import polars as pl

from cutline.applying.novelty import Novelty, OnShift
from cutline.applying.reasons import Reasons, find_reasons
from cutline.arguments import whole
from cutline.blocks import Blocks
from cutline.errors import CutlineError
from cutline.objectives import TwoClasses
from cutline.rule.record import Record
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.table import Piece, Reader

R = TypeVar("R")


@dataclass(frozen=True)
class Scored:
    """The results for a run of rows."""

    scores: np.ndarray
    decided: np.ndarray
    """Each row's class, or its amount."""
    reasons: Reasons | None
    kept: list[pl.Series]


def score_table(
    rule: Record,
    data: Any,
    read_options: ReadOptions,
    finish: Callable[[Scored], R],
    on_shift: OnShift,
    reasons: int = 0,
    keep: Collection[str] = (),
) -> Iterator[R]:
    """`finish` of each run's results, in row order. Odd values are reported once all are read."""
    if reasons and not isinstance(rule.objective, TwoClasses):
        raise CutlineError("Reasons are for rules with two classes.")
    if reasons < 0:
        raise CutlineError(f"The number of reasons cannot be negative, as {reasons} is.")
    used, names = set(rule.formula.columns), [column.name for column in rule.columns]
    source = open_source(data, read_options, [*names, *keep])
    source.check_positions(names, rule.target.name)
    known = [column for column in rule.columns if column.name in used]
    table = read_table(source, read_options, known=known, verbatim=keep)
    scorer, novelty = _Scorer(rule, table.reader, finish, reasons, list(keep)), Novelty()
    for result, more in Blocks(table.pieces, scorer, table.runner):
        novelty += more
        yield result
    novelty.report(rule.training.profiles, rule.kinds, on_shift)


def _runs(
    rule: Record, data: Any, keywords: Mapping[str, Any], finish: Callable[[Scored], R], k: int = 0
) -> Iterator[R]:
    reading = dict(keywords)
    on_shift: OnShift = "allow" if reading.pop("allow_shift", False) else "warn"
    return score_table(rule, data, ReadOptions(**reading), finish, on_shift, k)


def all_scores(rule: Record, data: Any, reading: Mapping[str, Any]) -> np.ndarray:
    scores = np.hstack(list(_runs(rule, data, reading, attrgetter("scores"))))
    return scores[0] if len(scores) == 1 else scores.T


def all_predictions(rule: Record, data: Any, reading: Mapping[str, Any]) -> np.ndarray:
    decided = np.hstack(list(_runs(rule, data, reading, attrgetter("decided"))))
    labels = [label.value for label in rule.target.labels]
    return np.array(labels).take(decided) if labels else decided


def all_reasons(rule: Record, data: Any, k: int, reading: Mapping[str, Any]) -> list[list[str]]:
    k, rows = whole(k, "The number of reasons", 1), list[list[str]]()
    for reasons in _runs(rule, data, reading, attrgetter("reasons"), k):
        rows += reasons.as_lists()
    return rows


@dataclass(frozen=True)
class _Scorer:
    rule: Record
    reader: Reader
    finish: Callable[[Scored], Any]
    reasons: int
    keep: list[str]

    def __call__(self, piece: Piece) -> tuple[Any, Novelty]:
        formula = self.rule.formula
        piece = self.reader.loaded(piece, formula.columns + self.keep)
        chunk = self.reader.typed(piece, formula.columns)
        with np.errstate(over="ignore", invalid="ignore"):
            scores = formula.scores(chunk)
        if not (finite := np.isfinite(scores)).all():
            row = int(finite.all(axis=0).argmin())
            raise CutlineError(f"{piece.locate(row)}: the values are too large to score.")
        reasons = find_reasons(self.rule, chunk, self.reasons) if self.reasons else None
        kept = self.reader.raw(piece, self.keep)
        novelty = Novelty.of(chunk, formula, self.rule.training.profiles)
        decided = self.rule.objective.decide(scores, formula.threshold)
        return self.finish(Scored(scores, decided, reasons, kept)), novelty
