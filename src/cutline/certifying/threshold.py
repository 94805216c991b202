"""A guaranteed cut-off for any model's scores."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from cutline.arguments import Rate, parse_rate, whole
from cutline.blocks import Blocks
from cutline.certifying.claims import Claimant
from cutline.certifying.fresh import check_fresh
from cutline.certifying.labels import find_target
from cutline.certifying.split import Split
from cutline.certifying.tally import tally_rows
from cutline.errors import CutlineError
from cutline.rule.formula import Formula, Weighted
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Guarantee
from cutline.rule.target import Target
from cutline.rule.words.screen import guarantee_text
from cutline.tables.cells.text import BLANKS
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column, find_columns
from cutline.tables.conversion import as_text, has_text_form, to_text
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.table import Piece, Reader, Table
from cutline.terms.kinds import Factor, Product

_TELLING_COLUMNS = 5
_SPARE_BITS = np.uint64(24)
"""What is left of a hash is a whole number that rows are compared by in full."""


@dataclass(frozen=True)
class Cutoff:
    """Accept a case when its score is strictly above `threshold`."""

    threshold: float
    guarantee: Guarantee
    score: str
    target: Target

    def __str__(self) -> str:
        accept = f"Accept {self.target.labels[1].text!r} when {self.score!r} > {self.threshold!r}"
        return f"{accept}\n\n{guarantee_text(self.guarantee, self.target, Goal())}"


def threshold(
    table: Any,
    score: str,
    target: str,
    accept: object,
    max_false_accept: Rate,
    *,
    group: str | None = None,
    confidence: Rate = 0.95,
    tries: int = 1,
    seed: int = 0,
    keep_copies: bool = False,
    **reading: Any,
) -> Cutoff:
    """The lowest cut-off that accepts at most `max_false_accept` of the other class.

    Higher scores must mean `accept`, and the model must not have been trained on these rows.
    """
    goal = Goal(max_false_accept=parse_rate(max_false_accept, "--max-false-accept"))
    level, tries = parse_rate(confidence, "--confidence"), whole(tries, "--tries", 1)
    form = ReadOptions(**reading)
    asked = [str(name) for name in (score, target, group) if name is not None]
    source = open_source(table, form, asked)
    score, target, *groups = names = find_columns(asked, source.names, source.name)
    if len(set(names)) < len(names):
        raise CutlineError("--score, --target and --group must name different columns.")
    others = [] if groups or keep_copies else [name for name in source.names if name not in names]
    others = others[:_TELLING_COLUMNS]
    known = [Column(name, "category", coded=True) for name in groups]
    scores = read_table(source, form, known=known, infer=names[:2], verbatim=[target, *others])
    scores = _with_hashed(scores, names, others)
    labels = _two_labels(scores, score, target).accepting(accept)
    split = Split(1.0, whole(seed, "--seed", 0), next(iter(groups), None))
    columns = [Column(name, "number") for name in (score, *others)]
    split = check_fresh(scores, columns, labels, split, None, keep_copies)
    as_is = Formula((0.0,), (Weighted(Product((Factor(score, 0.0),)), ((1.0,),)),), 0.0)
    tally = tally_rows(scores, as_is, labels, goal, split, pool=False)
    cut, guarantee = Claimant(labels, goal, level, tries, split.unit, "fresh").cut_off(tally)
    return Cutoff(cut, guarantee, score, labels)


def _with_hashed(table: Table, names: list[str], others: list[str]) -> Table:
    """A few other columns tell copied rows from cases that merely tie, whatever they hold."""
    read = partial(_typed_and_hashed, reader=table.reader, names=names, others=others)
    chunks = Blocks(table.pieces, read, table.runner)
    return replace(table, typed=chunks.kept() if table.in_memory else chunks)


def _typed_and_hashed(piece: Piece, reader: Reader, names: list[str], others: list[str]) -> Chunk:
    piece = reader.loaded(piece, names + others)
    chunk = reader.typed(piece, names)
    for name, cells in zip(others, reader.raw(piece, others), strict=True):
        chunk.numbers[name] = _comparable(cells)
    return chunk


def _comparable(cells: pl.Series) -> np.ndarray:
    """Numbers as they are, and a hash of other cells, so that spelling makes no difference."""
    if not has_text_form(cells):
        return np.zeros(len(cells))
    cells = cells if cells.dtype.is_numeric() else as_text(cells).str.strip_chars(BLANKS)
    numbers = cells.cast(pl.Float64, strict=False).to_numpy()
    if len(words := np.flatnonzero(~np.isfinite(numbers))):
        hashes = to_text(cells.gather(words), Column(cells.name, "category")).hashes
        numbers = numbers.copy()
        numbers[words] = hashes >> _SPARE_BITS
    return numbers


def _two_labels(table: Table, score: str, target: str) -> Target:
    if table.columns[score].kind != "number":
        raise CutlineError(f"Column {score!r} must hold numbers to serve as --score.")
    found = find_target(table, target, "classify")
    if len(found.labels) != 2:
        raise CutlineError(f"A cut-off needs two classes, and {target!r} has {len(found.labels)}.")
    with table.locating():
        for chunk in table.chunks([score, target]):
            unscored = chunk.is_missing(score) & (found.classes(chunk) >= 0)
            chunk.refuse(unscored, score, "is no score. Give every labelled row one.")
    return found
