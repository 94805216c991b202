"""Rates and counts as users give them."""

from decimal import Decimal, InvalidOperation
from numbers import Real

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
    number = float(value) if isinstance(value, Real) else float("nan")
    if not (number.is_integer() and number >= least):
        raise CutlineError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)  # type: ignore[call-overload]


def parse_costs(false_accept: float | None, false_reject: float | None) -> tuple[float, float]:
    """Each is 1 unless it is given."""
    given = (false_accept, false_reject)
    try:
        accept, reject = (1.0 if cost is None else float(cost) for cost in given)
    except (TypeError, ValueError):
        raise CutlineError(f"Costs must be numbers, not {listing(given)}.") from None
    for flag, cost in (("accept", accept), ("reject", reject)):
        if not 0 < cost < float("inf"):
            raise CutlineError(f"--cost-false-{flag} must be a number above 0, not {cost:g}.")
    if not 1e-9 <= min(accept, reject) <= max(accept, reject) <= 1e12:
        raise CutlineError("Costs must be between 1e-9 and 1e12. Give them in another unit.")
    return accept, reject
