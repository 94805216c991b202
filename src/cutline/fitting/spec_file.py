"""`--spec`: the options of `fit`, and what is asked of each column, from a TOML file or a dict."""

import os
import tomllib
from collections.abc import Collection, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from cutline.errors import CutlineError
from cutline.families.card.spec import Trend
from cutline.keywords import suggestion


class ColumnEntry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    trend: Trend | None = None
    cuts: tuple[float, ...] = ()
    groups: tuple[tuple[str | int | bool, ...], ...] = ()
    special: tuple[float, ...] | float = ()
    reason: str | None = None

    def __post_init__(self) -> None:
        if not all(a < b for a, b in pairwise([-1e308, *self.cuts, 1e308])):
            raise ValueError("cuts must be numbers that rise")
        if not np.isfinite(self.special).all():
            raise ValueError("special codes must be numbers")
        if () in self.groups:
            raise ValueError("groups cannot be empty")


def read_spec(spec: Any, known: Collection[str]) -> tuple[dict[str, Any], dict[str, ColumnEntry]]:
    """The options, each of which must be `known`, and the entry of each column."""
    content = dict(spec) if isinstance(spec, Mapping) else _parsed(spec)
    columns = content.pop("columns", {})
    options = {str(key).replace("-", "_"): value for key, value in content.items()}
    for key in options:
        if key not in known:
            hint = suggestion(key, list(known))
            raise CutlineError(f"The spec's entry {key!r} is no option of fit.{hint}")
    if not isinstance(columns, Mapping):
        raise CutlineError("The spec's entry 'columns' must hold a table for each column.")
    return options, {str(name): _entry(name, entry) for name, entry in columns.items()}


def _parsed(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).expanduser().read_text("utf-8-sig"))
    except OSError as error:
        raise CutlineError(f"Cannot read {path}: {error.strerror}.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise CutlineError(f"{path} is not TOML in UTF-8: {error}.") from error


def _entry(name: str, entry: Any) -> ColumnEntry:
    try:
        return msgspec.convert(entry, ColumnEntry)
    except msgspec.ValidationError as error:
        raise CutlineError(f"The spec's entry columns.{name} is wrong: {error}.") from None
