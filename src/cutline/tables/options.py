"""What a user may say about how a table is to be read."""

from collections.abc import Mapping
from dataclasses import dataclass

from cutline.arguments import as_list
from cutline.errors import CutlineError
from cutline.tables.cells.text import fold


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Overrides for how a file is read. Whatever is left out is worked out from the file.

    Parameters
    ----------
    encoding
        Text encoding, such as utf-8, cp1252 or shift-jis.
    separator
        The character between fields, or `tab` or `space`.
    header
        Whether the table starts with a row of column names.
    skip_rows
        How many lines stand above the table.
    skip_last_rows
        How many lines stand below the table.
    missing
        A word or number that means missing, in place of the usual words. Repeats.
    decimal
        The decimal mark: `.` or `,`.
    date_order
        How to read 01/02/24: `dmy`, `mdy` or `ymd`.
    sheet
        A workbook's sheet, by name or by number from 1.
    scheduler
        The address of a Dask scheduler, whose workers then read the files.
    """

    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    skip_last_rows: int | None = None
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    date_order: str | None = None
    sheet: str | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise CutlineError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise CutlineError(f"--date-order must be dmy, mdy or ymd, not {self.date_order!r}.")
        if isinstance(self.missing, Mapping):
            raise CutlineError("--missing is one list for all columns. By column, give --special.")
        if self.header not in (None, True, False):
            raise CutlineError("header must be True or False. Give a position with skip_rows.")
        for flag, rows in (
            ("--skip-rows", self.skip_rows),
            ("--skip-last-rows", self.skip_last_rows),
        ):
            if rows is not None and rows < 0:
                raise CutlineError(f"{flag} cannot be negative, as {rows} is.")

    @property
    def missing_words(self) -> tuple[str, ...]:
        """The user's own words for missing, as cells are compared with them."""
        return tuple(sorted(set(map(fold, as_list(self.missing)))))


@dataclass(frozen=True, kw_only=True)
class ShiftOptions:
    """What to do with a table that is unlike the training rows.

    Parameters
    ----------
    allow_shift
        Do not warn if most rows are unlike the training rows in some column.
    """

    allow_shift: bool = False
