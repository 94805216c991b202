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
from cutline.certifying.split import Split
from cutline.errors import CutlineError
from cutline.rule.guarantee import Doubt
from cutline.rule.target import Target
from cutline.rule.training import Fingerprint, KeyPrint
from cutline.tables.cells.text import fold
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.table import Table


@dataclass(frozen=True)
class Trust:
    """What the user has said about which rows belong together."""

    group: str | None
    keep_copies: bool
    independent: bool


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


def fresh_rows(
    data: Any,
    read_options: ReadOptions,
    columns: Sequence[Column],
    target: Target,
    stated: Split,
    trust: Trust,
    seen: Seen,
) -> FreshRows:
    """Unknown labels and rows that the rule has seen are refused."""
    inputs = [column for column in columns if column.kind != "ignored"]
    table = _read(data, read_options, [target.column, *inputs], trust, seen.keys)
    names = [column.name for column in inputs]
    scan = RowScan(table.rows, [seen.trained, *seen.tested])
    rate = 0.0 if trust.independent else probe_rate(table.rows, len(names))
    look = partial(_look, target=target, inputs=names, stated=stated, scan=scan, rate=rate)
    with table.locating():
        found, drawn = table.chunks([target.name, *names, *stated.unit.columns]).total(look, _added)
    note_unlabelled(table, target, found.rows)
    _refuse_seen_rows(scan, found, table.name)
    splits = Splits(stated)
    if doubt := _doubt_of_trained_keys(table, trust, seen.keys):
        splits = splits.doubting(doubt)
    elif not trust.independent:
        probe = Probe.of(table, drawn, rate, names, target.name)
        known = [seen.keys.column] if seen.keys else []
        splits = find_doubt(stated, probe, Outcome.of(probe.rows, target), trust.keep_copies, known)
    if splits.second:
        table = table.for_many_passes([target.name, *names, *splits.columns])
    return FreshRows(table, splits, scan.fingerprint(found, found.rows, splits.doubts_copies))


def _read(
    data: Any, read_options: ReadOptions, known: list[Column], trust: Trust, keys: KeyPrint | None
) -> Table:
    """Unused inputs are read to recognise training rows, and other columns to find keys."""
    if trust.group and trust.group not in {column.name for column in known}:
        known = [*known, Column(trust.group, "category", coded=True)]
    names = [column.name for column in known]
    source, taken = open_source(data, read_options, names), set(map(fold, names))
    others = [] if trust.independent else [n for n in source.names if fold(n) not in taken]
    key = (
        [keys.column] if keys and fold(keys.column) in set(map(fold, source.names)) - taken else []
    )
    others = key + likeliest_keys([name for name in others if fold(name) not in map(fold, key)])
    known = [*known, *(Column(name, "ignored") for name in others)]
    table = read_table(
        source, read_options, known=known, verbatim=list(filter(names_a_key, others))
    )
    return table.for_many_passes(names)


Found = tuple[RowHashes, list[Chunk]]


def _look(
    chunk: Chunk, target: Target, inputs: list[str], stated: Split, scan: RowScan, rate: float
) -> Found:
    labelled = check_labelled(chunk, target, stated.unit.columns)
    hashes = scan(chunk.row_hashes([target.name, *inputs]), labelled, labelled)
    return hashes, [chunk.take(np.flatnonzero(labelled & stated.sampled(chunk, rate)))]


def _added(first: Found, second: Found) -> Found:
    return first[0] + second[0], first[1] + second[1]


def _refuse_seen_rows(scan: RowScan, found: RowHashes, place: str) -> None:
    for at, earlier in enumerate(scan.earlier):
        if scan.recognises(found, earlier):
            seen = "tested on before it was changed" if at else "trained on"
            raise CutlineError(
                f"{place} holds rows that the rule was {seen}, so it cannot test the rule. "
                "Use fresh rows only."
            )


def _doubt_of_trained_keys(table: Table, trust: Trust, keys: KeyPrint | None) -> Doubt | None:
    """New rows of people who were in training are no test of the rule on new people."""
    if keys is None or (trust.independent and keys.column != trust.group):
        return None
    if keys.column not in table.columns:
        return None if trust.group else Doubt("absent key", (keys.column,))
    if not recognises_keys(table, keys):
        return None
    if trust.group and fold(trust.group) == fold(keys.column):
        raise CutlineError(
            f"{table.name} holds groups of {keys.column!r} that the rule was trained on, so it "
            "cannot test the rule. Test on other groups only."
        )
    return Doubt("trained key", (keys.column,))
