"""The random sample of rows in which doubts about independence are looked for."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cutline.certifying.names import names_a_key
from cutline.tables.chunk import Chunk
from cutline.tables.table import Table

MOST_COLUMNS = 200
FEW_TWINS = 0.01
"""Up to this share of rows with a twin changes no bound to speak of."""

_FEWEST_ROWS, _MOST_CELLS = 20_000, 20_000_000
_ROWS_PER_ROOT = 30
"""As with shared birthdays, 30 sqrt(n) rows show 450 pairs if each row has one twin."""


def probe_rate(rows: int, columns: int) -> float:
    """The share of a table's rows to sample."""
    wanted = max(_FEWEST_ROWS, _ROWS_PER_ROOT * math.sqrt(rows))
    return min(min(wanted, _MOST_CELLS / max(columns, 1)) / rows, 1.0)


def likeliest_keys(names: Collection[str]) -> list[str]:
    """As many of these columns as are examined, those named like keys first."""
    return sorted(names, key=lambda name: not names_a_key(name))[:MOST_COLUMNS]


@dataclass(frozen=True)
class Probe:
    """A sample of rows, and the columns in which to look for copies and keys."""

    rows: Chunk
    rate: float
    contents: tuple[str, ...]
    """The columns in which copies agree."""
    suspects: tuple[str, ...]
    """The columns that may name who a row is about."""
    amounts: frozenset[str]
    """The inputs that are numbers."""
    target: str

    @classmethod
    def of(
        cls,
        table: Table,
        drawn: Sequence[Chunk],
        rate: float,
        inputs: Sequence[str],
        target: str,
        by: str | None,
    ) -> "Probe":
        """The drawn rows, with their cells in the table's ignored columns."""
        rows = Chunk.joined(drawn)
        others = [name for name, column in table.columns.items() if column.kind == "ignored"]
        amounts = frozenset(inputs).intersection(rows.numbers)
        if others := likeliest_keys(others):
            codes = table.rows_at(rows.row_numbers, others).numbers
            rows = replace(rows, numbers=rows.numbers | codes)
        candidates = dict.fromkeys([*others, *inputs, *filter(None, [by])])
        suspects = tuple(likeliest_keys(candidates))
        return cls(rows, rate, tuple(inputs), suspects, amounts, target)

    def take(self, which: np.ndarray) -> "Probe":
        return replace(self, rows=self.rows.take(which))

    def twin_share(self, sizes: np.ndarray) -> float:
        """About what share of the table's rows have a twin, from the sizes of sampled sets.

        A lone pair stands for the many pairs of which only one row was drawn.
        """
        twins = sizes[sizes == 2].sum() / self.rate + sizes[sizes > 2].sum()
        return float(twins / max(len(self.rows), 1))
