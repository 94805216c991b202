"""The rule as users hold it: its record, with what can be done with it."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.arguments import whole
from cutline.errors import CutlineError
from cutline.exports.options import ExportOptions
from cutline.keywords import takes
from cutline.rule import file
from cutline.rule.record import (
    Record,
    check_gives_intervals,
    check_gives_reasons,
)
from cutline.tables.options import ReadOptions, ShiftOptions
from cutline.words.screen import screen

if TYPE_CHECKING:
    import polars as pl

    from cutline.exports.python.one_row import RowScorer


class Rule(Record, frozen=True, kw_only=True, dict=True):
    """A fitted rule with its guarantee. Get one from `cutline.fit` or `cutline.load`.

    Methods that take a `table` accept a path, a pandas, Polars or Arrow frame, a dict of columns,
    an array, one row as a dict, or a list of those.
    """

    # Reading tables and writing exports take long to import, so each is loaded on first use.

    @takes(ShiftOptions, ReadOptions)
    def score(self, table: Any, **reading: Any) -> np.ndarray:
        """Each row's score, or with three or more classes one column per class."""
        return self._applied("score", table, reading)

    @takes(ShiftOptions, ReadOptions)
    def predict(self, table: Any, **reading: Any) -> np.ndarray:
        """Each row's label, as the training table gave it, or in regression its value."""
        return self._applied("predict", table, reading)

    @takes(ShiftOptions, ReadOptions)
    def probability(self, table: Any, **reading: Any) -> np.ndarray:
        """Each row's chance of the accepted label, or with more classes one column per class."""
        return self._applied("probability", table, reading)

    @takes(ShiftOptions, ReadOptions)
    def interval(self, table: Any, **reading: Any) -> np.ndarray:
        """In regression, each row's low and high end. The guarantee's share of rows lies within."""
        check_gives_intervals(self)
        return self.interval_around(self.predict(table, **reading)).T

    def _applied(self, name: str, table: Any, reading: dict[str, Any]) -> np.ndarray:
        """The result of the named method, by the row scorer if it can, or else by the reader."""
        if _is_empty(table):
            return self._for_no_rows(name)
        if _is_few(table, reading) and (found := self._row_scorer.array(name, table)) is not None:
            return found
        from cutline.applying import scoring

        ways = {
            "score": scoring.all_scores,
            "predict": scoring.all_predictions,
            "probability": scoring.all_probabilities,
        }
        return ways[name](self, table, reading)

    def _for_no_rows(self, name: str) -> np.ndarray:
        """An empty result, with the type and the columns that rows would get."""
        if name == "predict":
            return np.array([label.value for label in self.target.labels])[:0]
        scores = np.zeros((self.objective.n_scores, 0))
        values = self.calibration.probabilities(scores) if name == "probability" else scores
        return values[0] if len(values) == 1 else values.T

    @cached_property
    def _row_scorer(self) -> "RowScorer":
        from cutline.exports.python.one_row import RowScorer

        return RowScorer(self)

    @takes(ShiftOptions, ReadOptions)
    def reasons(
        self, table: Any, k: int = 3, *, all_reasons: bool = False, **reading: Any
    ) -> list[list[str]]:
        """For each rejected or flagged row, up to k reasons in words, the weightiest first.

        Other rows get none, unless `all_reasons` is true.
        """
        k = whole(k, "The number of reasons", 1)
        if _is_empty(table):
            check_gives_reasons(self)
            return []
        if _is_few(table, reading) and (
            found := self._row_scorer.results("reasons", table, k, all_reasons)
        ):
            return found
        from cutline.applying import scoring
        from cutline.applying.reasons import collector_paused

        with collector_paused():
            return scoring.all_reasons(self, table, scoring.Asked(k, bool(all_reasons)), reading)

    def table(self) -> "pl.DataFrame":
        """A row per printed line, with `column`, `when`, `points`, `rows` and `bad_rate`."""
        from cutline.words.table import line_table

        return line_table(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rule as JSON. An existing file is replaced only once all is written."""
        file.save(self, path)

    @takes(ExportOptions)
    def export(self, to: str, *, output: str | os.PathLike[str] | None = None, **flags: Any) -> Any:
        """The rule for another engine: text, or for `xlsx` bytes. It is also saved at `output`.

        `to` is `python`, `pmml`, `xlsx` or a dialect of SQL, which needs the name of a `table`.
        """
        from cutline.exports.targets import export

        return export(self, to, ExportOptions(**flags), output)

    def to_sql(self, dialect: str, table: str, keep: Sequence[str] = ()) -> str:
        """One SELECT on `table` that gives `prediction`, `score` and the columns under `keep`."""
        return self.export(dialect, table=table, keep=keep)

    def __str__(self) -> str:
        return screen(self, whole=False)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from cutline.words.in_notebook import rule_as_html

        return rule_as_html(self)


def _is_empty(table: Any) -> bool:
    return isinstance(table, list | tuple) and not table


def _is_few(table: Any, reading: dict[str, Any]) -> bool:
    """Whether the table may be a few plain rows, which need no table reader."""
    return type(table) in (dict, list) and not reading


def checked_rule(rule: object, job: str) -> Rule:
    if not isinstance(rule, Rule):
        raise CutlineError(f"{job} needs a Rule. Get one from cutline.load or cutline.fit.")
    return rule


def load(path: str | os.PathLike[str]) -> Rule:
    """Read a rule that `Rule.save` or `cutline fit -o` wrote."""
    return file.read(path, Rule)
