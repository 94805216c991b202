"""Rates and counts as users give them."""

from decimal import Decimal, InvalidOperation
from numbers import Real

from cutline.errors import CutlineError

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
    number = float(value) if isinstance(value, Real) else float("nan")
    if not (number.is_integer() and number >= least):
        raise CutlineError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)  # type: ignore[call-overload]
