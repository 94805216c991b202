"""Rates, counts and lists as users give them."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from numbers import Real
from typing import Any, get_args

from cutline.errors import CutlineError, listing

Rate = float | str


def parse_rate(value: Rate, name: str, *, allow_zero: bool = False) -> float:
    """Read `0.001` or `0.1%` as a share strictly between 0 and 1."""
    text = str(value).strip()
    try:
        # Decimal keeps 0.7% equal to 0.007, which dividing a float by 100 does not.
        rate = float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
    except InvalidOperation:
        rate = float("nan")
    if not (0 < rate < 1 or (allow_zero and rate == 0)):
        raise CutlineError(f"{name} must be between 0 and 1, as in 0.05 or 5%, not {value!r}.")
    return rate


def whole(value: object, name: str, least: int) -> int:
    """The value as an int, which must be at least `least`. `name` is for the message."""
    number = float(value) if isinstance(value, Real) else float("nan")
    if not (number.is_integer() and number >= least):
        raise CutlineError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)  # type: ignore[call-overload]


def finite(value: Any, name: str) -> float:
    with suppress(TypeError, ValueError):
        if math.isfinite(number := float(value)):
            return number
    raise CutlineError(f"{name} must be a number, not {value!r}.")


def as_list(given: Any) -> list[str]:
    """The values of a flag that repeats, which Python may give as one value or a dict."""
    if isinstance(given, Mapping):
        return [f"{name}={value}" for name, own in given.items() for value in as_list(own)]
    return list(map(str, as_values(given)))


def one_column(given: Any, flag: str) -> str | None:
    if len(names := as_list(given)) > 1:
        raise CutlineError(f"{flag} takes one column, not {len(names)}.")
    return next(iter(names), None)


def as_values(given: Any) -> list[object]:
    """The values of an option that may be None, one value or several."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def check_choice(value: object, flag: str, choices: Any) -> None:
    """Refuse a value that is not one of a `Literal` type's."""
    if value not in get_args(choices):
        raise CutlineError(f"{flag} must be one of {listing(get_args(choices))}, not {value!r}.")
