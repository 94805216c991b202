"""Apply a rule to a table of new rows."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import polars as pl

from cutline.arguments import whole
from cutline.blocks import Blocks
from cutline.errors import CutlineError, listing
from cutline.progress import notes
from cutline.rule.formula import Formula
from cutline.rule.model import Rule
from cutline.rule.words.reasons import Reasons, find_reasons
from cutline.tables.cells.text import category_key
from cutline.tables.chunk import Chunk
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.table import Piece, Reader
from cutline.terms.kinds import Categories, IsMissing, Ranges

R = TypeVar("R")
Fallbacks = Counter[tuple[str, str]]
"""How often each column held each value that the rule has no level for."""


@dataclass(frozen=True)
class Scored:
    """The results for a run of rows."""

    scores: np.ndarray
    reasons: Reasons | None
    kept: list[pl.Series]


def score_table(
    rule: Rule,
    data: Any,
    form: ReadOptions,
    finish: Callable[[Scored], R],
    reasons: int = 0,
    keep: Collection[str] = (),
) -> Iterator[R]:
    """`finish` of each run's results, in row order. Fallbacks are reported once all are read."""
    if reasons and len(rule.target.labels) != 2:
        raise CutlineError("Reasons are for rules with two classes.")
    if reasons < 0:
        raise CutlineError(f"The number of reasons cannot be negative, as {reasons} is.")
    used, names = set(rule.formula.columns), [column.name for column in rule.columns]
    source = open_source(data, form, [*names, *keep])
    source.check_positions(names, rule.target.name)
    known = [column for column in rule.columns if column.name in used]
    table = read_table(source, form, known=known, verbatim=keep)
    scorer, fallbacks = _Scorer(rule, table.reader, finish, reasons, list(keep)), Fallbacks()
    for result, more in Blocks(table.pieces, scorer, table.runner):
        fallbacks += more
        yield result
    _report(fallbacks)


def all_scores(rule: Rule, data: Any, reading: Mapping[str, Any]) -> np.ndarray:
    scores = np.hstack(list(score_table(rule, data, ReadOptions(**reading), attrgetter("scores"))))
    return scores[0] if len(scores) == 1 else scores.T


def all_labels(rule: Rule, data: Any, reading: Mapping[str, Any]) -> np.ndarray:
    classes = score_table(rule, data, ReadOptions(**reading), partial(_classes, rule.formula))
    return np.array([label.value for label in rule.target.labels]).take(np.hstack(list(classes)))


def _classes(formula: Formula, scored: Scored) -> np.ndarray:
    return formula.classes(scored.scores)


def all_reasons(rule: Rule, data: Any, k: int, reading: Mapping[str, Any]) -> list[list[str]]:
    k, rows = whole(k, "The number of reasons", 1), list[list[str]]()
    for reasons in score_table(rule, data, ReadOptions(**reading), attrgetter("reasons"), k):
        rows += reasons.as_lists()
    return rows


@dataclass(frozen=True)
class _Scorer:
    rule: Rule
    reader: Reader
    finish: Callable[[Scored], Any]
    reasons: int
    keep: list[str]

    def __call__(self, piece: Piece) -> tuple[Any, Fallbacks]:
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
        return self.finish(Scored(scores, reasons, kept)), _fallbacks(formula, chunk)


def _fallbacks(formula: Formula, chunk: Chunk) -> Fallbacks:
    found, provided = Fallbacks(), {*chunk.texts, *chunk.gapless}
    for term in (part.term for part in formula.terms):
        if isinstance(term, Categories):
            cells, known = chunk.texts[term.column], term.level_of()
            unknown = [at for at, v in enumerate(cells.values) if category_key(v) not in known]
            counts = np.bincount(cells.codes if unknown else cells.codes[:0])
            for rank, at in enumerate(unknown):  # A few values are enough to name.
                found[term.column, cells.values[unknown[min(rank, 20)]]] += int(counts[at])
        elif isinstance(term, IsMissing) or (
            isinstance(term, Ranges) and term.missing > len(term.cuts)
        ):
            provided.add(term.column)
    for name in set(chunk.numbers) - provided:
        found[name, ""] = int(np.count_nonzero(chunk.is_missing(name)))
    return +found


def _report(fallbacks: Fallbacks) -> None:
    by_column: dict[str, Counter[str]] = {}
    for (name, value), count in sorted(fallbacks.items()):
        by_column.setdefault(name, Counter())[value or "missing"] += count
    for name, values in by_column.items():
        notes.warning(
            "Column %r: %d row(s) hold values that were unseen or rare in training (%s), and "
            "got the rule's fallback, which `show` states.",
            name,
            values.total(),
            listing(values, 5),
        )
