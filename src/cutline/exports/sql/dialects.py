"""How each database is given a name, a text or a number, and reads a number or a date.

A cell that Python would read otherwise than the database makes the query fail, naming the column.
"""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

from cutline.errors import CutlineError
from cutline.tables.cells.dates import SECONDS_PER_DAY
from cutline.tables.cells.text import MISSING, MISSING_AMONG_NUMBERS

_EXACT_INTEGERS = 2**53
_PLAIN_NUMBER = "'^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?$'"
_PLAIN_DATE = "'^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}([ t][0-9]{{2}}:[0-9]{{2}}:[0-9.]+)?$'"
_TRIES = "TRY_CAST({} AS DOUBLE) IS NOT NULL"


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """A database's own words. In each template, {} stands for the cell."""

    name: str
    quotes: str = '""'
    double: str = "DOUBLE"
    as_text: str = "CAST({} AS TEXT)"
    is_text: str
    """Whether the column's type is text."""
    is_spelt: str | None
    """Whether its numbers are read from their text, as 32-bit floats must be. None for always."""
    is_number: str = _TRIES
    """Whether a text is a plain number."""
    seconds: str = "FLOOR(EXTRACT(EPOCH FROM {}))"
    is_date: str | None = None
    """Whether a text is a date that `seconds` reads. None where any other is an error there."""
    failure: str = "CAST({} AS DOUBLE)"
    """An error that shows a text."""
    character: str = "CHR({})"
    joined: str = "({})"
    joiner: str = " || "
    largest: str = "GREATEST"
    least: str = "LEAST"
    fence: str = ""
    """What stops the planner from repeating a subquery's work at each use of its columns."""
    longest_name: int | None = None
    """In bytes, if longer ones are cut short without an error."""
    ignores_case: bool = True
    """Of the letters in names."""
    truth: tuple[str, str] = ("FALSE", "TRUE")

    def identifier(self, name: str) -> str:
        if odd := re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]" + self._odd_in_names, name):
            raise CutlineError(f"SQL cannot safely name {name!r}, which holds {odd[0]!r}.")
        left, right = self.quotes[0], self.quotes[1]
        return left + name.replace(right, 2 * right) + right

    @property
    def _odd_in_names(self) -> str:
        """Spark fills in ${...} as a variable, and BigQuery reads escapes."""
        return {"spark": r"|\$\{", "bigquery": r"|[\\`\n\r]"}.get(self.name, "")

    def text(self, text: str) -> str:
        """Characters go by number where a setting or the dialect changes what they mean."""
        if "\0" in text:
            raise CutlineError(f"SQL text cannot hold {text!r}, which has a NUL character.")
        odd = r"([\x01-\x1f\x7f-\xa0\\" + {"spark": "'$", "bigquery": "'"}.get(self.name, "") + "])"
        pieces = [
            self.character.format(ord(piece)) if at % 2 else self._quoted(piece)
            for at, piece in enumerate(re.split(odd, text))
            if piece or not text
        ]
        return self.concatenated(*pieces)

    def _quoted(self, text: str) -> str:
        return "N" * (self.name == "tsql") + "'" + text.replace("'", "''") + "'"

    def concatenated(self, *texts: str) -> str:
        return texts[0] if len(texts) == 1 else self.joined.format(self.joiner.join(texts))

    def number(self, value: float) -> str:
        """A bare fraction would be read as a decimal type, not as this very float."""
        if value % 1 == 0 and abs(value) < 1e4:
            return f"({value:.0f})" if value < 0 else f"{value:.0f}"
        return self.as_float(f"'{float(value)!r}'")

    def as_float(self, expression: str) -> str:
        return f"CAST({expression} AS {self.double})"

    def clamped(self, expression: str, low: float, high: float) -> str:
        return (
            f"{self.least}({self.largest}({expression}, {self.number(low)}), {self.number(high)})"
        )

    def _spelling(self, column: str) -> str:
        return f"LOWER(TRIM(COALESCE({self.as_text.format(column)}, '')))"

    def _is_missing(self, column: str, words: tuple[str, ...] = MISSING_AMONG_NUMBERS) -> str:
        listed = ", ".join(self.text(word) for word in words if word.isascii())
        return f"{self._spelling(column)} IN ({listed})"

    def _failing(self, column: str, name: str, what: str) -> str:
        message = self.text(f"cutline: not {what} in column {name}: ")
        return self.failure.format(self.concatenated(message, self.as_text.format(column)))

    def number_in(self, column: str, name: str, comma: bool = False) -> str:
        """NULL where missing. Text must be a plain number, with a decimal `comma` if so said."""
        failure, text = self._failing(column, name, "a plain number"), self._spelling(column)
        arms = [(self._is_missing(column), "NULL"), *_truths(text)]
        if comma:
            arms.append((f"{self.is_text.format(column)} AND {text} LIKE '%.%'", failure))
            text = f"REPLACE({text}, ',', '.')"
        return self._typed_or(
            column, case([*arms, (self.is_number.format(text), self.as_float(text))], failure)
        )

    def code_in(self, column: str, other: float, has_truths: bool) -> str:
        """The same for a category of numbers, in which any other text counts as `other`."""
        text = self._spelling(column)
        arms = [(self._is_missing(column, MISSING), "NULL"), *_truths(text) * has_truths]
        return self._typed_or(
            column,
            case([*arms, (self.is_number.format(text), self.as_float(text))], self.number(other)),
        )

    def _typed_or(self, column: str, from_text: str) -> str:
        if self.is_spelt is None:
            return from_text
        return case([(self.is_spelt.format(column), from_text)], self._typed(column))

    def _typed(self, column: str) -> str:
        typed = self.as_float(column)
        return (
            typed
            if self.name in ("sqlite", "tsql")
            else f"NULLIF({typed}, {self.as_float(self.text('NaN'))})"
        )

    def days_in(self, column: str, name: str) -> str:
        days = f"{self.as_float(self.seconds.format(column))} / {SECONDS_PER_DAY}"
        if self.is_date is None:
            return f"({days})"
        arms = [
            (self._is_missing(column), "NULL"),
            (self.is_date.format(self._spelling(column), column), days),
        ]
        return case(arms, self._failing(column, name, "a date like 2024-01-31"))


def _truths(text: str) -> list[tuple[str, str]]:
    return [(f"{text} = 'false'", "0"), (f"{text} = 'true'", "1")]


def case(arms: list[tuple[str, str]], otherwise: str) -> str:
    whens = " ".join(f"WHEN {test} THEN {value}" for test, value in arms)
    return f"CASE {whens} ELSE {otherwise} END" if arms else otherwise


class Sqlite(Dialect):
    def number(self, value: float) -> str:
        """SQLite misreads the last bit of some decimals, but divides whole numbers exactly."""
        if value % 1 == 0 and abs(value) < _EXACT_INTEGERS:
            return f"({value:.1f})" if value < 0 else f"{value:.1f}"
        places = -int(Decimal(repr(value)).as_tuple().exponent)
        digits = int(Decimal(repr(value)).scaleb(places))
        if 0 < places <= 18 and abs(digits) < _EXACT_INTEGERS:
            return f"({digits}.0 / {10**places})"
        mantissa, exponent = math.frexp(value)
        operator, bits = "*" if exponent > 53 else "/", abs(exponent - 53)
        factors = [2 ** min(62, bits - done) for done in range(0, bits, 62)]
        scaling = "".join(f" {operator} {factor}" for factor in factors)
        return f"({int(mantissa * _EXACT_INTEGERS)} * 1.0{scaling})"


_SPARK_TIME = "CAST(CAST({0} AS STRING) AS TIMESTAMP_NTZ)"

_ALL = (
    Sqlite(
        name="sqlite",
        double="REAL",
        is_text="TYPEOF({}) = 'text'",
        is_spelt="TYPEOF({}) IN ('text', 'blob')",
        is_number="CAST({0} AS NUMERIC) = {0}",
        seconds="STRFTIME('%s', {})",
        is_date="{0} GLOB '[0-9][0-9][0-9][0-9]-*' AND STRFTIME('%s', {1}) IS NOT NULL",
        failure="JSON_EXTRACT('{{}}', {})",
        character="CHAR({})",
        largest="MAX",
        least="MIN",
        fence=" LIMIT -1 OFFSET 0",
    ),
    Dialect(
        name="duckdb",
        is_text="TYPEOF({}) = 'VARCHAR'",
        is_spelt="TYPEOF({}) IN ('VARCHAR', 'FLOAT')",
        is_number="REGEXP_MATCHES({}, " + _PLAIN_NUMBER + ")",
        failure="ERROR({})",
    ),
    Dialect(
        name="postgres",
        double="DOUBLE PRECISION",
        is_text="CAST(PG_TYPEOF({}) AS TEXT) IN ('text', 'character varying', 'character')",
        is_spelt="CAST(PG_TYPEOF({}) AS TEXT) NOT IN ('double precision', 'integer', 'bigint')",
        is_number="{} ~ " + _PLAIN_NUMBER,
        failure="CAST({} AS DOUBLE PRECISION)",
        fence=" OFFSET 0",
        longest_name=63,
        ignores_case=False,
    ),
    Dialect(
        name="mysql",
        quotes="``",
        as_text="CAST({} AS CHAR CHARACTER SET utf8mb4)",
        is_text="CHARSET({}) <> 'binary'",
        is_spelt=None,
        is_number="{} REGEXP " + _PLAIN_NUMBER,
        seconds="TO_SECONDS({}) - 62167219200",
        is_date="{0} REGEXP " + _PLAIN_DATE + " AND TO_SECONDS({1}) IS NOT NULL",
        failure="EXP(1000 + LENGTH({}))",
        character="CONVERT(CHAR({} USING utf32) USING utf8mb4)",
        joined="CONCAT({})",
        joiner=", ",
        fence=" LIMIT 18446744073709551615",
    ),
    Dialect(
        name="spark",
        quotes="``",
        as_text="CAST({} AS STRING)",
        is_text="TYPEOF({}) = 'string'",
        is_spelt=None,
        is_number="{} RLIKE " + _PLAIN_NUMBER,
        seconds="CASE WHEN TYPEOF({0}) = 'timestamp' THEN UNIX_SECONDS(CAST({0} AS TIMESTAMP)) "
        f"ELSE UNIX_DATE(CAST({_SPARK_TIME} AS DATE)) * 86400L + HOUR({_SPARK_TIME}) * 3600 "
        f"+ MINUTE({_SPARK_TIME}) * 60 + SECOND({_SPARK_TIME}) END",
        is_date="{0} RLIKE " + _PLAIN_DATE + " AND TRY_CAST({0} AS DATE) IS NOT NULL",
        failure="RAISE_ERROR({})",
    ),
    Dialect(
        name="snowflake",
        as_text="CAST({} AS VARCHAR)",
        is_text="SYSTEM$TYPEOF({}) LIKE 'VARCHAR%'",
        is_spelt="SYSTEM$TYPEOF({}) LIKE 'VARCHAR%'",
        seconds="DATE_PART(EPOCH_SECOND, {})",
        ignores_case=False,
    ),
    Dialect(
        name="bigquery",
        quotes="``",
        double="FLOAT64",
        as_text="CAST({} AS STRING)",
        is_text="TYPEOF({}) = 'STRING'",
        is_spelt=None,
        is_number="REGEXP_CONTAINS({}, " + _PLAIN_NUMBER + ")",
        seconds="UNIX_SECONDS(CAST({} AS TIMESTAMP))",
        failure="ERROR({})",
    ),
    Dialect(
        name="tsql",
        quotes="[]",
        double="FLOAT",
        as_text="CAST({} AS NVARCHAR(4000))",
        is_text="CAST(SQL_VARIANT_PROPERTY({}, 'BaseType') AS VARCHAR(30)) LIKE '%char'",
        is_spelt="CAST(SQL_VARIANT_PROPERTY({}, 'BaseType') AS VARCHAR(30)) IN "
        "('char', 'varchar', 'nchar', 'nvarchar', 'real')",
        is_number="TRY_CAST({} AS FLOAT) IS NOT NULL",
        seconds="DATEDIFF_BIG(SECOND, CAST('1970-01-01' AS DATETIME2), {})",
        is_date="{0} LIKE '[0-9][0-9][0-9][0-9]-%' OR CAST(SQL_VARIANT_PROPERTY({1}, 'BaseType') "
        "AS VARCHAR(30)) LIKE '%date%'",
        failure="CAST({} AS FLOAT)",
        character="NCHAR({})",
        joined="CONCAT({})",
        joiner=", ",
        truth=("0", "1"),
    ),
)
DIALECTS = {dialect.name: dialect for dialect in _ALL}
