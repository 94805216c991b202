"""The rule as users hold it: its record, with what can be done with it."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.arguments import as_list, whole
from cutline.errors import CutlineError
from cutline.rule import file
from cutline.rule.record import Record
from cutline.words.screen import screen

if TYPE_CHECKING:
    import polars as pl

    from cutline.exports.python.one_row import RowScorer


class Rule(Record, frozen=True, kw_only=True, dict=True):
    """A fitted rule with its guarantee. Get one from `cutline.fit` or `cutline.load`.

    Methods that take a `table` accept a path, a pandas, Polars or Arrow frame, a dict of columns,
    one row as a dict, or a list of those. They take the keywords that say how a file is read
    (`encoding`, `separator` and so on), and warn of a table that is mostly unlike the training
    rows, unless `allow_shift` is true.
    """

    # Reading tables and writing exports take long to import, so each is loaded on first use.

    def score(self, table: Any, **reading: Any) -> np.ndarray:
        """Each row's score, or with three or more classes one column per class."""
        return self._applied("score", table, reading)

    def predict(self, table: Any, **reading: Any) -> np.ndarray:
        """Each row's label, as the training table gave it, or in regression its value."""
        return self._applied("predict", table, reading)

    def probability(self, table: Any, **reading: Any) -> np.ndarray:
        """Each row's chance of the accepted label, or with more classes one column per class."""
        return self._applied("probability", table, reading)

    def _applied(self, name: str, table: Any, reading: dict[str, Any]) -> np.ndarray:
        if _is_few(table, reading) and (found := self._row_scorer.array(name, table)) is not None:
            return found
        from cutline.applying import scoring

        ways = {
            "score": scoring.all_scores,
            "predict": scoring.all_predictions,
            "probability": scoring.all_probabilities,
        }
        return ways[name](self, table, reading)

    @cached_property
    def _row_scorer(self) -> "RowScorer":
        from cutline.exports.python.one_row import RowScorer

        return RowScorer(self)

    def reasons(
        self, table: Any, k: int = 3, *, all_reasons: bool = False, **reading: Any
    ) -> list[list[str]]:
        """For each rejected or flagged row, up to k reasons in words, the weightiest first.

        Other rows get none, unless `all_reasons` is true.
        """
        k = whole(k, "The number of reasons", 1)
        if _is_few(table, reading) and (
            found := self._row_scorer.results("reasons", table, k, all_reasons)
        ):
            return found
        from cutline.applying import scoring

        return scoring.all_reasons(self, table, scoring.Asked(k, bool(all_reasons)), reading)

    def table(self) -> "pl.DataFrame":
        """A row per printed line, with `column`, `when`, `points`, `rows` and `bad_rate`."""
        from cutline.words.table import line_table

        return line_table(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rule as JSON. An existing file is replaced only once all is written."""
        file.save(self, path)

    def export(
        self,
        to: str,
        *,
        table: str | None = None,
        keep: Sequence[str] = (),
        reasons: int = 0,
        all_reasons: bool = False,
        probability: bool = False,
        output: str | os.PathLike[str] | None = None,
        cases: str | os.PathLike[str] | None = None,
    ) -> Any:
        """The rule for another engine: text, or for `xlsx` bytes. It is also saved at `output`.

        `to` is `python`, `pmml`, `xlsx` or a dialect of SQL, which needs the name of a `table` and
        may `keep` some of its columns. Rows to check the engine with are saved at `cases`.
        """
        from cutline.exports.request import Request
        from cutline.exports.targets import export

        request = Request(
            self, whole(reasons, "--reasons", 0), bool(all_reasons), bool(probability)
        )
        return export(request, to, table, as_list(keep), output, cases)

    def to_sql(self, dialect: str, table: str, keep: Sequence[str] = ()) -> str:
        """One SELECT on `table` that gives `prediction`, `score` and the columns under `keep`."""
        return self.export(dialect, table=table, keep=keep)

    def __str__(self) -> str:
        return screen(self, whole=False)

    __repr__ = __str__


def _is_few(table: Any, reading: dict[str, Any]) -> bool:
    return type(table) in (dict, list) and not reading


def checked_rule(rule: object, job: str) -> Rule:
    if not isinstance(rule, Rule):
        raise CutlineError(f"{job} needs a Rule. Get one from cutline.load or cutline.fit.")
    return rule


def load(path: str | os.PathLike[str]) -> Rule:
    """Read a rule that `Rule.save` or `cutline fit -o` wrote."""
    return file.read(path, Rule)
