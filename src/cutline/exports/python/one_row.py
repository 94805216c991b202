"""The exported functions, run in this process: the fast way to score a few rows."""

import math
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

import numpy as np

from cutline.errors import CutlineError
from cutline.exports.python import cells
from cutline.exports.python.source import Writer
from cutline.exports.request import Request
from cutline.rule.record import Record

_MOST_ROWS = 99
"""From 100 rows on, a batch is checked for a shift."""
_PLAIN = str, int, float, bool, type(None)
_ANY = -math.inf, math.inf


class Unusual(ValueError):
    """A cell that takes the table reader to read it, to refuse it or to note it."""


class RowScorer:
    """Scores a few rows by the functions that a Python export would hold.

    It takes only rows with nothing to note, on which it agrees with the table reader.
    """

    def __init__(self, rule: Record) -> None:
        formula, profiles = rule.formula, rule.training.profiles
        self._ranges = {name: own.within or _ANY for name, own in profiles.items()}
        self._known = {term.column: term.level_of() for term in formula.categories}
        self._may_lack = {
            n for n in formula.with_a_line_for_gaps if n not in profiles or profiles[n].gaps
        }
        labels = [label.value for label in rule.target.labels]
        self._labels = np.array(labels).dtype if labels else float
        self._functions: dict[str, Any] = {
            "math": math,
            "number_in": self._number,
            "days_in": self._days,
            "unless": self._unless,
            "without": cells.without,
            "category_in": self._category,
        }
        self._dated = [
            column
            for column in rule.columns
            if column.kind == "date" and column.name in formula.columns
        ]
        if not formula.columns:  # Nothing would tell a row from a dict of columns.
            return
        try:
            writer = Writer(rule)
            code = [
                writer.core(),
                *writer.probability(),
                *writer.reasons(Request(rule)),
                writer.tables(),
            ]
        except CutlineError:
            return
        exec("\n".join(code), self._functions)  # All that comes from the rule is written by `repr`.

    def _number(self, cell: Any, name: str, mark: str = ".") -> float:
        if type(cell) is not float:
            if not (cell is None or type(cell) is int or isinstance(cell, np.float64 | np.integer)):
                raise Unusual
            cell = math.nan if cell is None else float(cell)
        low, high = self._ranges.get(name, _ANY)
        if (low <= cell <= high and cell - cell == 0) or (cell != cell and name in self._may_lack):
            return cell
        raise Unusual

    def _unless(self, codes: tuple[float, ...], number: float) -> float:
        if number in codes:
            raise Unusual
        return number

    def _days(self, cell: Any, name: str) -> float:
        if not isinstance(cell, date | str) or math.isnan(days := cells.days_in(cell, name)):
            raise Unusual
        return days

    def _category(self, cell: Any, name: str, **how: Any) -> str:
        is_plain = type(cell) in _PLAIN or cells.is_gap(cell)
        if is_plain and (key := cells.category_in(cell, name, **how)) in self._known[name]:
            return key
        raise Unusual

    def _check_dates(self, row: Mapping[str, Any]) -> None:
        for column in self._dated:
            days = self._days(row[column.name], column.name)
            days = self._days(row[column.before], column.before) - days if column.before else days
            self._number(days, column.name)

    def results(self, name: str, table: Any, *arguments: Any) -> list[Any] | None:
        """What the named function gives each row of a dict or a short list of them, if it can."""
        rows = [table] if type(table) is dict else table
        function: Callable[..., Any] | None = self._functions.get(name)
        if function is None or type(rows) is not list or not 0 < len(rows) <= _MOST_ROWS:
            return None
        try:
            if self._dated:
                for row in rows:
                    self._check_dates(row)
            return [function(row, *arguments) for row in rows]
        except (ValueError, LookupError, TypeError, OverflowError):
            return None

    def array(self, name: str, table: Any) -> np.ndarray | None:
        if (results := self.results(name, table)) is None:
            return None
        return np.array(results, self._labels if name == "predict" else float)
