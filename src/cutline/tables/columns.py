"""A column's name and type, and finding columns by name."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from typing import Literal

import msgspec
from msgspec.structs import replace

from cutline.errors import CutlineError, listing
from cutline.keywords import suggestion
from cutline.tables.cells.text import BLANKS, MISSING, MISSING_AMONG_NUMBERS, fold

_EPOCH = date(1970, 1, 1)

Kind = Literal["number", "category", "date", "ignored"]


class Column(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    kind: Kind
    style: Literal[".", ",", "dmy", "mdy", "ymd", "time"] | None = None
    """The decimal mark or date order, where one had to be chosen. `time` is for 12:30:00."""
    coded: bool = False
    """A category whose values are numbers, so that 1, 01 and 1.0 are the same."""
    before: str | None = None
    """For a date, the column of times that it is counted back from, in days."""
    aside: bool = False
    """Whether it is read for another purpose, as the time or an amount, and is no input."""
    missing: tuple[str, ...] | None = None
    """The words that mean missing, if not the usual ones. Among numbers those still do."""

    @property
    def is_input(self) -> bool:
        return self.kind != "ignored" and not self.aside

    @property
    def missing_words(self) -> tuple[str, ...]:
        """The folded cells that mean missing."""
        if self.kind in ("number", "date"):
            return (*MISSING_AMONG_NUMBERS, *(self.missing or ()))
        return MISSING if self.missing is None else tuple(dict.fromkeys(("", *self.missing)))

    @property
    def missing_numbers(self) -> tuple[float, ...]:
        """The numbers that mean missing, such as -999, or such dates as days since 1970."""
        numbers = []
        for word in self.missing or ():
            with suppress(ValueError):
                if self.kind == "date":
                    numbers.append(float((date.fromisoformat(word) - _EPOCH).days))
                else:
                    numbers.append(self._as_number(word))
        return tuple(filter(math.isfinite, numbers))

    def _as_number(self, word: str) -> float:
        """As the user's file may write it: with thousands marks, or a decimal comma."""
        thousands = "." if self.style == "," else ","
        if re.fullmatch(rf"-?[1-9][0-9]{{0,2}}([{thousands}][0-9]{{3}})+([.,][0-9]+)?", word):
            word = word.replace(thousands, "")
        return float(word.replace(",", "."))


def with_missing(column: Column, words: tuple[str, ...], adds: bool) -> Column:
    """The column with the user's words for missing. If it `adds`, the usual ones stay."""
    if not words:
        return column
    usual = MISSING if adds and column.missing is None and column.kind == "category" else ()
    return replace(column, missing=tuple(sorted({*(column.missing or usual), *words})))


def with_anchors(columns: Iterable[Column], names: Iterable[str]) -> list[Column]:
    """The named columns, and those that their dates are counted back from."""
    by_name = {column.name: column for column in columns}
    needed = (own for name in names for own in (name, by_name[name].before) if own)
    return [by_name[name] for name in dict.fromkeys(needed)]


def distinct_names(cells: Iterable[str | None]) -> list[str]:
    """Tidy a header: a blank name becomes its position, and a repeated one gains _2, _3, ..."""
    given = [(cell or "").strip(BLANKS) or str(at) for at, cell in enumerate(cells, 1)]
    if odd := [name for name in given if name.startswith("^") and name.endswith("$")]:
        raise CutlineError(f"Rename column {odd[0]!r}: Polars would take its name for a pattern.")
    reserved, names = set(given), dict[str, None]()
    for stem in given:
        name, copy = stem, 1
        while name in names or (copy > 1 and name in reserved):
            copy += 1
            name = f"{stem}_{copy}"
        names[name] = None
    return list(names)


def find_columns(wanted: Sequence[str], names: Sequence[str], place: str) -> list[str]:
    """The table's own spelling of each wanted name."""
    exact, folded = set(names), dict[str, list[str]]()
    for name in names:
        folded.setdefault(fold(name), []).append(name)
    matches = {w: [w] if w in exact else folded.get(fold(w), []) for w in wanted}
    for name, found in matches.items():
        if len(found) > 1:
            raise CutlineError(f"In {place}, {name!r} could be any of {listing(found)}.")
    if absent := [name for name, found in matches.items() if not found]:
        hint = suggestion(absent[0], list(names))
        if names[:2] == ["1", "2"]:
            hint = " No header was found; if it has one, give --header."
        raise CutlineError(
            f"{place} has no column {listing(absent)}.{hint} Its columns are {listing(names, 30)}."
        )
    return [matches[name][0] for name in wanted]
