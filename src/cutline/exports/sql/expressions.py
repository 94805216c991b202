"""A rule's cells and expressions in one dialect."""

import re
from collections import Counter

import numpy as np

from cutline.errors import CutlineError
from cutline.exports.folding import NO_CODE, codes_among, known_texts, spellings
from cutline.exports.request import inexpressible
from cutline.exports.sql.base import Dialect, case
from cutline.exports.sql.categories import folded, matches
from cutline.rule.record import Record
from cutline.tables.columns import Column
from cutline.terms import expressions as tree


class Writer:
    """Writes one rule's cells and expressions in one dialect."""

    def __init__(self, rule: Record, dialect: Dialect) -> None:
        self.rule, self.dialect = rule, dialect
        self.columns = {column.name: column for column in rule.columns}
        self._alike = Counter(map(self._as_read, [rule.target.name, *self.columns]))
        self.alias = {
            name: f"c{at}_{re.sub('[^a-z0-9]+', '_', name.lower())[:30]}"
            for at, name in enumerate(rule.formula.columns, 1)
        }

    def _as_read(self, name: str) -> bytes:
        """What the database makes of a name."""
        folded_name = name.lower() if self.dialect.ignores_case else name
        return folded_name.encode()[: self.dialect.longest_name]

    def source(self, name: str) -> str:
        """A column of the table, qualified, or SQLite would take an unknown name for a text."""
        if self._alike[self._as_read(name)] > 1:
            raise CutlineError(
                f"{self.dialect.name} cannot tell column {name!r} from another in its table. "
                "Rename one, and fit again."
            )
        return f"t.{self.dialect.identifier(name)}"

    def cells(self) -> list[str]:
        return [
            f"{self._cell(self.columns[name])} AS {alias}" for name, alias in self.alias.items()
        ]

    def _cell(self, column: Column) -> str:
        dialect, source = self.dialect, self.source(column.name)
        if column.kind == "number":
            number = dialect.number_in(source, column.name, column.style == ",")
            return self._unless_missing(column, number)
        if column.kind == "date":
            time = f"{self._cell(self.columns[column.before])} - " if column.before else ""
            return time + self._unless_missing(column, dialect.days_in(source, column.name))
        texts = known_texts(self.rule.formula, column)
        if column.coded:
            return dialect.code_in(
                source, NO_CODE, bool({"false", "true"} & set(texts)), column.missing_words
            )
        return folded(dialect, source, texts)

    def _unless_missing(self, column: Column, number: str) -> str:
        codes = ", ".join(map(self.dialect.number, column.missing_numbers))
        arms = []
        if column.missing:
            is_word = self.dialect.is_missing(self.source(column.name), ("", *column.missing))
            arms.append((is_word, "NULL"))
        if codes:
            arms.append((f"{number} IN ({codes})", "NULL"))
        return case(arms, number)

    def sql(self, node: tree.Expression, texts: list[str] | None = None) -> str:
        """The SQL of an expression. With `texts`, its value picks one of them."""

        def value(own: float) -> str:
            return self.dialect.text(texts[int(own)]) if texts else self.dialect.number(own)

        number = self.dialect.number
        match node:
            case tree.Constant(given):
                return value(np.asarray(given).item())
            case tree.Add():
                return f"({' + '.join(map(self.sql, tree.chain(node)))})"
            case tree.Multiply(left, right):
                return f"({self.sql(left)} * {self.sql(right)})"
            case tree.Divide(left, right):
                return f"({self.sql(left)} / {self.sql(right)})"
            case tree.Codes(column, cases, otherwise):
                arms = [(self._is_code(column, codes), value(own.item())) for codes, own in cases]
                return case(arms, self.sql(otherwise, texts))
            case tree.BySign(test, negative, zero, positive):
                tested = self.sql(test)
                arms = [(f"{tested} > 0", self.sql(positive))]
                if negative is not zero:
                    arms.append((f"{tested} < 0", self.sql(negative)))
                return case(arms, self.sql(zero))
            case tree.Cell(column, fill, within):
                filled = f"COALESCE({self.alias[column]}, {number(fill)})"
                return self.dialect.clamped(filled, *within) if within else filled
            case tree.Steps(column, cuts, missing, values):
                cell, each = self.alias[column], list(map(value, values.tolist()))
                below = zip((f"{cell} <= {number(cut)}" for cut in cuts), each, strict=False)
                return case([(f"{cell} IS NULL", each[missing]), *below], each[len(cuts)])
            case tree.LookUp(column, _, other, values):
                keys, each = node.keys_by_level(), list(map(value, values.tolist()))
                arms = [(test, each[k]) for k in keys for test in self._is_among(column, keys[k])]
                return case(arms, each[other])
        raise inexpressible(node, "SQL")

    def _is_code(self, name: str, codes: tuple[float, ...]) -> str:
        return f"{self.alias[name]} IN ({', '.join(map(self.dialect.number, codes))})"

    def _is_among(self, name: str, keys: list[str]) -> list[str]:
        if not (column := self.columns[name]).coded:
            return matches(
                self.dialect, self.alias[name], [t for key in keys for t in spellings(column, key)]
            )
        codes = codes_among(column, keys)
        tests = [self._is_code(name, codes)] if codes else []
        return [*tests, f"{self.alias[name]} IS NULL"] if "" in keys else tests
