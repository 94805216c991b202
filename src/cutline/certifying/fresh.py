"""Read a table that is meant to test a rule, and check that it can."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cutline.certifying.doubts import Splits, find_doubt
from cutline.certifying.fingerprints import RowHashes, RowScan, recognises_keys
from cutline.certifying.keys import Outcome
from cutline.certifying.labels import check_labelled, note_unlabelled
from cutline.certifying.names import names_a_key
from cutline.certifying.probe import Probe, likeliest_keys, probe_rate
from cutline.certifying.scope import Scope, find_scope
from cutline.certifying.split import Split, Unit
from cutline.errors import CutlineError
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Doubt
from cutline.rule.target import Target
from cutline.rule.training import Fingerprint, KeyPrint
from cutline.tables.cells.text import fold
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column, with_anchors
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.table import Table


@dataclass(frozen=True)
class Trust:
    """What the user has said about which rows belong together."""

    groups: tuple[str, ...]
    keep_copies: bool
    independent: bool


@dataclass(frozen=True)
class Layout:
    """What the table must hold."""

    target: Target
    columns: Sequence[Column]
    goal: Goal
    time: str | None
    """Read if it is there, or if a date is counted back from it."""
    by: str | None
    by_if_there: str | None = None

    @property
    def inputs(self) -> list[str]:
        return [column.name for column in self.columns if column.is_input]


@dataclass(frozen=True)
class Seen:
    """What a rule has seen already."""

    trained: Fingerprint
    tested: Sequence[Fingerprint] = ()
    """Tested rows that have since had a say in the rule."""
    keys: KeyPrint | None = None


@dataclass(frozen=True)
class FreshRows:
    table: Table
    splits: Splits
    fingerprint: Fingerprint
    scope: Scope


def fresh_rows(
    data: Any, read_options: ReadOptions, layout: Layout, seed: int, trust: Trust, seen: Seen
) -> FreshRows:
    """A table read for testing a rule. Unknown labels, and rows that it has seen, are refused."""
    table, needed, time, by = _read(data, read_options, layout, trust, seen.keys)
    target, stated = layout.target, Split(1.0, seed, Unit.of_groups(trust.groups))
    scan = RowScan(table.rows, [seen.trained, *seen.tested])
    rate = 0.0 if trust.independent else probe_rate(table.rows, len(layout.inputs))
    look = partial(_look, layout=layout, stated=stated, scan=scan, rate=rate)
    with table.locating():
        found, drawn = table.chunks(needed).total(look, _added)
    note_unlabelled(table, target, found.rows)
    _refuse_seen_rows(scan, found, table.name)
    splits = Splits(stated)
    if doubt := _doubt_of_trained_keys(table, trust, seen.keys):
        splits = splits.doubting(doubt)
    elif not trust.independent:
        probe = Probe.of(table, drawn, rate, layout.inputs, target.name, by)
        known = [seen.keys.column] if seen.keys else []
        splits = find_doubt(stated, probe, Outcome.of(probe.rows, target), trust.keep_copies, known)
    if splits.second:
        table = table.for_many_passes([*needed, *splits.columns])
    fingerprint = scan.fingerprint(found, found.rows, splits.doubts_copies)
    return FreshRows(table, splits, fingerprint, find_scope(table, target, stated, time, by))


def _read(
    data: Any, read_options: ReadOptions, layout: Layout, trust: Trust, keys: KeyPrint | None
) -> tuple[Table, list[str], str | None, str | None]:
    """The table, the columns that have a role, and those of its time and its segments.

    Unused inputs are read to recognise training rows, and other columns to find keys.
    """
    asked = [layout.target.name, *layout.inputs, *trust.groups]
    source = open_source(data, read_options, asked)
    there = set(map(fold, source.names))
    time, by = (n if n and fold(n) in there else None for n in (layout.time, layout.by_if_there))
    by = layout.by or by
    typed = [*layout.inputs, *layout.goal.columns, *filter(None, [time])]
    known = {c.name: c for c in (layout.target.column, *with_anchors(layout.columns, typed))}
    for name in filter(None, (*trust.groups, by)):
        known.setdefault(name, Column(name, "category", coded=True))
    taken = set(map(fold, known))
    others = [] if trust.independent else [n for n in source.names if fold(n) not in taken]
    key = [name for name in (keys.columns if keys else ()) if fold(name) in there - taken]
    others = key + likeliest_keys([name for name in others if fold(name) not in map(fold, key)])
    columns = [*known.values(), *(Column(name, "ignored") for name in others)]
    verbatim = list(filter(names_a_key, others))
    table = read_table(source, read_options, known=columns, verbatim=verbatim)
    return table.for_many_passes(list(known)), list(known), time, by


Found = tuple[RowHashes, list[Chunk]]


def _look(chunk: Chunk, layout: Layout, stated: Split, scan: RowScan, rate: float) -> Found:
    labelled = check_labelled(chunk, layout.target, stated.unit.columns)
    layout.goal.check_amounts(chunk, labelled)
    hashes = scan(chunk.row_hashes([layout.target.name, *layout.inputs]), labelled, labelled)
    return hashes, [chunk.take(np.flatnonzero(labelled & stated.sampled(chunk, rate)))]


def _added(first: Found, second: Found) -> Found:
    return first[0] + second[0], first[1] + second[1]


def _refuse_seen_rows(scan: RowScan, found: RowHashes, place: str) -> None:
    for at, earlier in enumerate(scan.earlier):
        if scan.recognises(found, earlier):
            seen = "tested on before it was changed or got its cut-off" if at else "trained on"
            raise CutlineError(
                f"{place} holds rows that the rule was {seen}, so it cannot test the rule. "
                "Use fresh rows only."
            )


def _doubt_of_trained_keys(table: Table, trust: Trust, keys: KeyPrint | None) -> Doubt | None:
    """The doubt that these rows are of people in training, if they may be.

    New rows of people who were in training are no test of the rule on new people.
    """
    if keys is None or (trust.independent and keys.column not in trust.groups):
        return None
    if keys.column not in table.columns:
        return None if trust.groups else Doubt("absent key", (keys.column,))
    if not recognises_keys(table, keys):
        return None
    if fold(keys.column) in map(fold, trust.groups):
        raise CutlineError(
            f"{table.name} holds groups of {keys.column!r} that the rule was trained on, so it "
            "cannot test the rule. Test on other groups only."
        )
    return Doubt("trained key", (keys.column,))
