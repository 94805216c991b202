"""The short decimal behind a 32-bit float, where a database's own text has other digits.

MariaDB's has only 6. DuckDB's, PostgreSQL's and Spark's sometimes have more than it takes.
"""

from dataclasses import dataclass

_ALWAYS_ENOUGH = 9


@dataclass(frozen=True)
class Floats:
    """In the templates, {0} stands for the cell and {1} for its text, a plain number."""

    applies: str
    """Whether the cell is such a float, and not 0."""
    single: str = "FLOAT"
    double: str = "DOUBLE"
    exact: str = "{1}"
    """What gives the float again when it is cast to `single`."""
    half_even: str = "ROUND({})"
    whole: str = "BIGINT"

    def short_decimal(self, column: str, text: str) -> str:
        """The number with the fewest digits that gives this float again."""
        value = f"CAST(CAST({self.exact.format(column, text)} AS {self.single}) AS {self.double})"
        size = f"ABS({value})"
        tried = [self._rounded(size, digits, self.half_even) for digits in (6, 7, 8)]
        # At a power of two the floats below lie closer, so only the decimal above may give it.
        tried.append(self._rounded(size, 8, "CEILING({})"))
        arms = " ".join(f"WHEN CAST({own} AS {self.single}) = {size} THEN {own}" for own in tried)
        longest = self._rounded(size, _ALWAYS_ENOUGH, self.half_even)
        return f"SIGN({value}) * CASE {arms} ELSE {longest} END"

    def _rounded(self, size: str, digits: int, rounding: str) -> str:
        """By way of text, since most powers of ten are no exact floats."""
        last = f"CAST(FLOOR(LOG10({size})) - {digits - 1} AS {self.whole})"
        kept = f"CAST({rounding.format(f'{size} * POW(10, -{last})')} AS {self.whole})"
        return f"CAST(CONCAT({kept}, 'e', {last}) AS {self.double})"
