"""The query, built from the inside out: read the cells, add up the terms, decide."""

import csv
import re
from collections.abc import Sequence

import numpy as np

from cutline.errors import CutlineError, listing
from cutline.exports.sql.categories import folded, matches
from cutline.exports.sql.dialects import DIALECTS, Dialect
from cutline.rule.formula import Weighted
from cutline.rule.record import EDITED, Record
from cutline.rule.target import Label
from cutline.tables.columns import distinct_names
from cutline.terms import expressions as tree

_TERMS_PER_LAYER = 450
"""SQLite and DuckDB limit the depth of an expression to 1,000. Brackets would change the order
of addition, so a long sum is carried on by an outer SELECT."""

_MOST_COLUMNS = 1600
_MOST_ARGUMENTS = 50


def to_sql(rule: Record, dialect_name: str, table: str, keep: Sequence[str]) -> str:
    if dialect_name not in DIALECTS:
        raise CutlineError(f"The dialect must be one of {listing(DIALECTS)}, not {dialect_name!r}.")
    writer = _Writer(rule, DIALECTS[dialect_name], keep)
    terms, scores = rule.formula.terms, range(len(rule.formula.intercepts))
    written = [[writer.sql(part.lowered(k)) for part in terms] for k in scores]
    cut_off = writer.cut_off()
    query = _select(writer.cells(), f"{writer.table(table)} AS t")
    sums = [
        writer.dialect.as_float(writer.dialect.number(start)) for start in rule.formula.intercepts
    ]
    for first in range(0, max(len(terms), 1), _TERMS_PER_LAYER):
        stop = first + _TERMS_PER_LAYER
        added = ["\n  + ".join([sums[k], *written[k][first:stop]]) + f" AS s{k}" for k in scores]
        carried = writer.carried([*terms[stop:], *rule.formula.cut_off_terms])
        query = _select([*added, *carried], _nested(query, f"layer{first}"))
        sums = [f"s{k}" for k in scores]
    caution = f"-- There is no bound: {EDITED}.\n" if rule.edited else ""
    return caution + _select(writer.results(sums, cut_off), _nested(query, "scored"))


def _select(columns: Sequence[str], source: str) -> str:
    if len(columns) > _MOST_COLUMNS:
        raise CutlineError(
            f"This rule needs more than the {_MOST_COLUMNS:,} columns of an SQL query."
        )
    return "SELECT\n" + _indented(",\n".join(columns or ["1"])) + f"\nFROM {source}"


def _nested(query: str, alias: str) -> str:
    return f"(\n{_indented(query)}\n) AS {alias}"


def _indented(text: str) -> str:
    """Only at line breaks outside quotes, since a name may hold one."""
    return re.sub(r"""("[^"]*"|'[^']*')|\n""", lambda found: found[1] or "\n  ", "  " + text)


class _Writer:
    def __init__(self, rule: Record, dialect: Dialect, keep: Sequence[str]) -> None:
        self.rule, self.dialect, self.keep = rule, dialect, keep
        self.columns = {column.name: column for column in rule.columns}
        self.keys: dict[str, list[str]] = {}
        self.alias = {
            name: f"c{at}_{re.sub('[^a-z0-9]+', '_', name.lower())[:30]}"
            for at, name in enumerate(rule.formula.columns, 1)
        }

    def table(self, name: str) -> str:
        steps = next(csv.reader([name], delimiter="."), [])
        if not steps or not all(steps):
            raise CutlineError(f"{name!r} is no table name. Give name or schema.name.")
        return ".".join(map(self.dialect.identifier, steps))

    def _source(self, name: str) -> str:
        """Qualified, or SQLite would take a quoted name that it does not know for a text."""
        return f"t.{self.dialect.identifier(name)}"

    def cells(self) -> list[str]:
        """Each column as the terms that were written so far need it."""
        dialect, cells = self.dialect, []
        for name, alias in self.alias.items():
            column, source = self.columns[name], self._source(name)
            if column.kind == "date":
                time = f"{dialect.days_in(self._source(column.before))} - " if column.before else ""
                cells.append(f"{time}{dialect.days_in(source)} AS {alias}")
            elif column.kind == "number" or column.coded:
                cells.append(f"{dialect.number_in(source)} AS {alias}")
            else:
                cells.append(f"{folded(dialect, source, self.keys[name])} AS {alias}")
        return cells + [f"{self._source(name)} AS k{at}" for at, name in enumerate(self.keep)]

    def carried(self, later: Sequence[Weighted]) -> list[str]:
        needed = dict.fromkeys(self.alias[name] for part in later for name in part.term.columns)
        return [*needed, *(f"k{at}" for at in range(len(self.keep)))]

    def sql(self, node: tree.Expression) -> str:
        number = self.dialect.number
        match node:
            case tree.Constant(value):
                return number(np.asarray(value).item())
            case tree.Add(left, right):
                return f"({self.sql(left)} + {self.sql(right)})"
            case tree.Multiply(left, right):
                return f"({self.sql(left)} * {self.sql(right)})"
            case tree.Divide(left, right):
                return f"({self.sql(left)} / {self.sql(right)})"
            case tree.Codes(column, cases, otherwise):
                cell = self.alias[column]
                arms = [
                    (f"{cell} IN ({', '.join(map(number, codes))})", number(value.item()))
                    for codes, value in cases
                ]
                return _case(arms, self.sql(otherwise))
            case tree.Cell(column, fill, within):
                filled = f"COALESCE({self.alias[column]}, {number(fill)})"
                return self.dialect.clamped(filled, *within) if within else filled
            case tree.Steps(column, cuts, missing, values):
                cell, given = self.alias[column], list(map(number, values.tolist()))
                below = zip((f"{cell} <= {number(cut)}" for cut in cuts), given, strict=False)
                return _case([(f"{cell} IS NULL", given[missing]), *below], given[len(cuts)])
            case tree.LookUp():
                return self._look_up(node)
        raise CutlineError(f"A rule on {node.name} has no SQL form. Use `cutline predict`.")

    def _look_up(self, node: tree.LookUp) -> str:
        self.keys.setdefault(node.column, []).extend(node.levels)
        keys, given = dict[int, list[str]](), list(map(self.dialect.number, node.values.tolist()))
        for key, level in node.levels.items():
            keys.setdefault(level, []).append(key)
        arms = [(test, given[k]) for k in keys for test in self._is_among(node.column, keys[k])]
        return _case(arms, given[node.other])

    def _is_among(self, name: str, keys: list[str]) -> list[str]:
        cell = self.alias[name]
        if not self.columns[name].coded:
            return matches(self.dialect, cell, keys)
        codes = [float(key) for key in keys if key]
        if not all(abs(code) < 2**53 for code in codes):
            raise CutlineError(f"The codes in {name!r} are too long for SQL to compare as numbers.")
        among = [f"{cell} IN ({', '.join(map(self.dialect.number, codes))})"] if codes else []
        return among + ([f"{cell} IS NULL"] if "" in keys else [])

    def cut_off(self) -> str:
        added = (self.sql(part.lowered(0)) for part in self.rule.formula.cut_off_terms)
        return " + ".join([self.dialect.number(self.rule.threshold), *added])

    def results(self, sums: list[str], cut_off: str) -> list[str]:
        labels = [self._label(label) for label in self.rule.target.labels]
        score = self._largest(sums)
        if len(labels) == 2:
            prediction = _case([(f"s0 > {cut_off}", labels[1])], labels[0])
        elif labels:
            arms = " ".join(
                f"WHEN {own} THEN {label}" for own, label in zip(sums, labels, strict=True)
            )
            prediction = f"CASE {score} {arms} END"
        else:
            prediction = score
        names = distinct_names(["prediction", "score", *self.keep])[2:]
        kept = [f"k{at} AS {self.dialect.identifier(name)}" for at, name in enumerate(names)]
        return [f"{prediction} AS prediction", f"{score} AS score", *kept]

    def _largest(self, sums: list[str]) -> str:
        if len(sums) > _MOST_ARGUMENTS:
            runs = range(0, len(sums), _MOST_ARGUMENTS)
            sums = [self._largest(sums[at : at + _MOST_ARGUMENTS]) for at in runs]
        return sums[0] if len(sums) == 1 else f"{self.dialect.largest_function}({', '.join(sums)})"

    def _label(self, label: Label) -> str:
        if isinstance(label.value, str):
            return self.dialect.text(label.value)
        if isinstance(label.value, float):
            return self.dialect.as_float(self.dialect.number(label.value))
        return str(label.value).upper()


def _case(arms: Sequence[tuple[str, str]], otherwise: str) -> str:
    whens = " ".join(f"WHEN {test} THEN {value}" for test, value in arms)
    return f"CASE {whens} ELSE {otherwise} END" if arms else otherwise
