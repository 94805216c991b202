"""Predictions as CSV that is safe to open in a spreadsheet."""

from collections.abc import Iterable
from typing import BinaryIO

import polars as pl

from cutline.rule.applying import Scored
from cutline.rule.model import Rule
from cutline.tables.columns import distinct_names
from cutline.tables.conversion import as_text

_FORMULA = r"^\s*[=+@-]|^[\t\r]"
_HARMLESS = r"^\s*[+-][0-9.,]*(?:[eE][+-]?[0-9]+)?%?\s*$"
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"


def write_predictions(rule: Rule, results: Iterable[Scored], file: BinaryIO) -> None:
    labels = _kept_as_text(pl.Series([label.text for label in rule.target.labels], dtype=pl.String))
    for at, scored in enumerate(results):
        score = pl.Series("score", scored.scores.max(axis=0))
        prediction = labels.gather(rule.formula.classes(scored.scores)) if len(labels) else score
        columns = [
            prediction.alias("prediction"),
            score.cast(pl.Int64) if rule.formula.whole_points else score,
            *map(_kept_as_text, [*scored.reasons, *scored.kept]),
        ]
        names = _kept_as_text(pl.Series(distinct_names(column.name for column in columns)))
        frame = pl.DataFrame(dict(zip(names, columns, strict=True)))
        file.write(frame.write_csv(include_header=at == 0).encode())


def _kept_as_text(cells: pl.Series) -> pl.Series:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    if cells.dtype.is_numeric():
        return cells
    text = as_text(cells).str.replace_all(_CONTROL, "\ufffd")
    risky = (text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + text).zip_with(risky, text).alias(cells.name) if risky.any() else text
