"""The `Dialect` of each database that cutline writes for."""

import math
from decimal import Decimal

from cutline.exports import readable
from cutline.exports.sql.base import Dialect, case
from cutline.exports.sql.floats import Floats

_EXACT_INTEGERS = 2**53
_PLAIN_NUMBER = f"'{readable.number('.')}'"
_DATE, _ZONED_DATE = f"'{readable.DATE}'", f"'{readable.ZONED_DATE}'"


class Sqlite(Dialect):
    def number(self, value: float) -> str:
        """A literal for exactly this float.

        SQLite misreads the last bit of some decimals, but divides whole numbers exactly.
        """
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


class Mysql(Dialect):
    def exact_text(self, column: str) -> str:
        text = self.as_text.format(column)
        is_cut = f"{self.is_number.format(text)} AND {_MYSQL_FLOATS.applies.format(column, text)}"
        return case(
            [(is_cut, self.as_text.format(_MYSQL_FLOATS.short_decimal(column, text)))], text
        )


def _epoch(has_zone: str, text: str) -> str:
    """SQL for the whole seconds from 1970 to a time in text.

    A time with no zone counts as UTC, whatever the session's zone is.
    """
    zoned, plain = (f"EXTRACT(EPOCH FROM CAST({text} AS TIMESTAMP{tz}))" for tz in ("TZ", ""))
    return f"FLOOR({case([(has_zone, zoned)], plain)})"


# It has no word for a type. A FLOAT is a number that has 32 bits and is not what its text says.
_MYSQL_FLOATS = Floats(
    "CHARSET({0}) = 'binary' AND CAST({1} AS DOUBLE) <> CAST({0} AS DOUBLE) "
    "AND CAST({0} AS FLOAT) = CAST({0} AS DOUBLE)",
    exact="{0}",
    whole="SIGNED",
)
_HAS_ZONE = "':.*[Z+-]'"
_POSTGRES_TIME = "REGEXP_REPLACE({0}, '[.][0-9]+', '')"
"""Without its fraction of a second, which would be rounded."""
_SPARK_TIME = "CAST({0} AS TIMESTAMP_NTZ)"

_ALL = (
    Sqlite(
        name="sqlite",
        double="REAL",
        is_text="TYPEOF({}) = 'text'",
        is_spelt="TYPEOF({}) IN ('text', 'blob')",
        is_number="CAST({0} AS NUMERIC) = {0}",
        # Left to itself it takes 02-31 and 24:00, and rounds a fraction of a second.
        is_date="DATE(SUBSTR({0}, 1, 10), '+0 days') = SUBSTR({0}, 1, 10) "
        "AND (LENGTH({0}) = 10 OR SUBSTR({0}, 11) GLOB '[ T][0-2][0-9]:*') "
        "AND SUBSTR({0}, 12, 2) < '24' AND STRFTIME('%s', {0}) IS NOT NULL",
        seconds="STRFTIME('%s', CASE WHEN SUBSTR({0}, 20, 1) = '.' "
        "THEN SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 21), '0123456789') ELSE {0} END)",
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
        floats=Floats(
            "TYPEOF({0}) = 'FLOAT' AND CAST({1} AS DOUBLE) <> 0", half_even="ROUND_EVEN({}, 0)"
        ),
        is_date="REGEXP_MATCHES({0}, " + _ZONED_DATE + ") OR {0} GLOB '[0-9]*:[0-9][0-9]' "
        "AND TYPEOF({1}) = 'TIMESTAMP WITH TIME ZONE'",
        seconds=_epoch("REGEXP_MATCHES({0}, " + _HAS_ZONE + ")", "{0}"),
        failure="ERROR({})",
    ),
    Dialect(
        name="postgres",
        double="DOUBLE PRECISION",
        is_text="CAST(PG_TYPEOF({}) AS TEXT) IN ('text', 'character varying', 'character')",
        is_spelt="CAST(PG_TYPEOF({}) AS TEXT) NOT IN ('double precision', 'integer', 'bigint')",
        is_number="{} ~ " + _PLAIN_NUMBER,
        floats=Floats(
            "CAST(PG_TYPEOF({0}) AS TEXT) = 'real' AND {1} NOT IN ('0', '-0')",
            single="REAL",
            double="DOUBLE PRECISION",
        ),
        widest="CAST({0} AS NUMERIC)",
        date_text="TO_JSON({}) #>> '{{}}'",
        is_date="{0} ~ " + _ZONED_DATE + " OR {0} ~ '^[0-9]' "
        "AND CAST(PG_TYPEOF({1}) AS TEXT) = 'timestamp with time zone'",
        seconds=_epoch("{0} ~ " + _HAS_ZONE, _POSTGRES_TIME),
        failure="CAST({} AS DOUBLE PRECISION)",
        fence=" OFFSET 0",
        longest_name=63,
        ignores_case=False,
    ),
    Mysql(
        name="mysql",
        quotes="``",
        as_text="CAST({} AS CHAR CHARACTER SET utf8mb4)",
        is_text="CHARSET({}) <> 'binary'",
        is_spelt=None,
        is_number="{} REGEXP " + _PLAIN_NUMBER,
        floats=_MYSQL_FLOATS,
        is_date="{0} REGEXP " + _DATE,
        seconds="TO_SECONDS(LEFT({0}, 19)) - 62167219200",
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
        is_boolean="TYPEOF({}) = 'boolean'",
        floats=Floats("TYPEOF({0}) = 'float' AND CAST({1} AS DOUBLE) <> 0", half_even="RINT({})"),
        seconds="CASE WHEN TYPEOF({1}) = 'timestamp' THEN UNIX_SECONDS(CAST({1} AS TIMESTAMP)) "
        f"ELSE UNIX_DATE(CAST({_SPARK_TIME} AS DATE)) * 86400L + HOUR({_SPARK_TIME}) * 3600 "
        f"+ MINUTE({_SPARK_TIME}) * 60 + SECOND({_SPARK_TIME}) END",
        is_date="{0} RLIKE " + _DATE,
        failure="RAISE_ERROR({})",
    ),
    Dialect(
        name="snowflake",
        as_text="CAST({} AS VARCHAR)",
        is_text="SYSTEM$TYPEOF({}) LIKE 'VARCHAR%'",
        is_spelt="SYSTEM$TYPEOF({}) LIKE 'VARCHAR%'",
        is_date="SYSTEM$TYPEOF({1}) RLIKE '(DATE|TIMESTAMP).*' OR {0} RLIKE " + _DATE,
        seconds="CASE WHEN SYSTEM$TYPEOF({1}) RLIKE 'TIMESTAMP_L?TZ.*' "
        "THEN DATE_PART(EPOCH_SECOND, CAST({1} AS TIMESTAMP_TZ)) "
        "ELSE DATE_PART(EPOCH_SECOND, CAST({1} AS TIMESTAMP_NTZ)) END",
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
        is_boolean="TYPEOF({}) = 'BOOL'",
        is_date="REGEXP_CONTAINS({0}, " + _ZONED_DATE + ")",
        seconds="UNIX_SECONDS(CAST({1} AS TIMESTAMP))",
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
        seconds="DATEDIFF_BIG(SECOND, CAST('1970-01-01' AS DATETIME2), {1})",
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
