"""How an exported file reads a cell. Its functions are copied there, with those of `cells.text`."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from cutline.tables.cells.text import MISSING, MISSING_AMONG_NUMBERS, fold, one_spelling

NAN = float("nan")
_CLOCK = r"[ t][0-9]{2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?(z|[+-][0-9]{2}(:?[0-9]{2})?)?"


def is_gap(cell: object) -> bool:
    """Whether it is None, or what pandas and NumPy have in its place."""
    return cell is None or (not isinstance(cell, str) and str(cell) in ("<NA>", "NaT", "nan"))


def _text(cell: object) -> str:
    """A 32-bit float's text is the short decimal that it stands for."""
    return "" if is_gap(cell) else str(cell)


def number_in(cell: object, name: str, mark: str = ".") -> float:
    """NaN if it is missing. Text must be a plain number, with this decimal mark."""
    if type(cell) is float or type(cell) is bool or (type(cell) is int and abs(cell) < 1e308):
        number = float(cell)
    elif isinstance(cell, timedelta):
        number = cell // timedelta(microseconds=1) / 1e6 / 86_400
    elif isinstance(cell, time):
        return number_in(datetime.combine(date.min, cell, None) - datetime.min, name)
    elif (text := fold(_text(cell))) in MISSING_AMONG_NUMBERS:
        return NAN
    else:
        mark = mark if isinstance(cell, str) else "."
        if not re.fullmatch(rf"[+-]?([0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)(e[+-]?[0-9]+)?", text):
            raise ValueError(f"{cell!r} in column {name!r} is not a plain number.")
        number = float(text.replace(mark, "."))
    if number - number != 0 and number == number:
        raise ValueError(f"{cell!r} in column {name!r} is infinite.")
    return number


def days_in(cell: object, name: str) -> float:
    """Since 1970, to the whole second, or NaN if it is missing. Text must be as in 2024-01-31."""
    if (text := fold(_text(cell))) in MISSING_AMONG_NUMBERS:
        return NAN
    if isinstance(cell, date) or re.fullmatch(
        r"[0-9]{4}-[0-9]{2}(-[0-9]{2}(" + _CLOCK + ")?)?", text
    ):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text.upper() + "-01" * (len(text) == 7))
            since = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
            return since // timedelta(seconds=1) / 86_400
    raise ValueError(f"{cell!r} in column {name!r} is not a date like 2024-01-31.")


def category_in(
    cell: object, name: str, coded: bool = False, missing: tuple[str, ...] = MISSING
) -> str:
    """In the form in which categories are compared, which for a gap is empty."""
    text = fold(_text(cell))
    key = one_spelling(text) if coded or isinstance(cell, float) else text
    return "" if text in missing or key in missing else key


def without(words: tuple[str, ...], cell: object) -> object:
    """None in place of a word that means missing."""
    return None if isinstance(cell, str) and fold(cell) in words else cell


def unless(codes: tuple[float, ...], number: float) -> float:
    """NaN in place of a number that means missing."""
    return NAN if number in codes else number
