"""A rule's cells and expressions as the formulas of one row. `#` stands for the row's number.

Users' text never enters a formula. It is kept as text on a sheet of lists, and looked up there.
"""

from collections.abc import Sequence

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from cutline.errors import CutlineError
from cutline.exports.folding import (
    NO_CODE,
    codes_among,
    foldings_before_lower,
    known_texts,
    spellings,
)
from cutline.exports.request import Request, inexpressible
from cutline.tables.cells.dates import SECONDS_PER_DAY
from cutline.tables.cells.text import BLANKS
from cutline.tables.columns import Column
from cutline.terms import expressions as tree

LISTS = "Lists"

_LONGEST_FORMULA, _MOST_COLUMNS = 8000, 16_000
_DAYS_BEFORE_1970 = 25_569


def number(value: float) -> str:
    text = repr(float(value) + 0.0).removesuffix(".0").upper()
    return f"({text})" if value < 0 else text


def _character(character: str) -> str:
    return f"_xlfn.UNICHAR({ord(character)})"


class Row:
    """The working columns of a row, which grow as expressions are written."""

    def __init__(self, request: Request, first_free: int) -> None:
        self.rule, self._first_free = request.rule, first_free
        self.working: list[tuple[str, str]] = []
        """Each one's heading and formula."""
        self.lists: list[Sequence[object]] = []
        self.columns = {column.name: column for column in request.inputs}
        self.cell: dict[str, str] = {}
        for at, column in sorted(enumerate(request.inputs), key=lambda own: bool(own[1].before)):
            self.cell[column.name] = self.work(
                column.name, self._read(column, f"{xl_col_to_name(at)}#")
            )

    def work(self, heading: str, formula: str) -> str:
        """Add a working column, and give its cell."""
        if len(formula) > _LONGEST_FORMULA or len(self.working) > _MOST_COLUMNS:
            raise CutlineError(
                f"A sheet cannot hold the formulas for {heading!r}. Use another export."
            )
        self.working.append((heading, formula))
        return f"{xl_col_to_name(self._first_free + len(self.working) - 1)}#"

    def listed(self, values: Sequence[object]) -> str:
        """The range of the sheet of lists that holds these values."""
        if (values := list(values)) not in self.lists:
            self.lists.append(values)
        column = xl_col_to_name(self.lists.index(values))
        return f"{LISTS}!${column}$1:${column}${len(values)}"

    def _is_among(self, text: str, texts: Sequence[str]) -> str:
        return f"SUMPRODUCT(--EXACT({text},{self.listed(texts)}))>0"

    def _read(self, column: Column, given: str) -> str:
        """The formula that reads a cell.

        It gives an empty text where a number is missing, and #N/A where it cannot be read.
        """
        if column.kind == "category":
            return self._category(column, given)
        is_gap = self._is_among(f"LOWER(TRIM({given}))", column.missing_words)
        is_typed, value = f"OR(ISNUMBER({given}),ISLOGICAL({given}))", f"{given}+0"
        if column.kind == "date":
            is_typed = f"ISNUMBER({given})"
            value = (
                f"INT(ROUND(({given}-{_DAYS_BEFORE_1970})*{SECONDS_PER_DAY},3))/{SECONDS_PER_DAY}"
            )
        is_code = ",".join(f"{value}={number(code)}" for code in column.missing_numbers)
        if column.before:
            time = self.cell[column.before]
            value = f'IF({time}="","",{time}-{value})'
        value = f'IF(OR({is_code}),"",{value})' if is_code else value
        return f'IF({is_typed},{value},IF({is_gap},"",NA()))'

    def _category(self, column: Column, given: str) -> str:
        text = self._trimmed(column.name, f'{given}&""')
        if column.coded:
            is_gap = self._is_among(f"LOWER({text})", spellings(column, ""))
            digits, other = self.listed("0123456789.-"), number(NO_CODE)
            count = f'SUMPRODUCT(LEN({text})-LEN(SUBSTITUTE({text},{digits},"")))'
            value = f'IFERROR(_xlfn.NUMBERVALUE({text},".",","),{other})'
            parsed = f"IF({count}<LEN({text}),{other},{value})"
            return (
                f'IF(OR(ISNUMBER({given}),ISLOGICAL({given})),{given}+0,IF({is_gap},"",{parsed}))'
            )
        for old, new in foldings_before_lower(known_texts(self.rule.formula, column)).items():
            text = f"SUBSTITUTE({text},{_character(old)},{'&'.join(map(_character, new))})"
        return f"LOWER({text})"

    def _trimmed(self, name: str, text: str) -> str:
        """The cell of a text without surrounding blanks. TRIM would also join those within."""
        spaced = text
        for blank in BLANKS[1:]:
            spaced = f'SUBSTITUTE({spaced},{_character(blank)}," ")'
        spaced = self.work(f"{name}, spaced", spaced)
        start, last = f"FIND(LEFT(TRIM({spaced})),{spaced})", f"RIGHT(TRIM({spaced}))"
        times = f'(LEN({spaced})-LEN(SUBSTITUTE({spaced},{last},"")))/LEN({last})'
        mark = _character("\ue000")
        end = f"FIND({mark},SUBSTITUTE({spaced},{last},{mark},{times}))"
        return self.work(
            f"{name}, trimmed", f'IF(TRIM({spaced})="","",MID({text},{start},{end}-{start}+1))'
        )

    def written(self, node: tree.Expression) -> str:
        match node:
            case tree.Constant(given):
                return number(np.asarray(given).item())
            case tree.Add():
                return f"({'+'.join(map(self.written, tree.chain(node)))})"
            case tree.Multiply(left, right):
                return f"({self.written(left)}*{self.written(right)})"
            case tree.Divide(left, right):
                return f"({self.written(left)}/{self.written(right)})"
            case tree.Codes(column, cases, otherwise):
                formula, cell = self.written(otherwise), self.cell[column]
                for codes, own in cases:
                    is_code = ",".join(f"{cell}={number(code)}" for code in codes)
                    formula = f"IF(OR({is_code}),{number(own.item())},{formula})"
                return formula
            case tree.BySign(test, below, zero, above):
                sign = self.work("sign", f"SIGN({self.written(test)})")
                return f"CHOOSE(2+{sign},{','.join(map(self.written, (below, zero, above)))})"
            case tree.Cell(column, fill, within):
                filled = f'IF({self.cell[column]}="",{number(fill)},{self.cell[column]})'
                if not within:
                    return filled
                return f"MIN(MAX({filled},{number(within[0])}),{number(within[1])})"
            case tree.Steps(column, cuts, missing, values):
                cell, each = self.cell[column], list(map(number, values.tolist()))
                level = "".join(f"+({cell}>{number(cut)})" for cut in cuts)
                steps = f"CHOOSE(1{level},{','.join(each[: len(cuts) + 1])})"
                return f'IF({cell}="",{each[missing]},{steps})'
            case tree.LookUp():
                return self._looked_up(node)
        raise inexpressible(node, "workbook")

    def _looked_up(self, node: tree.LookUp) -> str:
        cell, given, other = self.cell[node.column], node.values.tolist(), node.other
        if (column := self.columns[node.column]).coded:
            found = {
                code: k for key, k in node.levels.items() for code in codes_among(column, [key])
            }
            keys: dict[float | str, int] = {NO_CODE: other}
            keys.update(found.items())
            matches = f"--({self.listed(list(keys))}={cell})"
        else:
            keys = {
                text.lower(): k
                for key, k in node.levels.items()
                for text in spellings(column, key)
                if text
            }
            keys = keys or {"?": other}
            matches = f"--EXACT({cell},{self.listed(list(keys))})"
        gap = given[node.levels.get("", other)]
        values = self.listed([given[k] for k in keys.values()])
        known = f"IF(SUMPRODUCT({matches})>0,SUMPRODUCT({matches},{values}),{number(given[other])})"
        return f'IF({cell}="",{number(gap)},{known})'
