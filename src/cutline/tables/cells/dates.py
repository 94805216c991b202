"""Dates in the usual spellings, as seconds since 1970."""

import re

import polars as pl

SECONDS_PER_DAY = 86_400
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
DAY_OR_YEAR = rf"^[0-9]{{1,2}}-{MONTH}$"
"""What Excel makes of a month such as Dec-11, and how it shows the 11th of December."""

_CLOCK = (
    r"[t\s:]+(?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9]))?"
    r"(?:[.,][0-9]+)?\s*(?P<half>[ap]m)?\s*"
    r"(?:z|utc|(?P<sign>[+-])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?$"
)
_TIME = (
    r"^(?:(?P<days>-?[0-9]+) days?,? \+?)?(?P<hour>[0-9]{1,4}):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))?\s*(?P<half>[ap]m)?$"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([ T])\d\d:\d\d:\d\d)?")


def with_iso_dates_parsed(cells: pl.Series) -> pl.Series:
    """The cells as dates if all are text like 2024-01-31 or 2024-01-31 12:00:00, which is fast."""
    if cells.dtype != pl.String or not len(cells) or not (first := _ISO.fullmatch(cells[0] or "")):
        return cells
    if first[1]:
        dates = cells.str.to_datetime(f"%Y-%m-%d{first[1]}%H:%M:%S", strict=False, cache=False)
    else:
        dates = cells.str.to_date("%Y-%m-%d", strict=False, cache=False)
    alike = (cells.str.len_bytes() == len(first[0])).all()
    return dates if alike and dates.null_count() == cells.null_count() else cells


def parse_dates(cells: pl.Expr, order: str) -> pl.Expr:
    """Stripped, lower-case cells as whole seconds. Null where a cell is no date in this order."""
    day = (
        cells.str.replace(_CLOCK, "")
        .str.replace(rf"^{WEEKDAY}[,.\s]+", "")
        .str.replace(r"([0-9])(?:st|nd|rd|th)\b", "${1}")
        .str.replace(r"sept\b", "sep")
        .str.replace(r"^([0-9]{1,2})([a-z]{3})([0-9]+)$", "${1}-${2}-${3}")
        .str.replace_all(r"[\s,./-]+", "-")
        .str.replace(r"^([0-9]{4}-(?:0[1-9]|1[0-2]))$", "${1}-01")
        .str.replace(r"^([a-z]+-[0-9]{2}(?:[0-9]{2})?)$", "01-${1}")
    )
    if order == "ymd":
        day = (
            day.str.replace(r"^([0-9]-[a-z]+)$", "0${1}")
            .str.replace(r"^([0-9]{2})-([a-z]+)$", "01-${2}-${1}")
            .str.replace(r"^([0-4][0-9]-[0-9])", "20${1}")
            .str.replace(r"^([5-9][0-9]-[0-9])", "19${1}")
        )
    day = day.str.replace(
        r"^([^-]{1,2}-[^-]+|[a-z]+-[^-]+)-([0-4][0-9])$", "${1}-20${2}"
    ).str.replace(r"^([^-]{1,2}-[^-]+|[a-z]+-[^-]+)-([5-9][0-9])$", "${1}-19${2}")
    dotted = cells.str.contains(r"^[0-9]+\.[0-9]+\.")  # Nobody writes the month first with dots.
    month_first = ~dotted & pl.lit(order == "mdy")
    date = (
        pl.when(day.str.contains(r"^[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}$"))
        .then(_as_date(day, "%Y-%m-%d"))
        .when(day.str.contains(r"^[0-9]{1,2}-[0-9]{1,2}-[0-9]{4}$"))
        .then(
            pl.when(month_first)
            .then(_as_date(day, "%m-%d-%Y"))
            .otherwise(_as_date(day, "%d-%m-%Y"))
        )
        .when(day.str.contains(r"^[^-]+-[^-]+-[0-9]{4}$"))
        .then(pl.coalesce(_as_date(day, "%d-%B-%Y"), _as_date(day, "%B-%d-%Y")))
    )
    return date.cast(pl.Int64) * SECONDS_PER_DAY + _seconds_into_day(cells)


def parse_times(cells: pl.Expr) -> pl.Expr:
    """Times of day and lengths such as 36:00:00 or 1 days 12:00:00, in seconds. Else null."""
    parts = cells.str.extract_groups(_TIME).struct
    hour, minute, second = (parts.field(n).cast(pl.Float64) for n in ("hour", "minute", "second"))
    hour = pl.coalesce(hour % 12 + 12 * (parts.field("half") == "pm").cast(pl.Int64), hour)
    days = parts.field("days").cast(pl.Float64).fill_null(0)
    return days * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second.fill_null(0)


def _as_date(day: pl.Expr, pattern: str) -> pl.Expr:
    return day.str.to_date(pattern, strict=False, cache=False)


def _seconds_into_day(cells: pl.Expr) -> pl.Expr:
    def field(name: str) -> pl.Expr:
        return pl.field(name).cast(pl.Int64).fill_null(0)

    afternoon = (pl.field("half") == "pm").cast(pl.Int64)
    hour = pl.coalesce(field("hour") % 12 + 12 * afternoon, field("hour"))
    zone = (field("zone_hour") * 60 + field("zone_minute")) * 60
    offset = pl.when(pl.field("sign") == "-").then(-zone).otherwise(zone)
    total = hour * 3600 + field("minute") * 60 + field("second") - offset
    return cells.str.extract_groups(_CLOCK).struct.with_fields(total=total).struct.field("total")
