"""What the cells of a column say about its type. Evidence adds across parts."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import polars as pl

from cutline.tables.cells.dates import DAY_OR_YEAR, with_iso_dates_parsed
from cutline.tables.cells.numbers import plain_numbers
from cutline.tables.cells.readings import NUMBER_STYLES, STYLES, readings

_ENOUGH_DISTINCT = 25
_FIRST_ROWS, _FEW = 500, 100
_PADDED = r"^0[0-9]+$"
_AMOUNT_AND_UNIT = r"^[<>~]?\s*-?[0-9][0-9.,]*\s*([^0-9@]{1,15})$"
_MASKED_DIGITS = r"^[xX*#]{2,}$"
_YEAR_AND_DAY = r"^([0-9]{2})[/.-][0-9]{1,2}[/.-]([0-2][0-9]|3[01])$"


@dataclass(frozen=True)
class ColumnEvidence:
    """Counts of cells, and a few of the distinct ones.

    `counts` has, for the cells not missing (`filled`), how many can be read: in each style of
    `cells.readings`; as a `number` or a `date` in any style; as a `plain` number; and in two
    styles with different results (`two numbers`, `two dates`). `typed` cells came as numbers,
    dates or categories already. `whole` ones are digits alone, and `padded` if they start
    with a zero. `digits N` is above 0 if some have that length, as `empty` and `NA` are if missing
    cells are spelt so.
    `_shapes` adds signs of its own.
    """

    counts: Counter[str] = field(default_factory=Counter)
    words: frozenset[str] = frozenset()
    numbers: frozenset[str] = frozenset()

    def __add__(self, other: "ColumnEvidence") -> "ColumnEvidence":
        words, numbers = _few(self.words | other.words), _few(self.numbers | other.numbers)
        return ColumnEvidence(self.counts + other.counts, words, numbers)


def _few(values: frozenset[str]) -> frozenset[str]:
    return frozenset(sorted(values)[:_ENOUGH_DISTINCT])


def examine(cells: pl.Series) -> ColumnEvidence:
    cells, filled = with_iso_dates_parsed(cells), len(cells) - cells.null_count()
    if cells.dtype.is_numeric():
        seen = frozenset(map(repr, set(cells.head(_ENOUGH_DISTINCT).to_list()) - {None}))
        return _uniform(filled, ("typed", "number", "plain", ".", ","), seen)
    if cells.dtype in (pl.Date, pl.Datetime):
        return _uniform(filled, ("typed", "date", "dmy", "mdy", "ymd"))
    if cells.dtype in (pl.Duration, pl.Time):
        return _uniform(filled, ("typed", "time", "with seconds"))
    empty = ColumnEvidence(Counter(empty=cells.null_count()))
    if cells.dtype in (pl.Categorical, pl.Enum):
        empty += ColumnEvidence(
            _gaps(readings(cells.drop_nulls().unique().cast(pl.String), ())["cell"])
        )
    if cells.dtype != pl.String:
        return empty + _uniform(filled, ("typed",))
    return empty + _examine_strings(cells.drop_nulls())


def _gaps(distinct: pl.Series) -> Counter[str]:
    return Counter({"empty": int((distinct == "").sum()), "NA": int((distinct == "na").sum())})


def _lengths(digits: pl.Series) -> Counter[str]:
    return Counter(f"digits {length}" for length in digits.str.len_bytes().unique())


def _examine_strings(cells: pl.Series) -> ColumnEvidence:
    is_long = len(cells) >= 4 * _FIRST_ROWS and any(map(str.isdigit, cells[0][:2]))
    if not is_long or cells.head(_FIRST_ROWS).n_unique() <= _FEW:
        return _examine_text(cells)
    first = _examine_text(cells.head(_FIRST_ROWS))
    return first + _examine_later_text(cells.slice(_FIRST_ROWS), first)


def _examine_later_text(cells: pl.Series, first: ColumnEvidence) -> ColumnEvidence:
    """The evidence of later rows. If the first settled the mark, plain numbers are only counted."""
    marks = tuple(mark for mark in NUMBER_STYLES if first.counts[mark] == first.counts["filled"])
    if not marks or not first.numbers:
        return _examine_text(cells)
    numbers = cells.cast(pl.Int64, strict=False) if marks[1:] else plain_numbers(cells, marks[0])
    sizes = np.abs(numbers.cast(pl.Float64).to_numpy())
    is_plain = np.isfinite(sizes)
    few = cells.head(0) if len(first.numbers) == _ENOUGH_DISTINCT else cells.filter(is_plain)
    keys = ("number", *marks, "plain") if "." in marks else ("number", *marks)
    distinct = frozenset(few.unique().sort().head(_ENOUGH_DISTINCT))
    seen = _uniform(int(is_plain.sum()), keys, distinct)
    seen.counts.update({"hundreds": int((sizes >= 100).sum()), "above one": int((sizes > 1).sum())})
    if marks[1:]:
        whole = cells.filter((numbers >= 0).fill_null(False))
        padded = int(whole.str.contains(_PADDED).sum())
        seen.counts.update(_lengths(whole) + Counter(whole=len(whole), padded=padded))
    return seen if is_plain.all() else seen + _examine_text(cells.filter(~is_plain))


def _uniform(
    filled: int, keys: tuple[str, ...], numbers: frozenset[str] = frozenset()
) -> ColumnEvidence:
    return ColumnEvidence(Counter(dict.fromkeys(("filled", *keys), filled)), numbers=numbers)


def _shapes(distinct: pl.Series) -> Counter[str]:
    """Signs that no single cell gives: many amounts of one unit, and dates with the year first."""
    if len(distinct) <= 20:
        return Counter()
    few = distinct.head(1000)
    units = few.str.extract(_AMOUNT_AND_UNIT).drop_nulls()
    units = units.filter(~units.str.contains(_MASKED_DIGITS))
    ends = few.str.extract_groups(_YEAR_AND_DAY).struct.unnest()
    firsts, lasts = (column.n_unique() for column in ends)
    has_units = (
        2 * len(units) > len(few) and units.n_unique() <= 2 and units.str.head(1).n_unique() == 1
    )
    has_year_first = not ends[:, 0].has_nulls() and lasts > max(2 * firsts, 12)
    return +Counter({"units": int(has_units), "year first": int(has_year_first)})


def _examine_text(cells: pl.Series) -> ColumnEvidence:
    texts, times = cells.alias("text").value_counts()
    # Only the first few are looked at, so they must be the same few on every run.
    order = texts.hash().arg_sort().to_numpy()
    texts = texts.gather(order)
    tests, passed, signs = _few_judged(tuple(texts)) if len(texts) <= _FEW else _judged(texts)
    counts = (times.to_numpy()[order].astype(np.int64) @ passed).tolist()
    return signs + ColumnEvidence(Counter(dict(zip(tests, counts, strict=True))))


@lru_cache(1024)
def _few_judged(texts: tuple[str, ...]) -> tuple[list[str], np.ndarray, ColumnEvidence]:
    """Every part of a file has the same few labels and categories."""
    return _judged(pl.Series(texts, dtype=pl.String))


def _judged(texts: pl.Series) -> tuple[list[str], np.ndarray, ColumnEvidence]:
    """The names of some tests, which of them each distinct text passes, and all other evidence."""
    every = readings(texts)
    read = every.filter(~every["missing"])
    signs = _gaps(every["cell"]) + _shapes(read["cell"])
    if all(read[style].null_count() == read.height for style in STYLES):
        words = frozenset(read["cell"].head(_ENOUGH_DISTINCT))
        return ["filled"], ~every["missing"].to_numpy()[:, None], ColumnEvidence(signs, words)
    tests = _tests()
    passed = every.select(
        **{k: own.fill_null(False) & ~pl.col("missing") for k, own in tests.items()}
    )
    words, numbers = (
        frozenset(read.filter(which)["cell"].head(_ENOUGH_DISTINCT))
        for which in (~tests["number"], tests["number"])
    )
    signs += _lengths(every["cell"].filter(passed["whole"]))
    return passed.columns, passed.to_numpy(), ColumnEvidence(signs, words, numbers)


def _tests() -> dict[str, pl.Expr]:
    cell, (point, comma, dmy, mdy, ymd, _) = pl.col("cell"), map(pl.col, STYLES)
    is_number, percent = point.is_not_null() | comma.is_not_null(), cell.str.ends_with("%")
    return {style: pl.col(style).is_not_null() for style in STYLES} | {
        "filled": cell.is_not_null(),
        "number": is_number,
        "date": dmy.is_not_null() | mdy.is_not_null() | ymd.is_not_null(),
        "plain": cell.cast(pl.Float64, strict=False).is_not_null(),
        "with seconds": cell.str.contains(":.*:"),
        "whole": cell.str.contains("^[0-9]+$"),
        "padded": cell.str.contains(_PADDED),
        "two numbers": point != comma,
        "two dates": dmy != mdy,
        "dotted": (point != comma) & cell.str.contains(".", literal=True),
        "hundreds": (point == comma) & (point.abs() >= 100),
        "day or year": cell.str.contains(DAY_OR_YEAR),
        "percent": is_number & percent,
        "above one": ~percent & (pl.coalesce(point, comma).abs() > 1),
    }
