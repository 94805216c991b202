"""The one error that cutline raises for bad input."""

from collections.abc import Iterable


class CutlineError(ValueError):
    """Bad input. The message names the cause and the remedy."""


def listing(values: Iterable[object], most: int = 12) -> str:
    """Quote values for a message, cutting a long list short."""
    quoted = [repr(value) for value in values]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
