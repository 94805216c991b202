"""How a database is given a name, a text or a number, and reads a number or a date.

A cell that Python would read otherwise than the database makes the query fail, naming the column.
"""

import re
from dataclasses import dataclass

from cutline.errors import CutlineError
from cutline.exports import readable
from cutline.exports.sql.floats import Floats
from cutline.tables.cells.dates import SECONDS_PER_DAY
from cutline.tables.cells.text import MISSING_AMONG_NUMBERS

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
    is_boolean: str | None = None
    """Whether the column's type is boolean, where such a column `is_spelt`."""
    widest: str = "CAST({0} AS {1})"
    """A plain number's text as a number whose size can be tested. {1} is the `double`."""
    floats: Floats | None = None
    date_text: str | None = None
    """A date's text as in 2024-01-31, where `as_text` would follow a setting."""
    is_date: str
    """Whether `seconds` reads the cell as Python does. In both, {0} is its text and {1} itself.

    A zoned type may pass where its text would not: early offsets from UTC had seconds.
    """
    seconds: str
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
        """A string literal.

        Characters go by number where a setting or the dialect changes what they mean.
        """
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
        prefix = "N" if self.name == "tsql" else ""
        return prefix + "'" + text.replace("'", "''") + "'"

    def concatenated(self, *texts: str) -> str:
        return texts[0] if len(texts) == 1 else self.joined.format(self.joiner.join(texts))

    def number(self, value: float) -> str:
        """A literal for exactly this float.

        A bare fraction would be read as a decimal type, not as this very float.
        """
        if value % 1 == 0 and abs(value) < 1e4:
            return f"({value:.0f})" if value < 0 else f"{value:.0f}"
        return self.as_float(f"'{float(value)!r}'")

    def as_float(self, expression: str) -> str:
        return f"CAST({expression} AS {self.double})"

    def clamped(self, expression: str, low: float, high: float) -> str:
        return (
            f"{self.least}({self.largest}({expression}, {self.number(low)}), {self.number(high)})"
        )

    def exact_text(self, column: str) -> str:
        """The cell as text, with all the digits of a number."""
        return self.as_text.format(column)

    def _spelling(self, column: str) -> str:
        return f"LOWER(TRIM(COALESCE({self.as_text.format(column)}, '')))"

    def is_missing(self, column: str, words: tuple[str, ...] = MISSING_AMONG_NUMBERS) -> str:
        listed = ", ".join(self.text(word) for word in words if word.isascii())
        return f"{self._spelling(column)} IN ({listed})"

    def _failing(self, column: str, fault: str) -> str:
        shown = f"COALESCE({self.as_text.format(column)}, '')"
        return self.failure.format(self.concatenated(self.text(f"cutline: {fault}: "), shown))

    def finite(self, score: str) -> str:
        """The score. One that has overflowed makes the query fail."""
        failure = self._failing(score, "the values are too large to score")
        return case([(_is_finite(score), score)], failure)

    def number_in(self, column: str, name: str, comma: bool = False) -> str:
        """SQL that reads a cell as a number, and gives NULL where it is missing.

        Text must be a plain number, with a decimal `comma` if so said.
        """
        failure = self._failing(column, f"not a plain number in column {name}")
        text, arms = self._spelling(column), [(self.is_missing(column), "NULL")]
        if self.is_boolean:
            arms.append((self.is_boolean.format(column), case(_truths(text), "NULL")))
        if comma:
            arms.append((f"{self.is_text.format(column)} AND {text} LIKE '%.%'", failure))
            text = f"REPLACE({text}, ',', '.')"
        fits = _is_finite(self.widest.format(text, self.double))
        arms.append(
            (self.is_number.format(text), case([(fits, self._value(column, text))], failure))
        )
        typed = self._typed(column)
        finite = case([(f"NOT {_is_finite(typed)}", failure)], typed)
        return self._spelt_or(column, case(arms, failure), finite)

    def code_in(self, column: str, other: float, has_truths: bool, missing: tuple[str, ...]) -> str:
        """`number_in` for a category of numbers, in which any other text counts as `other`."""
        text = self._spelling(column)
        arms = [(self.is_missing(column, missing), "NULL")]
        if has_truths:
            arms += _truths(text)
        arms.append((self.is_number.format(text), self._value(column, text)))
        return self._spelt_or(column, case(arms, self.number(other)), self._typed(column))

    def _value(self, column: str, text: str) -> str:
        """The float of a cell whose text is a plain number."""
        if (floats := self.floats) is None:
            return self.as_float(text)
        arm = floats.applies.format(column, text), floats.short_decimal(column, text)
        return case([arm], self.as_float(text))

    def _spelt_or(self, column: str, from_text: str, typed: str) -> str:
        if self.is_spelt is None:
            return from_text
        return case([(self.is_spelt.format(column), from_text)], typed)

    def _typed(self, column: str) -> str:
        typed = self.as_float(column)
        if self.name in ("sqlite", "tsql"):  # They have no NaN.
            return typed
        return f"NULLIF({typed}, {self.as_float(self.text('NaN'))})"

    def days_in(self, column: str, name: str) -> str:
        """SQL that reads a date as days since 1970, and gives NULL where it is missing."""
        text = f"UPPER(TRIM({(self.date_text or self.as_text).format(column)}))"
        days = f"{self.as_float(self.seconds.format(text, column))} / {SECONDS_PER_DAY}"
        arms = [(self.is_missing(column), "NULL"), (self.is_date.format(text, column), days)]
        return case(arms, self._failing(column, f"not a date like 2024-01-31 in column {name}"))


def _is_finite(number: str) -> str:
    return f"ABS({number}) < {readable.LARGEST!r}"


def _truths(text: str) -> list[tuple[str, str]]:
    return [(f"{text} = 'false'", "0"), (f"{text} = 'true'", "1")]


def case(arms: list[tuple[str, str]], otherwise: str) -> str:
    """A CASE of (condition, value) arms, or just `otherwise` if there is none."""
    whens = " ".join(f"WHEN {test} THEN {value}" for test, value in arms)
    return f"CASE {whens} ELSE {otherwise} END" if arms else otherwise
