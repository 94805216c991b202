"""Predictions as CSV that is safe to open in a spreadsheet."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from cutline.applying.novelty import OnShift
from cutline.applying.scoring import Scored, calibration_of, score_table
from cutline.rule.calibration import Calibration
from cutline.rule.record import Record
from cutline.tables.columns import distinct_names
from cutline.tables.conversion import as_text
from cutline.tables.options import ReadOptions

_FORMULA = r"^\s*[=+@-]|^[\t\r]"
_HARMLESS = r"^\s*[+-][0-9.,]*(?:[eE][+-]?[0-9]+)?%?\s*$"
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"


def write_predictions(
    rule: Record,
    data: Any,
    read_options: ReadOptions,
    reasons: int,
    keep: Collection[str],
    allow_shift: bool,
    probability: bool,
    file: BinaryIO,
) -> None:
    """A classifier refuses a shifted table once all is written, unless that is allowed."""
    on_shift: OnShift = "allow" if allow_shift else "refuse" if rule.target.labels else "warn"
    as_csv = partial(_as_csv, rule, calibration_of(rule) if probability else None)
    runs = score_table(rule, data, read_options, as_csv, on_shift, reasons, keep)
    for at, (header, lines) in enumerate(runs):
        file.write(lines if at else header + lines)


def _as_csv(rule: Record, calibration: Calibration | None, scored: Scored) -> tuple[bytes, bytes]:
    """The header, and the rows."""
    labels = _kept_as_text(pl.Series([label.text for label in rule.target.labels], dtype=pl.String))
    score = pl.Series("score", scored.scores.max(axis=0))
    prediction = labels.gather(scored.decided) if len(labels) else score
    score = score.cast(pl.Int64) if rule.formula.has_whole_scores else score
    columns = [prediction.alias("prediction"), score]
    if rule.formula.cut_off_terms:
        columns.append(pl.Series("cut_off", np.asarray(scored.cut_offs)))
    if calibration:
        chances = calibration.probabilities(scored.scores)
        per_label = [f"probability_{label.text}" for label in rule.target.labels]
        columns += map(pl.Series, per_label if len(chances) > 1 else ["probability"], chances)
    if scored.reasons:
        columns += replace(scored.reasons, texts=_kept_as_text(scored.reasons.texts)).as_columns()
    columns += map(_kept_as_text, scored.kept)
    header = _kept_as_text(pl.Series(distinct_names(column.name for column in columns)))
    frame = pl.DataFrame(dict(zip(header, columns, strict=True)))
    return frame.head(0).write_csv().encode(), frame.write_csv(include_header=False).encode()


def _kept_as_text(cells: pl.Series) -> pl.Series:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    if cells.dtype.is_numeric():
        return cells
    text = as_text(cells).str.replace_all(_CONTROL, "\ufffd")
    risky = (text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + text).zip_with(risky, text).alias(cells.name) if risky.any() else text
