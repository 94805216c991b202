"""Numbers, dates and users' text as they are shown."""

from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_CEILING, ROUND_HALF_EVEN, Decimal


def figure(number: float, digits: int = 3, *, up: bool = False) -> str:
    """A number to `digits` significant digits, or all its whole ones. Bounds are rounded `up`."""
    return _rounded(Decimal(repr(float(number) + 0.0)), digits, up)


def percent(share: float, digits: int = 3, *, up: bool = False) -> str:
    return _rounded(Decimal(repr(float(share))) * 100, digits, up) + "%"


def percent_left(share: float, digits: int = 3, *, up: bool = False) -> str:
    """What this share leaves of 100%. Where the share is rounded `up`, this is rounded down."""
    return _rounded((Decimal(repr(float(share))) - 1) * 100, digits, up).lstrip("-") + "%"


def _rounded(number: Decimal, digits: int, up: bool) -> str:
    size = number.adjusted()
    plain = -7 < size < 15
    last_digit = min(size + 1 - digits, 0) if plain else size + 1 - digits
    rounding = ROUND_CEILING if up else ROUND_HALF_EVEN
    rounded = number.quantize(Decimal(1).scaleb(last_digit), rounding).normalize()
    return f"{rounded:,f}" if plain or not rounded else f"{rounded:e}"


def exact(number: float) -> str:
    return figure(number, 17)


def signed(number: float, digits: int) -> str:
    return ("+" if number >= 0 else "") + figure(number, digits)


def cell(value: float, kind: str) -> str:
    """A value of a numeric column, which for a date is a count of days."""
    if kind == "days":
        return f"{exact(value)} days"
    if kind != "date" or not -700_000 < value < 2_900_000:
        return exact(value)
    moment = datetime(1970, 1, 1) + timedelta(days=value)
    return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")


def column_name(name: str) -> str:
    """A name as it stands in a formula, where a bare position would pass for a number."""
    return f"column {name}" if name.isdecimal() else name


def visible(text: str) -> str:
    """Text with control characters spelt out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def or_dash(value: float | None, shown: Callable[..., str], **rounding: bool) -> str:
    """A table's cell for a figure that may be absent."""
    return "-" if value is None else shown(value, **rounding)
