"""The table that `cutline predict` gives: each row's prediction, its score, and what was asked."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from cutline.applying.kept import is_untyped, with_numbers
from cutline.applying.novelty import OnShift
from cutline.applying.scoring import Asked, Scored, score_table
from cutline.applying.writing import is_csv, kept_as_text, prepared
from cutline.rule.record import (
    Record,
    check_gives_intervals,
    check_gives_probabilities,
)
from cutline.tables.columns import distinct_names
from cutline.tables.options import ReadOptions


def predictions(
    rule: Record,
    data: Any,
    read_options: ReadOptions,
    asked: Asked,
    keep: Collection[str],
    on_shift: OnShift,
    file_format: str,
) -> Iterator[Any]:
    """The runs of a table of results, as `write` takes them in this format."""
    if asked.probability:
        check_gives_probabilities(rule)
    if asked.interval:
        check_gives_intervals(rule)
    finish = partial(_results_of_run, rule, asked, file_format)
    runs = score_table(rule, data, read_options, finish, on_shift, asked, keep)
    return (
        with_numbers(runs, len(keep))
        if keep and not is_csv(file_format) and is_untyped(data)
        else runs
    )


def _results_of_run(rule: Record, asked: Asked, file_format: str, scored: Scored) -> Any:
    """One run's results, as `write` takes them.

    Users' text is made safe for CSV before it is repeated on many rows.
    """
    safe: Callable[[pl.Series], pl.Series] = (
        kept_as_text if is_csv(file_format) else pl.Series.clone
    )
    labels = rule.target.labels
    score = pl.Series("score", scored.scores.max(axis=0))
    given = pl.Series(
        [own.text if is_csv(file_format) else own.value for own in labels], strict=False
    )
    prediction = safe(given).gather(scored.decided) if labels else score
    columns = [
        prediction.alias("prediction"),
        score.cast(pl.Int64) if rule.formula.has_whole_scores else score,
    ]
    if rule.formula.cut_off_terms:
        columns.append(pl.Series("cut_off", np.asarray(scored.cut_offs)))
    if asked.interval:
        columns += map(pl.Series, ("low", "high"), rule.interval_around(scored.scores[0]))
    if asked.probability:
        columns += map(
            pl.Series, rule.probability_names, rule.calibration.probabilities(scored.scores)
        )
    if scored.reasons:
        texts = safe(pl.Series(scored.reasons.texts, dtype=pl.String)).to_list()
        columns += replace(scored.reasons, texts=texts).as_columns()
    columns += map(safe, scored.kept)
    header = safe(pl.Series(distinct_names(column.name for column in columns)))
    return prepared(pl.DataFrame(dict(zip(header, columns, strict=True))), file_format)
