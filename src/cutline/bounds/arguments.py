"""The checks that every bound shares."""

from cutline.arguments import Rate, parse_rate, whole
from cutline.errors import CutlineError


def miss_chance(confidence: Rate, hypotheses: int = 1) -> float:
    """Delta: the chance that a bound may fail, shared among `hypotheses` by the union bound."""
    return (1 - parse_rate(confidence, "confidence")) / whole(hypotheses, "hypotheses", 1)


def error_counts(errors: int, n: int) -> tuple[int, int]:
    errors, n = whole(errors, "errors", 0), whole(n, "n", 1)
    if errors > n:
        raise CutlineError(f"errors ({errors}) cannot exceed n ({n}).")
    return errors, n
