"""Each row's period: a whole number of days, weeks, months or quarters, or its own number."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cutline import limits
from cutline.tables.cells.text import number_text
from cutline.tables.chunk import Chunk

Every = Literal["day", "week", "month", "quarter"]

_FIRST_MONDAY = 4
"""In days since 1970."""


@dataclass(frozen=True)
class Calendar:
    column: str | None
    """None puts all rows in one period, since their order may follow their labels."""
    every: Every | None
    """None for a column of numbers."""

    def of_rows(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        """The periods that occur, and each row's place among them."""
        if self.column is None:
            return np.zeros(1), np.zeros(len(chunk), np.intp)
        times = chunk.numbers[self.column]
        if chunk.has_gaps(self.column):
            chunk.refuse(np.isnan(times), self.column, "is no time. Give every row one.")
        if self.every is None:
            periods, places = np.unique(times, return_inverse=True)
        else:  # Days are few, so each is looked up once.
            first = np.floor(times.min())
            day = (times - first).astype(np.intp)
            days = np.flatnonzero(np.bincount(day))
            place_of_day = np.zeros(days[-1] + 1, np.intp)
            of_days = self._of_days(days + int(first))
            periods, place_of_day[days] = np.unique(of_days, return_inverse=True)
            places = place_of_day.take(day)
        limits.PERIODS.check(len(periods), f"Column {self.column!r}")
        return periods.astype(float), places

    def _of_days(self, days: np.ndarray) -> np.ndarray:
        if self.every == "day":
            return days
        if self.every == "week":
            return days - (days - _FIRST_MONDAY) % 7
        months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
        return months - months % 3 if self.every == "quarter" else months

    def name(self, period: float) -> str:
        """A week goes by its Monday."""
        if self.column is None:
            return "all rows"
        if self.every is None:
            return number_text(period)
        if self.every == "quarter":
            return f"{1970 + int(period) // 12} Q{int(period) % 12 // 3 + 1}"
        return str(np.datetime64(int(period), "M" if self.every == "month" else "D"))
