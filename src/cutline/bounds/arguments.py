"""The checks that every bound shares."""

from numbers import Real

from cutline.errors import CutlineError
from cutline.rates import Rate, parse_rate


def whole(value: object, name: str, least: int) -> int:
    number = float(value) if isinstance(value, Real) else float("nan")
    if not (number.is_integer() and number >= least):
        raise CutlineError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)  # type: ignore[call-overload]


def miss_chance(confidence: Rate, hypotheses: int = 1) -> float:
    """Delta: the chance that a bound may fail, shared among `hypotheses` by the union bound."""
    return (1 - parse_rate(confidence, "confidence")) / whole(hypotheses, "hypotheses", 1)


def error_counts(errors: int, n: int) -> tuple[int, int]:
    errors, n = whole(errors, "errors", 0), whole(n, "n", 1)
    if errors > n:
        raise CutlineError(f"errors ({errors}) cannot exceed n ({n}).")
    return errors, n
