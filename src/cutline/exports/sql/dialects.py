"""How each database is given a name, a text or a number, and reads a number or a date."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

from sqlglot import exp

from cutline.errors import CutlineError
from cutline.tables.cells.dates import SECONDS_PER_DAY

_EXACT_INTEGERS = 2**53


@dataclass(frozen=True)
class Dialect:
    """PostgreSQL and DuckDB, which agree on all of this."""

    name: str
    character_function: str = "CHR"
    largest_function: str = "GREATEST"
    least_function: str = "LEAST"

    def identifier(self, name: str) -> str:
        if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", name):
            raise CutlineError(f"SQL cannot safely name {name!r}, which holds a control character.")
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def text(self, text: str) -> str:
        """Backslashes and invisible characters go by number, as settings change what they mean."""
        if "\0" in text:
            raise CutlineError(f"SQL text cannot hold {text!r}, which has a NUL character.")
        pieces = [
            f"{self.character_function}({ord(piece)})"
            if at % 2
            else exp.Literal.string(piece).sql(self.name)
            for at, piece in enumerate(re.split(r"([\x01-\x1f\x7f-\xa0\u3000\\])", text))
            if piece or not text
        ]
        return pieces[0] if len(pieces) == 1 else f"({' || '.join(pieces)})"

    def number(self, value: float) -> str:
        """A bare fraction would be read as a decimal type, not as this very float."""
        if value.is_integer() and abs(value) < 1e6:
            return f"({value:.0f})" if value < 0 else f"{value:.0f}"
        return self.as_float(f"'{value!r}'")

    def as_float(self, expression: str) -> str:
        return f"CAST({expression} AS DOUBLE PRECISION)"

    def clamped(self, expression: str, low: float, high: float) -> str:
        raised = f"{self.largest_function}({expression}, {self.number(low)})"
        return f"{self.least_function}({raised}, {self.number(high)})"

    def number_in(self, column: str) -> str:
        """NULL where missing."""
        return f"NULLIF({self.as_float(column)}, {self.as_float(self.text('NaN'))})"

    def days_in(self, column: str) -> str:
        seconds = f"FLOOR(EXTRACT(EPOCH FROM {column}))"
        return f"{self.as_float(seconds)} / {SECONDS_PER_DAY}"


class Sqlite(Dialect):
    def number(self, value: float) -> str:
        """SQLite misreads the last bit of some decimals, but divides whole numbers exactly."""
        if value.is_integer() and abs(value) < _EXACT_INTEGERS:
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

    def number_in(self, column: str) -> str:
        """A table imported from CSV holds text, and an empty cell would be cast to 0."""
        return f"CASE WHEN {column} GLOB '*[0-9]*' THEN CAST({column} AS REAL) END"

    def days_in(self, column: str) -> str:
        return f"CAST(STRFTIME('%s', {column}) AS REAL) / {SECONDS_PER_DAY}"


DIALECTS = {
    "sqlite": Sqlite("sqlite", "CHAR", "MAX", "MIN"),
    "duckdb": Dialect("duckdb"),
    "postgres": Dialect("postgres"),
}
