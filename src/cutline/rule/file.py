"""The rule file: JSON with a format version, checked when it is read."""

import os
import re
from typing import Any, TypeVar

import msgspec

from cutline import limits
from cutline.errors import CutlineError
from cutline.output import replacing
from cutline.progress import notes
from cutline.rule.record import EDITED, FORMAT, VERSION, Record

R = TypeVar("R", bound=Record)

_FLAT_LIST = re.compile(rb"\[\n[^\[\]{}]*?\n *\]")
_NOT_IN_FORMAT_1 = (
    "doubt",
    "false_accept",
    "bad_rate",
    "interval",
    "max_loss",
    "period",
    "by",
    "segments",
)
"""The guarantee's later fields, left out so that a format 1 rule is saved as it was read."""


class _Heading(msgspec.Struct):
    format: Any = None
    version: Any = None


def to_json(rule: Record) -> bytes:
    """The rule as indented JSON, with each flat list on one line.

    JSON strings never hold a raw line break, so a pattern can find those lists.
    """
    stored = msgspec.to_builtins(rule)
    if rule.version == 1:
        for key in _NOT_IN_FORMAT_1:
            del stored["guarantee"][key]
    indented = msgspec.json.format(msgspec.json.encode(stored), indent=2)
    return _FLAT_LIST.sub(lambda found: re.sub(rb"\n *", b" ", found[0]), indented) + b"\n"


def save(rule: Record, path: str | os.PathLike[str]) -> None:
    with replacing(path) as file:
        file.write(to_json(rule))


def read(path: str | os.PathLike[str], kind: type[R]) -> R:
    try:
        with open(path, "rb") as file:
            limits.RULE_BYTES.check(os.fstat(file.fileno()).st_size, str(path))
            raw = file.read(limits.RULE_BYTES.most).removeprefix(b"\xef\xbb\xbf")
    except OSError as error:
        raise CutlineError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        _check_heading(msgspec.json.decode(raw, type=_Heading), path)
        rule = msgspec.json.decode(raw, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise CutlineError(
            f"{path} is damaged, or is no rule file: {error}. Restore it, or fit the rule again."
        ) from error
    if rule.guarantee.no_bound_because == EDITED:
        notes.warning("%s has no bound: %s.", path, EDITED)
    return rule


def _check_heading(heading: _Heading, path: str | os.PathLike[str]) -> None:
    if heading.format != FORMAT:
        raise CutlineError(f"{path} is not a cutline rule file. Make one with: cutline fit -o.")
    if isinstance(heading.version, int) and heading.version > VERSION:
        raise CutlineError(
            f"{path} has format version {heading.version}, which is newer than this cutline reads "
            f"({VERSION}). Upgrade cutline."
        )
