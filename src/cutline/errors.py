"""The one error that cutline raises for bad input, and the words in which options are named."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_QUOTED = r"""(?<!\w)'[^']*'|"[^"]*"|`[^`]*`"""
_CHOICES = "classify|regress|auto|linear|squares|poly[23]|ramps|bins|digits|perceptron|pocket"
_VALUE = rf"{_CHOICES}|least-squares|optimal|dmy|mdy|ymd|[.,](?=\s|$)"
_FLAG = re.compile(
    rf"{_QUOTED}|(?<![\w/-])--([a-z]+(?:-[a-z]+)*)(?: ({_VALUE})(?![\w-])|=(\S*\w))?"
)

_commands_running = 0


class CutlineError(ValueError):
    """Bad input. The message names the cause and the remedy."""

    def __str__(self) -> str:
        return for_the_caller(super().__str__())


@contextmanager
def as_a_command() -> Iterator[None]:
    """Within this block, on any thread, messages name flags."""
    global _commands_running
    _commands_running += 1
    try:
        yield
    finally:
        _commands_running -= 1


def is_a_command() -> bool:
    return _commands_running > 0


def for_the_caller(text: str) -> str:
    """The text with flags as Python keywords, unless a command is running.

    Messages are written with flags. Quoted text stays as it is.
    """

    def as_keyword(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        keyword = found[1].replace("-", "_")
        if found[3]:
            return f"{keyword}={found[3]}"
        return f"{keyword}={found[2]!r}" if found[2] else f"`{keyword}`"

    return text if is_a_command() else _FLAG.sub(as_keyword, text)


def listing(values: Iterable[object], most: int = 12) -> str:
    """Quote values for a message, cutting a long list short."""
    quoted = [repr(value) for value in values]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def flag_of(keyword: str) -> str:
    """The flag that stands for a Python keyword, as `--max-loss` does for `max_loss`."""
    return "--" + keyword.replace("_", "-")
