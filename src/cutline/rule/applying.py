"""Apply a rule to a table of new rows."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from cutline.arguments import whole
from cutline.blocks import Blocks
from cutline.errors import CutlineError, listing
from cutline.progress import notes
from cutline.rule.model import Formula, Rule
from cutline.tables.cells.text import category_key
from cutline.tables.chunk import Chunk
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.table import Piece, Reader
from cutline.terms.kinds import Categories, IsMissing, Ranges


@dataclass(frozen=True)
class Scored:
    """The results for a run of rows."""

    scores: np.ndarray
    reasons: list[pl.Series]
    kept: list[pl.Series]
    fallbacks: Counter[tuple[str, str]]
    """How often each column held each value that the rule has no level for."""


def score_table(
    rule: Rule, data: Any, form: ReadOptions, reasons: int = 0, keep: Collection[str] = ()
) -> Iterator[Scored]:
    """Results in row order. Fallbacks are reported once all have been read."""
    if reasons and len(rule.target.labels) != 2:
        raise CutlineError("Reasons are for rules with two classes.")
    if reasons < 0:
        raise CutlineError(f"The number of reasons cannot be negative, as {reasons} is.")
    used = set(rule.formula.columns)
    source = open_source(data, form, [*(column.name for column in rule.columns), *keep])
    source.check_positions([column.name for column in rule.columns], rule.target.name)
    known = [column for column in rule.columns if column.name in used]
    table = read_table(source, form, known=known, verbatim=keep)
    task = partial(_score_piece, rule=rule, reader=table.reader, reasons=reasons, keep=list(keep))
    fallbacks = Counter[tuple[str, str]]()
    for scored in Blocks(table.pieces, task, table.runner):
        fallbacks += scored.fallbacks
        yield scored
    _report(fallbacks)


def all_scores(rule: Rule, data: Any, reading: Mapping[str, Any]) -> np.ndarray:
    return np.hstack([scored.scores for scored in score_table(rule, data, ReadOptions(**reading))])


def all_reasons(rule: Rule, data: Any, k: int, reading: Mapping[str, Any]) -> list[list[str]]:
    k = whole(k, "The number of reasons", 1)
    return [
        [reason for reason in row if reason is not None]
        for scored in score_table(rule, data, ReadOptions(**reading), reasons=k)
        for row in pl.DataFrame(scored.reasons).iter_rows()
    ]


def _score_piece(piece: Piece, rule: Rule, reader: Reader, reasons: int, keep: list[str]) -> Scored:
    chunk = reader.typed(piece, rule.formula.columns)
    with np.errstate(over="ignore", invalid="ignore"):
        scores = rule.formula.scores(chunk)
    if not (finite := np.isfinite(scores).all(axis=0)).all():
        raise CutlineError(
            f"{piece.locate(int(finite.argmin()))}: the values are too large to score."
        )
    explained = []
    if reasons:
        from cutline.rule.words.reasons import reason_columns

        explained = reason_columns(rule, chunk, reasons)
    kept = reader.raw(piece, keep) if keep else []
    return Scored(scores, explained, kept, _fallbacks(rule.formula, chunk))


def _fallbacks(formula: Formula, chunk: Chunk) -> Counter[tuple[str, str]]:
    found, provided = Counter[tuple[str, str]](), set(chunk.texts)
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


def _report(fallbacks: Counter[tuple[str, str]]) -> None:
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
