"""The first pass over a source: count its rows, examine its cells, and keep what was parsed."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce

import polars as pl

from cutline.blocks import Blocks, Runner, row_ranges
from cutline.tables.conversion import without_missing
from cutline.tables.evidence import ColumnEvidence, examine
from cutline.tables.source import Part, Source
from cutline.tables.stored import Store, StoredFrame
from cutline.tables.table import Piece

MOST_CELLS_IN_MEMORY = 30_000_000
"""Past this, parsed text is kept on disk, and typed files are read afresh on every pass."""

_CHUNK_CELLS = 2**20

Kept = pl.DataFrame | StoredFrame


@dataclass(frozen=True)
class Wanted:
    """Columns, as the source spells them."""

    read: list[str]
    examined: Mapping[str, tuple[str, ...]]
    """Those to gather evidence on, each with the user's own words for missing."""
    plain: frozenset[str]
    """Those to parse as numbers while they are read."""


@dataclass(frozen=True)
class _Finding:
    rows: int
    evidence: dict[str, ColumnEvidence]
    kept: list[tuple[slice, Kept]]


def inspect(source: Source, wanted: Wanted) -> tuple[list[Piece], dict[str, ColumnEvidence]]:
    """The source's rows in pieces, and the evidence on each column that is read."""
    found = _findings(source, wanted)
    evidence = {
        name: reduce(
            operator.add,
            (own.evidence[name] for own in found if name in own.evidence),
            ColumnEvidence(),
        )
        for name in wanted.read
    }
    return list(_pieces(source.parts, found)), evidence


def _findings(source: Source, wanted: Wanted) -> list[_Finding]:
    is_parsed = any(part.rows is None for part in source.parts)
    is_small = len(source.parts) == 1 or source.cells <= MOST_CELLS_IN_MEMORY
    keep = None
    if type(source.runner) is Runner and (is_parsed or is_small):
        keep = Store(MOST_CELLS_IN_MEMORY).keep if is_parsed else _as_it_is

    def reading(names: list[str]) -> Blocks[_Finding]:
        look = partial(_look, wanted=replace(wanted, read=names), keep=keep)
        return Blocks(source.parts, look, source.runner)

    if keep or is_parsed or not source.parts:
        return list(reading(wanted.read))
    # Row counts and all but the text columns' types are on record, so little has to be read.
    first = reading([name for name in wanted.examined if name not in source.text]).first().evidence
    settled = {name: evidence for name, evidence in first.items() if evidence.counts["filled"]}
    found = list(reading([name for name in wanted.examined if name not in settled]))
    return [replace(found[0], evidence=found[0].evidence | settled), *found[1:]]


def _as_it_is(frame: pl.DataFrame) -> pl.DataFrame:
    return frame


def _look(part: Part, wanted: Wanted, keep: Callable[[pl.DataFrame], Kept] | None) -> _Finding:
    if not wanted.read and part.rows is not None:
        return _Finding(part.rows, {}, [(slice(0, part.rows), pl.DataFrame())] if keep else [])
    frame = part.read(wanted.read, wanted.plain)
    rows = frame.height
    if len(wanted.read) < frame.width:
        frame = pl.DataFrame([frame[name] for name in wanted.read])
    evidence = {
        name: examine(without_missing(frame[name], wanted.examined[name]))
        for name in wanted.read
        if name in wanted.examined
    }
    # Each column of a piece takes some Python, so a wide table's pieces are larger.
    runs = row_ranges(rows, max(min(frame.width, 32), frame.width // 16), _CHUNK_CELLS)
    return _Finding(
        rows, evidence, [(run, keep(frame[run])) for run in runs] if keep and rows else []
    )


def _pieces(parts: list[Part], found: list[_Finding]) -> Iterator[Piece]:
    first_row = 0
    for part, finding in zip(parts, found, strict=True):
        for run, frame in finding.kept:
            yield Piece(part, first_row + run.start, run.stop - run.start, run.start, frame)
        if finding.rows and not finding.kept:
            yield Piece(part, first_row, finding.rows)
        first_row += finding.rows
