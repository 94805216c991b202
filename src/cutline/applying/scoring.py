"""Apply a rule to a table of new rows."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import polars as pl

from cutline.applying.novelty import Novelty, OnShift
from cutline.applying.reasons import Reasons, find_reasons
from cutline.arguments import whole
from cutline.blocks.threads import map_in_threads
from cutline.objectives import CutOff
from cutline.rule.record import Record
from cutline.tables.chunk import MOST_UNCUT_WIDTH, Chunk
from cutline.tables.columns import with_anchors
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.words.reasons import Reason, possible_reasons

R = TypeVar("R")


@dataclass(frozen=True)
class Scored:
    """The results for a run of rows."""

    scores: np.ndarray
    cut_offs: CutOff
    decided: np.ndarray
    """Each row's class, or its amount."""
    reasons: Reasons | None
    kept: list[pl.Series]


@dataclass(frozen=True)
class Asked:
    """What is wanted beside each row's prediction and score."""

    reasons: int = 0
    all_reasons: bool = False
    probability: bool = False
    interval: bool = False


def score_table(
    rule: Record,
    data: Any,
    read_options: ReadOptions,
    finish: Callable[[Scored], R],
    on_shift: OnShift,
    asked: Asked,
    keep: Collection[str] = (),
) -> Iterator[R]:
    """`finish` of each run's results, in row order. Odd values are reported once all are read."""
    possible = possible_reasons(rule) if whole(asked.reasons, "The number of reasons", 0) else []
    names = [column.name for column in rule.columns]
    source = open_source(data, read_options, [*names, *keep])
    source.check_positions(names, rule.target.name)
    known = with_anchors(rule.columns, rule.formula.columns)
    table = read_table(source, read_options, known=known, verbatim=keep)
    runs = table.chunks_with_cells(rule.formula.columns, list(keep))
    novelty, width = Novelty(), rule.objective.n_scores
    scored = partial(_scored, rule=rule, finish=finish, asked=asked, possible=possible)
    results = runs.map(scored) if width <= MOST_UNCUT_WIDTH else _in_short_runs(runs, scored, width)
    with table.locating():
        for result, more in results:
            novelty += more
            yield result
    novelty.report(rule.training.profiles, rule.kinds, on_shift)


def _in_short_runs(
    runs: Iterable[tuple[Chunk, list[pl.Series]]], work: Callable[[Any], R], width: int
) -> Iterator[R]:
    """The results of `work` on shorter runs.

    With many classes, the scores of a whole run would be far larger than its cells.
    """
    for chunk, kept in runs:
        short = [(own, [cells[rows] for cells in kept]) for rows, own in chunk.cut(width)]
        yield from map_in_threads(work, short)


def _runs(
    rule: Record,
    data: Any,
    keywords: Mapping[str, Any],
    finish: Callable[[Scored], R],
    asked: Asked | None = None,
) -> Iterator[R]:
    reading = dict(keywords)
    on_shift: OnShift = "allow" if reading.pop("allow_shift", False) else "warn"
    return score_table(rule, data, ReadOptions(**reading), finish, on_shift, asked or Asked())


def all_scores(rule: Record, data: Any, reading: Mapping[str, Any]) -> np.ndarray:
    return _by_row(_runs(rule, data, reading, attrgetter("scores")))


def _by_row(runs: Iterator[np.ndarray]) -> np.ndarray:
    """A value per row, or with several scores a column for each."""
    values = np.hstack(list(runs))
    return values[0] if len(values) == 1 else values.T


def all_probabilities(rule: Record, data: Any, reading: Mapping[str, Any]) -> np.ndarray:
    found = rule.calibration
    return _by_row(_runs(rule, data, reading, lambda run: found.probabilities(run.scores)))


def all_predictions(rule: Record, data: Any, reading: Mapping[str, Any]) -> np.ndarray:
    decided = np.hstack(list(_runs(rule, data, reading, attrgetter("decided"))))
    labels = [label.value for label in rule.target.labels]
    return np.array(labels).take(decided) if labels else decided


def all_reasons(
    rule: Record, data: Any, asked: Asked, reading: Mapping[str, Any]
) -> list[list[str]]:
    rows: list[list[str]] = []
    for reasons in _runs(rule, data, reading, attrgetter("reasons"), asked):
        rows += reasons.as_lists()
    return rows


def _scored(
    run: tuple[Chunk, list[pl.Series]],
    rule: Record,
    finish: Callable[[Scored], R],
    asked: Asked,
    possible: list[Reason],
) -> tuple[R, Novelty]:
    (chunk, kept), formula = run, rule.formula
    scores = formula.finite_scores(chunk)
    cut_offs = formula.cut_offs(chunk)
    decided = rule.objective.decide(scores, cut_offs)
    found = None
    if asked.reasons:
        adverse = np.flatnonzero((decided == rule.target.flags) | asked.all_reasons)
        found = find_reasons(possible, chunk, adverse, asked.reasons)
    scored = Scored(scores, cut_offs, decided, found, kept)
    return finish(scored), Novelty.of(chunk, formula, rule.training.profiles)
