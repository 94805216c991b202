"""Give a source's columns their types, judged over all of its rows."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import polars as pl
from msgspec.structs import replace as change

from cutline.blocks import Runner
from cutline.errors import CutlineError
from cutline.progress import stage
from cutline.tables.cells.readings import readings
from cutline.tables.columns import Column, find_columns, with_missing
from cutline.tables.evidence import ColumnEvidence
from cutline.tables.inference import AmbiguousCell, Conventions, infer_column, proven_styles
from cutline.tables.inspection import Wanted, inspect
from cutline.tables.options import ReadOptions
from cutline.tables.source import Source
from cutline.tables.table import Piece, Reader, Table, cell_error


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
    words = read_options.missing_words
    stated = {own.name: with_missing(own, words, adds=not infer) for own in known}
    names = list(dict.fromkeys([*stated, *infer, *verbatim]))
    spelling = dict(zip(names, find_columns(names, source.names, source.name), strict=True))
    examined = {spelling[name]: words for name in infer} | {
        spelling[name]: own.missing or ()
        for name, own in stated.items()
        if own.kind in ("number", "date") and spelling[name] in source.text
    }
    as_written = [
        *categorical,
        *verbatim,
        *(c.name for c in known if c.kind in ("date", "category")),
    ]
    plain = _worth_parsing_early(source, read_options, known) - set(map(spelling.get, as_written))
    while True:
        with stage("Reading"):
            pieces, found = inspect(
                source, Wanted(list(dict.fromkeys(spelling.values())), examined, plain)
            )
        evidence = {name: found[spelling[name]] for name in names}
        columns = {
            n: infer_column(n, evidence[n], n in categorical, n in inputs, words or None)
            for n in infer
        }
        reader = Reader(columns | stated, spelling, plain)
        if not (misjudged := _misjudged(source, reader, evidence.values())):
            return _settled(source, pieces, reader, evidence, read_options, infer)
        plain -= misjudged


def _misjudged(
    source: Source, reader: Reader, evidence: Iterable[ColumnEvidence]
) -> frozenset[str]:
    """The columns that were parsed as numbers on misleading first rows, and must be read again."""
    other_mark = "," if source.decimal == "." else "."
    if other_mark in proven_styles(evidence):
        return reader.plain_numbers
    texts = (reader.spelling[n] for n, own in reader.columns.items() if own.kind == "category")
    return reader.plain_numbers.intersection(texts)


def _settled(
    source: Source,
    pieces: list[Piece],
    reader: Reader,
    evidence: dict[str, ColumnEvidence],
    read_options: ReadOptions,
    inferred: Sequence[str],
) -> Table:
    """The table, once each column has the style in which its cells are read."""
    if not pieces:
        raise CutlineError(f"{source.name} has no rows.")
    parsed = {name for name, own in reader.spelling.items() if own in reader.plain_numbers}
    commas = parsed if source.decimal == "," else set()
    proven = proven_styles(evidence.values()) | ({","} if commas else set())
    conventions = Conventions(read_options, proven, source.separator, commas, inferred)
    try:
        columns = {n: conventions.settle(c, evidence[n]) for n, c in reader.columns.items()}
    except AmbiguousCell as doubt:
        raise _located(doubt, reader, pieces) from None
    runner = source.runner if pieces[0].frame is None else Runner()
    is_text = source.separator is not None
    table = Table(source.name, replace(reader, columns=columns), pieces, runner, is_text)
    coded = (columns[n] for n in inferred if columns[n].coded and reader.spelling[n] in source.text)
    return table.retyped(change(own, coded=False) for own in coded if _has_namesakes(table, own))


def _has_namesakes(table: Table, column: Column) -> bool:
    """Whether two codes are equal as numbers, as 250.1 and 250.10 are. 1.0 is only a float's 1."""
    runs = (cells.cast(pl.String).unique() for [cells] in table.raw(column.name))
    codes = pl.concat(runs).str.strip_chars().str.replace(r"\.0$", "").unique()
    return bool(codes.cast(pl.Float64, strict=False).drop_nulls().is_duplicated().any())


def _worth_parsing_early(
    source: Source, read_options: ReadOptions, known: Sequence[Column]
) -> frozenset[str]:
    """The columns to parse as the file is read. None of them if 1.234 could be over a thousand."""
    hints_at_commas = source.separator == ";" or "," in {
        read_options.decimal,
        *(c.style for c in known),
    }
    return frozenset() if hints_at_commas and source.decimal == "." else source.plain_numbers


def _located(doubt: AmbiguousCell, reader: Reader, pieces: list[Piece]) -> CutlineError:
    for piece in pieces:
        [cells] = reader.raw(piece, [doubt.column])
        rows = readings(cells.cast(pl.String)).select(doubt.culprits).to_series().arg_true()
        if len(rows):
            return cell_error(piece, rows[0], cells, doubt.fault)
    return CutlineError(f"A cell in column {doubt.column!r} {doubt.fault}")
