"""A rule's lines as data."""

import polars as pl

from cutline.rule.record import Record
from cutline.words.card import all_entries


def line_table(rule: Record) -> pl.DataFrame:
    """A row per printed line. With over two classes, `points` is a list in the labels' order."""
    starts, has_lists = rule.formula.intercepts, rule.objective.n_scores > 1
    rows: list[tuple[object, ...]] = [("(start)", "", starts, None, None)] if any(starts) else []
    for entry in all_entries(rule):
        rows += [
            (entry.name, own.condition, own.weights, own.rows, own.bad_rate) for own in entry.lines
        ]
    schema = [
        ("column", pl.String()),
        ("when", pl.String()),
        ("points", pl.List(pl.Float64)),
        ("rows", pl.Int64()),
        ("bad_rate", pl.Float64()),
    ]
    table = pl.DataFrame(rows, schema, orient="row")
    return table if has_lists else table.with_columns(pl.col("points").list.first())
