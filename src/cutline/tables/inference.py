"""From evidence to a column's type, or to the doubt that the user must settle."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl
from msgspec.structs import replace

from cutline.progress import notes
from cutline.tables.cells.readings import DATE_STYLES, NUMBER_STYLES
from cutline.tables.cells.text import MISSING
from cutline.tables.columns import Column, Kind
from cutline.tables.evidence import ColumnEvidence
from cutline.tables.options import ReadOptions

_STYLES = {"number": NUMBER_STYLES, "date": DATE_STYLES}
_YEAR_FIRST = "could have its year first. Give --date-order ymd, dmy or mdy."
_DAY_OR_YEAR = (
    "could start with a day or a year. Give --date-order ymd for a year, or else --categorical."
)
_SETTLE = {
    "number": "could have a decimal mark or a thousands mark. Give --decimal . or --decimal ,",
    "date": "could have its day or its month first. Give --date-order dmy or --date-order mdy.",
}


@dataclass
class AmbiguousCell(Exception):
    """A column has cells that cannot be trusted. `culprits` picks them from their readings."""

    column: str
    culprits: pl.Expr
    fault: str


def kind_of(evidence: ColumnEvidence) -> Kind:
    """The column's kind. A few words among numbers or dates are errors, and reported later."""
    counts = evidence.counts
    if not counts["filled"]:
        return "ignored"
    if 2 * counts["date"] > counts["filled"]:
        return "date"
    # Beside 1:00:01, 59:59 would be minutes. A few values such as 1:20 may be ratios.
    is_alike = counts["with seconds"] == counts["filled"] or (
        not counts["with seconds"] and len(evidence.words) > 12
    )
    if counts["time"] == counts["filled"] and is_alike:
        return "number"
    words = counts["filled"] - counts["number"]
    few_words = words <= max(counts["filled"] / 100, 9) or len(evidence.words) <= 3
    # Such as doors 2, 3, 4 and 5more: the words are regular answers on a short scale.
    short_scale = len(evidence.numbers) <= 12 and words >= max(10, counts["filled"] / 20)
    mostly_numbers = counts["number"] >= words and few_words and not short_scale
    stand_ins = len(evidence.words) <= 3 and len(evidence.numbers) > 12
    return "number" if mostly_numbers or stand_ins or counts["units"] else "category"


def _is_padded(counts: Counter[str]) -> bool:
    """Whether these are codes with leading zeros: all of one length, or many of them."""
    lengths = sum(key.startswith("digits ") for key in counts)
    is_regular = lengths == 1 or counts["padded"] >= counts["filled"] / 20
    return counts["padded"] > 0 and counts["whole"] == counts["filled"] and is_regular


def _styles_that_fit(evidence: ColumnEvidence, kind: str) -> list[str]:
    return [s for s in _STYLES[kind] if evidence.counts[s] == evidence.counts["filled"]]


def proven_styles(columns: Iterable[ColumnEvidence]) -> set[str]:
    """The styles that some column can be read in, and in no other."""
    fitting = (_styles_that_fit(evidence, kind) for evidence in columns for kind in _STYLES)
    return {styles[0] for styles in fitting if len(styles) == 1}


@dataclass(frozen=True)
class Conventions:
    """What the user, and the rest of the file, say about how numbers and dates are written."""

    read_options: ReadOptions
    proven: set[str]
    separator: str | None
    parsed_with_commas: set[str]
    """The columns that came as numbers because the file's first rows proved that mark."""
    inferred: Collection[str]
    """The columns whose kind was judged from these cells, and not stated."""

    def settle(self, column: Column, evidence: ColumnEvidence) -> Column:
        """The column with the style in which this table's cells are to be read."""
        counts, kind = evidence.counts, column.kind
        if kind == "number" and (counts["time"] == counts["filled"] > 0 or column.style == "time"):
            is_time = column.style == "time" or column.name in self.inferred
            return replace(column, style="time" if is_time else None)
        if kind not in _STYLES or counts["typed"] == counts["filled"]:
            with_commas = kind == "number" and column.name in self.parsed_with_commas
            return replace(column, style="," if with_commas else None)
        if counts["percent"] and counts["above one"]:
            bare = ~pl.col("cell").str.ends_with("%") & (pl.coalesce(*NUMBER_STYLES).abs() > 1)
            raise AmbiguousCell(
                column.name, bare, "lacks the % that other cells have. Write them alike."
            )
        style: Any = self._style(column, evidence)
        needless = style == "." and counts["plain"] == counts["filled"] and self.separator != ";"
        if kind == "date" and len(_styles_that_fit(evidence, kind)) == 2:
            needless = not counts["two dates"] and style != "ymd"
        return replace(column, style=None if needless else style)

    def _style(self, column: Column, evidence: ColumnEvidence) -> str:
        counts, kind = evidence.counts, column.kind
        given = self.read_options.decimal if kind == "number" else self.read_options.date_order
        fitting = _styles_that_fit(evidence, kind)
        only_year_first = kind == "date" and not fitting and counts["ymd"] == counts["filled"]
        if not (given or column.style) and counts["day or year"] == counts["filled"]:
            raise AmbiguousCell(column.name, ~pl.col("missing"), _DAY_OR_YEAR)
        if not given and (column.style == "ymd" or only_year_first):
            return "ymd"
        if not given and kind == "date" and counts["year first"] and not column.style:
            raise AmbiguousCell(column.name, ~pl.col("missing"), _YEAR_FIRST)
        if given or not fitting:  # Conversion names the first cell that does not fit.
            return given or max(_STYLES[kind], key=counts.__getitem__)
        if len(fitting) == 1:
            return fitting[0]
        elsewhere = self.proven.intersection(fitting)
        if len(elsewhere) == 1:
            return elsewhere.pop()
        if column.style or not counts[f"two {kind}s"]:
            return column.style or fitting[0]
        if kind == "number" and not elsewhere and self._means_point(counts):
            return "."
        raise AmbiguousCell(column.name, pl.col(fitting[0]) != pl.col(fitting[1]), _SETTLE[kind])

    def _means_point(self, counts: Counter[str]) -> bool:
        """Whether custom settles it: for 1.234 among its like, and for 1,234 in quotes."""
        if not counts["dotted"]:
            return self.separator == ","
        return (
            counts["plain"] == counts["filled"] and not counts["hundreds"] and self.separator != ";"
        )


def infer_column(
    name: str,
    evidence: ColumnEvidence,
    categorical: bool,
    is_input: bool,
    missing: tuple[str, ...] | None,
) -> Column:
    counts = evidence.counts
    if is_input and not categorical and _is_padded(counts):
        notes.warning(
            "Read column %r as codes, as some start with 0. If they are amounts, give --numeric.",
            name,
        )
        categorical = True
    kind = "category" if categorical else kind_of(evidence)
    if is_input and kind == "category" and missing is None and counts["empty"] and counts["NA"]:
        missing = tuple(word for word in MISSING if word != "na")  # As for North America.
    coded = categorical and counts["plain"] == counts["filled"] > 0
    return Column(name, kind, coded=coded, missing=missing)
