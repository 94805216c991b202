"""Every way in which the distinct texts of a column can be read."""

import polars as pl

from cutline.tables.cells.dates import (
    DAY_OR_YEAR,
    MONTH,
    SECONDS_PER_DAY,
    WEEKDAY,
    parse_dates,
    parse_times,
)
from cutline.tables.cells.numbers import CURRENCY, parse_numbers, plain_numbers
from cutline.tables.cells.text import BLANKS, MISSING_AMONG_NUMBERS

NUMBER_STYLES = (".", ",")
DATE_STYLES = ("dmy", "mdy")
STYLES = (*NUMBER_STYLES, *DATE_STYLES, "ymd", "time")

_WORDS = rf"{CURRENCY}|{MONTH}|{WEEKDAY}|[0-9](?:st|nd|rd|th)|[ap]m|utc|days?|[etz]"
_NUMBER_OR_DATE = rf"^(?:[^\p{{L}}]|{_WORDS})*$|^[+-]?inf(?:inity)?$"
_DATE = (
    r"[0-9a-z][\s,./-]+[0-9a-z]+[\s,./-]+[0-9]|^[0-9]{4}-[0-9]{2}$"
    rf"|^[a-z]+(?:[ -][0-9]{{2}}|-)[0-9]{{2}}$|^[0-9]{{1,2}}[a-z]{{3}}[0-9]{{2}}|{DAY_OR_YEAR}"
)


def readings(texts: pl.Series, styles: tuple[str, ...] = STYLES) -> pl.DataFrame:
    """Per text: its tidied form `cell`, whether it is `missing`, and its value in each style."""
    cells = texts.str.strip_chars(BLANKS).str.to_lowercase().alias("cell")
    missing = cells.is_in(MISSING_AMONG_NUMBERS).fill_null(True).alias("missing")
    plausible = cells.str.contains(_NUMBER_OR_DATE) & ~missing
    columns = [cells, missing]
    nothing = pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    if not plausible.any():
        return pl.DataFrame([*columns, *map(nothing.alias, styles)])
    like_dates = plausible & cells.str.contains(_DATE)
    for style in styles:
        values = nothing.alias(style)
        worth_parsing = plausible if style in NUMBER_STYLES else like_dates
        if style == "time":
            worth_parsing = plausible & cells.str.contains(":", literal=True)
        if worth_parsing.any():
            values.scatter(worth_parsing.arg_true(), _parse(cells.filter(worth_parsing), style))
        columns.append(values)
    return pl.DataFrame(columns)


def _parse(cells: pl.Series, style: str) -> pl.Series:
    if style == "time":
        seconds = cells.to_frame().select(parse_times(pl.col("cell"))).to_series()
        return pl.Series(seconds.to_numpy() / SECONDS_PER_DAY, nan_to_null=True)
    if style in NUMBER_STYLES:
        if not (plain := plain_numbers(cells, style)).has_nulls():
            return plain
        values = parse_numbers(pl.col("cell"), "." if style == "." else ",")
    else:
        values = parse_dates(pl.col("cell"), style)
    return cells.to_frame().lazy().select(values.cast(pl.Float64)).collect().to_series()
