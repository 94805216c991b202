"""Give a source's columns their types, judged over all of its rows."""

import operator
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import polars as pl
from msgspec.structs import replace as change

from cutline.blocks import Blocks, Runner, row_ranges
from cutline.errors import CutlineError
from cutline.progress import stage
from cutline.tables.cells.readings import readings
from cutline.tables.columns import Column, find_columns, with_missing
from cutline.tables.conversion import without_missing
from cutline.tables.evidence import Evidence, examine
from cutline.tables.inference import Conventions, Doubt, infer_column, proven_styles
from cutline.tables.options import ReadOptions
from cutline.tables.source import Part, Source
from cutline.tables.stored import Store, StoredFrame
from cutline.tables.table import Piece, Reader, Table, cell_error

MOST_CELLS_IN_MEMORY = 30_000_000
"""Past this, parsed text is kept on disk, and typed files are read afresh on every pass."""

_CHUNK_CELLS = 2**20


@dataclass(frozen=True)
class _Inspection:
    rows: int
    evidence: dict[str, Evidence]
    kept: list[tuple[slice, pl.DataFrame | StoredFrame]]


def read_table(
    source: Source,
    read_options: ReadOptions,
    *,
    known: Sequence[Column] = (),
    infer: Sequence[str] = (),
    categorical: Collection[str] = (),
    inputs: Collection[str] = (),
    verbatim: Collection[str] = (),
) -> Table:
    """Type the `known` columns as stated, and those under `infer` by their cells.

    Those under `inputs` may turn out to hold codes, as 007 and the region NA are.
    Those under `verbatim` can also be had as they were written, through `Table.raw`.
    """
    stated = {column.name: column for column in known}
    names = list(dict.fromkeys([*stated, *infer, *verbatim]))
    spelling = dict(zip(names, find_columns(names, source.names, source.name), strict=True))
    measured = [column.name for column in known if column.kind in ("number", "date")]
    examined = [spelling[name] for name in infer]
    examined += [spelling[name] for name in measured if spelling[name] in source.text]
    as_written = {
        *categorical,
        *verbatim,
        *(c.name for c in known if c.kind in ("date", "category")),
    }
    plain = _worth_parsing_early(source, read_options, known) - {
        spelling[name] for name in as_written
    }
    stated = {n: with_missing(own, read_options.missing, not infer) for n, own in stated.items()}
    words = with_missing(Column("", "number"), read_options.missing).missing
    missing = {spelling[n]: (stated[n].missing if n in stated else words) or () for n in names}
    while True:
        with stage("Reading"):
            found = _inspect(
                source, list(dict.fromkeys(spelling.values())), examined, plain, missing
            )
        evidence = {name: _total_evidence(found, spelling[name]) for name in names}
        inferred = (
            infer_column(n, evidence[n], n in categorical, n in inputs, words) for n in infer
        )
        columns = {column.name: column for column in inferred} | stated
        proven = proven_styles(evidence.values())
        texts = {spelling[name] for name, column in columns.items() if column.kind == "category"}
        other_mark = "," if source.decimal == "." else "."
        if not (misjudged := plain if other_mark in proven else plain & texts):
            break
        plain -= misjudged  # Their first rows were misleading, so they are read again as text.
    commas = {n for n in names if spelling[n] in plain and source.decimal == ","}
    conventions = Conventions(
        read_options, proven | ({","} if commas else set()), source.separator, commas, infer
    )
    table = _settled(source, found, Reader(columns, spelling, plain), conventions, evidence)
    coded = (table.columns[name] for name in infer if table.columns[name].coded)
    return table.retyped(change(own, coded=False) for own in coded if _has_namesakes(table, own))


def _has_namesakes(table: Table, column: Column) -> bool:
    """Whether two codes are equal as numbers, as 250.1 and 250.10 are. 1.0 is only a float's 1."""
    if table.reader.spelling[column.name] not in table.text:
        return False
    runs = (cells.cast(pl.String).unique() for [cells] in table.raw(column.name))
    codes = pl.concat(runs).str.strip_chars().str.replace(r"\.0$", "").unique()
    return bool(codes.cast(pl.Float64, strict=False).drop_nulls().is_duplicated().any())


def _settled(
    source: Source,
    found: list[_Inspection],
    reader: Reader,
    conventions: Conventions,
    evidence: dict[str, Evidence],
) -> Table:
    """The table, once each column has the style in which its cells are read."""
    pieces = list(_pieces(source.parts, found))
    if not pieces:
        raise CutlineError(f"{source.name} has no rows.")
    try:
        columns = {n: conventions.settle(c, evidence[n]) for n, c in reader.columns.items()}
    except Doubt as doubt:
        raise _located(doubt, reader, pieces) from None
    runner = source.runner if pieces[0].frame is None else Runner()
    is_text = source.separator is not None
    return Table(
        source.name, replace(reader, columns=columns), pieces, runner, is_text, source.text
    )


def _worth_parsing_early(
    source: Source, read_options: ReadOptions, known: Sequence[Column]
) -> frozenset[str]:
    """The columns to parse as the file is read. None of them if 1.234 could be over a thousand."""
    hints_at_commas = source.separator == ";" or "," in {
        read_options.decimal,
        *(c.style for c in known),
    }
    return frozenset() if hints_at_commas and source.decimal == "." else source.plain_numbers


def _inspect(
    source: Source,
    names: list[str],
    examined: list[str],
    plain: frozenset[str],
    missing: dict[str, tuple[str, ...]],
) -> list[_Inspection]:
    """Count each part's rows and examine its cells, keeping them if they are few or were parsed."""
    is_parsed = any(part.rows is None for part in source.parts)
    is_small = len(source.parts) == 1 or source.cells <= MOST_CELLS_IN_MEMORY
    keep = None
    if type(source.runner) is Runner and (is_parsed or is_small):
        keep = Store(MOST_CELLS_IN_MEMORY).keep if is_parsed else _as_it_is
    inspect = partial(_inspect_part, examined=examined, plain=plain, keep=keep, missing=missing)
    if keep or is_parsed or not source.parts:
        return list(Blocks(source.parts, partial(inspect, names=names), source.runner))
    # Row counts and all but the text columns' types are on record, so little has to be read.
    typed = [name for name in examined if name not in source.text]
    first = Blocks(source.parts, partial(inspect, names=typed), source.runner).first().evidence
    settled = {name: evidence for name, evidence in first.items() if evidence.counts["filled"]}
    unsettled = [name for name in examined if name not in settled]
    found = list(Blocks(source.parts, partial(inspect, names=unsettled), source.runner))
    return [replace(found[0], evidence=found[0].evidence | settled), *found[1:]]


def _as_it_is(frame: pl.DataFrame) -> pl.DataFrame:
    return frame


def _inspect_part(
    part: Part,
    names: list[str],
    examined: list[str],
    plain: frozenset[str],
    keep: Callable[[pl.DataFrame], pl.DataFrame | StoredFrame] | None,
    missing: dict[str, tuple[str, ...]],
) -> _Inspection:
    if not names and part.rows is not None:
        return _Inspection(part.rows, {}, [(slice(0, part.rows), pl.DataFrame())] if keep else [])
    whole = part.read(names, plain)
    frame = pl.DataFrame([whole[name] for name in names]) if len(names) < whole.width else whole
    evidence = {
        name: examine(without_missing(frame[name], missing[name]))
        for name in set(examined).intersection(names)
    }
    # Each column of a piece takes some Python, so a wide table's pieces are larger.
    runs = row_ranges(whole.height, max(min(frame.width, 32), frame.width // 16), _CHUNK_CELLS)
    kept = [(run, keep(frame[run])) for run in runs] if keep and whole.height else []
    return _Inspection(whole.height, evidence, kept)


def _total_evidence(found: list[_Inspection], name: str) -> Evidence:
    own = [part.evidence[name] for part in found if name in part.evidence]
    return reduce(operator.add, own) if own else Evidence()


def _pieces(parts: list[Part], found: list[_Inspection]) -> Iterator[Piece]:
    first_row = 0
    for part, inspection in zip(parts, found, strict=True):
        for run, frame in inspection.kept:
            yield Piece(part, first_row + run.start, run.stop - run.start, run.start, frame)
        if inspection.rows and not inspection.kept:
            yield Piece(part, first_row, inspection.rows)
        first_row += inspection.rows


def _located(doubt: Doubt, reader: Reader, pieces: list[Piece]) -> CutlineError:
    for piece in pieces:
        [cells] = reader.raw(piece, [doubt.column])
        rows = readings(cells.cast(pl.String)).select(doubt.culprits).to_series().arg_true()
        if len(rows):
            return cell_error(piece, rows[0], cells, doubt.fault)
    return CutlineError(f"A cell in column {doubt.column!r} {doubt.fault}")
