"""A rule's cells and expressions as PMML's derived fields."""

from xml.etree.ElementTree import Element

import numpy as np

from cutline.exports import readable
from cutline.exports.folding import (
    NO_CODE,
    codes_among,
    foldings_before_lower,
    known_texts,
    spellings,
)
from cutline.exports.pmml.elements import (
    Given,
    apply,
    constant,
    element,
    field,
    first_of,
    is_finite,
)
from cutline.exports.request import Request, inexpressible
from cutline.tables.cells.dates import SECONDS_PER_DAY
from cutline.tables.cells.text import BLANKS
from cutline.tables.columns import Column
from cutline.terms import expressions as tree

_OPERATORS = {tree.Add: "+", tree.Multiply: "*", tree.Divide: "/"}
_GAP = -NO_CODE
"""Stands for a missing number."""


def _trimmed(text: Element) -> Element:
    """The text without surrounding blanks, by a group: an empty constant would be missing."""
    blanks = "".join(f"\\u{ord(blank):04x}" for blank in BLANKS)
    return apply("replace", text, f"(?s)\\A[{blanks}]*(.*?)[{blanks}]*\\z", "$1")


class Fields:
    """The derived fields of a document, which grow as expressions are written."""

    def __init__(self, request: Request) -> None:
        self.rule, self.derived = request.rule, list[Element]()
        self.columns = {column.name: column for column in request.inputs}
        self._taken = set(self.columns)
        self.readable: list[Element] = []
        """Conditions that all hold if every cell can be read."""
        self.cell: dict[str, str] = {}
        for column in sorted(request.inputs, key=lambda column: bool(column.before)):
            self.cell[column.name] = self._read(column)

    def new_name(self, wanted: str) -> str:
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def derive(self, wanted: str, value: Element, kind: str = "double") -> str:
        name, scale = self.new_name(wanted), "continuous" if kind == "double" else "categorical"
        self.derived.append(element("DerivedField", value, name=name, optype=scale, dataType=kind))
        return name

    def _read(self, column: Column) -> str:
        """Derive the fields that read a column, and give the name of the last.

        Every input is declared as text, since evaluators take a bad number for a missing one.
        """
        name, gap = column.name, next(filter(None, column.missing_words), "?")
        given = apply("if", apply("isMissing", field(name)), gap, _trimmed(field(name)))
        text = field(self.derive(f"{name} text", apply("replace", given, "\\A\\z", gap), "string"))
        if column.kind == "category" and not column.coded:
            known = known_texts(self.rule.formula, column)
            for character, fold in foldings_before_lower(known).items():
                text = apply("replace", text, character, fold)
            return self.derive(f"{name} key", apply("lowercase", text), "string")
        return self._read_number(column, text)

    def _read_number(self, column: Column, text: Element) -> str:
        """The field of a number, a date or a code, given its trimmed text."""
        name = column.name
        is_gap = apply("isIn", apply("lowercase", text), *filter(None, column.missing_words))
        mark, is_date = "," if column.style == "," else ".", column.kind == "date"
        is_plain = apply("matches", text, readable.DATE if is_date else readable.number(mark))
        # Some evaluators work out both arms of an `if`, so neither may meet an unreadable text.
        harmless = "1970-01-01" if is_date else "0"
        plain = apply("if", is_plain, apply("replace", text, ",", "."), harmless)
        if is_date:
            value = self._days(column, field(self.derive(f"{name} date", plain, "string")))
        else:
            value = field(self.derive(f"{name} digits", plain))
        if column.coded:
            value = apply("if", is_plain, value, NO_CODE)
        else:
            self.readable.append(apply("or", is_gap, is_plain))
            if not is_date:
                self.readable.append(is_finite(value))
        if column.missing_numbers:
            is_gap = apply("or", is_gap, apply("isIn", value, *column.missing_numbers))
        if column.before:
            value = apply("-", field(self.cell[column.before]), value)
            is_gap = apply("or", is_gap, self._is_gap(column.before))
        return self.derive(f"{name} value", apply("if", is_gap, _GAP, value))

    def _is_gap(self, name: str) -> Element:
        return apply("equal", field(self.cell[name]), _GAP)

    def _days(self, column: Column, text: Element) -> Element:
        """A date's days since 1970, by the Gregorian calendar with its year starting in March."""
        padded = apply("concat", text, "T00:00:00")
        year, month, day, hour, minute, second = (
            field(self.derive(f"{column.name} part {at}", apply("substring", padded, *place)))
            for at, place in enumerate([(1, 4), (6, 2), (9, 2), (12, 2), (15, 2), (18, 2)])
        )
        is_early = apply("if", apply("lessThan", month, 3), 1, 0)
        year = apply("-", year, is_early)
        month = apply("+", apply("-", month, 3), apply("*", is_early, 12))
        leaps = [
            apply("*", sign, apply("floor", apply("/", year, n)))
            for sign, n in ((1, 4), (-1, 100), (1, 400))
        ]
        in_year = apply("floor", apply("/", apply("+", apply("*", month, 153), 2), 5))
        days = apply("sum", apply("*", year, 365), *leaps, in_year, day, -719_469)
        seconds = apply(
            "sum",
            apply("*", days, SECONDS_PER_DAY),
            apply("*", hour, 3600),
            apply("*", minute, 60),
            second,
        )
        return apply("/", seconds, SECONDS_PER_DAY)

    def written(self, node: tree.Expression, texts: list[str] | None = None) -> Element:
        """The PMML of an expression. With `texts`, its value picks one of them."""

        def value(own: float) -> Given:
            return texts[int(own)] if texts else own

        match node:
            case tree.Constant(given):
                return constant(value(np.asarray(given).item()))
            case tree.Add(left, right) | tree.Multiply(left, right) | tree.Divide(left, right):
                return apply(_OPERATORS[type(node)], self.written(left), self.written(right))
            case tree.Codes(column, cases, otherwise):
                arms = [(self._is_code(column, codes), value(own.item())) for codes, own in cases]
                return first_of(arms, self.written(otherwise, texts))
            case tree.BySign(test, negative, zero, positive):
                tested = field(self.derive(f"test {len(self.derived)}", self.written(test)))
                sides = ("greaterThan", positive), ("lessThan", negative)
                arms = [(apply(side, tested, 0), self.written(own)) for side, own in sides]
                return first_of(arms, self.written(zero))
            case tree.Cell(column, fill, within):
                cell = field(self.cell[column])
                filled = apply("if", self._is_gap(column), fill, cell)
                if not within:
                    return filled
                return apply("min", apply("max", filled, within[0]), within[1])
            case tree.Steps(column, cuts, missing, values):
                cell, each = field(self.cell[column]), list(map(value, values.tolist()))
                below = [
                    (apply("lessOrEqual", cell, cut), own)
                    for cut, own in zip(cuts, each, strict=False)
                ]
                return apply(
                    "if", self._is_gap(column), each[missing], first_of(below, each[len(cuts)])
                )
            case tree.LookUp(column, _, other, values):
                arms = [
                    (self._is_among(column, keys), value(values[level].item()))
                    for level, keys in node.keys_by_level().items()
                ]
                return first_of(arms, value(values[other].item()))
        raise inexpressible(node, "PMML")

    def _is_code(self, name: str, codes: tuple[float, ...]) -> Element:
        return apply("isIn", field(self.cell[name]), *codes)

    def _is_among(self, name: str, keys: list[str]) -> Element:
        if (column := self.columns[name]).coded:
            codes = codes_among(column, keys)
            return self._is_code(name, (*codes, _GAP) if "" in keys else codes)
        texts = (text.lower() for key in keys for text in spellings(column, key) if text)
        return apply("isIn", field(self.cell[name]), *texts)
