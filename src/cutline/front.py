"""The rule as users hold it: its record, with what can be done with it."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.errors import CutlineError
from cutline.rule import file
from cutline.rule.record import Record
from cutline.words.screen import screen

if TYPE_CHECKING:
    import polars as pl


class Rule(Record, frozen=True, kw_only=True):
    """A fitted rule with its guarantee. Get one from `cutline.fit` or `cutline.load`.

    Methods that take a `table` accept a path or a pandas, Polars or Arrow frame, and the keywords
    that say how a file is read (`encoding`, `separator` and so on). They warn of a table that is
    mostly unlike the training rows, unless `allow_shift` is true.
    """

    # Reading tables and writing SQL take long to import, so each is loaded on first use.

    def score(self, table: Any, **reading: Any) -> np.ndarray:
        """Each row's score, or with three or more classes one column per class."""
        from cutline.applying.scoring import all_scores

        return all_scores(self, table, reading)

    def predict(self, table: Any, **reading: Any) -> np.ndarray:
        """Each row's label, as the training table gave it, or in regression its value."""
        from cutline.applying.scoring import all_predictions

        return all_predictions(self, table, reading)

    def probability(self, table: Any, **reading: Any) -> np.ndarray:
        """Each row's chance of the accepted label, or with more classes one column per class."""
        from cutline.applying.scoring import all_probabilities

        return all_probabilities(self, table, reading)

    def reasons(self, table: Any, k: int = 3, **reading: Any) -> list[list[str]]:
        """For each row, up to k columns that lost it the most, in words, the worst first."""
        from cutline.applying.scoring import all_reasons

        return all_reasons(self, table, k, reading)

    def table(self) -> "pl.DataFrame":
        """A row per printed line, with `column`, `when`, `points`, `rows` and `bad_rate`."""
        from cutline.words.table import line_table

        return line_table(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rule as JSON. An existing file is replaced only once all is written."""
        file.save(self, path)

    def to_sql(self, dialect: str, table: str, keep: Sequence[str] = ()) -> str:
        """One SELECT on `table`, for `sqlite`, `duckdb` or `postgres`: `prediction`, `score`.

        Columns under `keep`, such as an ID, follow them.
        """
        from cutline.exports.sql.query import to_sql

        return to_sql(self, dialect, table, [keep] if isinstance(keep, str) else keep)

    def __str__(self) -> str:
        return screen(self, whole=False)

    __repr__ = __str__


def checked_rule(rule: object, job: str) -> Rule:
    if not isinstance(rule, Rule):
        raise CutlineError(f"{job} needs a Rule. Get one from cutline.load or cutline.fit.")
    return rule


def load(path: str | os.PathLike[str]) -> Rule:
    """Read a rule that `Rule.save` or `cutline fit -o` wrote."""
    return file.read(path, Rule)
