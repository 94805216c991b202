"""The functions of an exported file, as text."""

import inspect
import re
from collections.abc import Iterator
from importlib.resources import files

import numpy as np

from cutline.exports.request import Request, inexpressible
from cutline.figures import visible
from cutline.objectives import TwoClasses
from cutline.rule.record import Record
from cutline.tables.cells import text
from cutline.tables.columns import Column
from cutline.terms import expressions as tree
from cutline.words.reasons import possible_reasons

_ABOUT = '''"""A rule exported by cutline. It needs Python 3.11 or later, and nothing else.

`predict`, `score`, `probability` and `reasons` take one row,
as a dict from column names to values. None, NaN, NA and NaT are missing.
A value that cannot be read is a ValueError, and a column that is absent is a KeyError.
"""'''


def to_python(request: Request) -> str:
    """The whole file. It has every function that the rule can give, whatever is asked for."""
    writer = Writer(request.rule)
    functions = [writer.core(), *writer.probability(), *writer.reasons(request)]
    imports, helpers = _helpers()
    about = "\n".join(f"# {visible(line)}" for line in request.about)
    parts = [f"{_ABOUT}\n\n{about}\n\nimport math\n{imports}", *functions, writer.tables(), helpers]
    return "\n\n\n".join(part.strip() for part in parts if part) + "\n"


def _helpers() -> tuple[str, str]:
    """The imports and the functions by which cells are read."""
    cells = files("cutline.exports.python").joinpath("cells.py").read_text("utf-8")
    lines = [line for own in (inspect.getsource(text), cells) for line in own.splitlines()[1:]]
    imports = dict.fromkeys(line for line in lines if re.match("(import|from) ", line))
    body = "\n".join(line for line in lines if line not in imports)
    own = "\n".join(sorted((line for line in imports if "cutline" not in line), reverse=True))
    return own, "# How cells are read.\n" + re.sub(r"\n{4,}", "\n\n\n", body).strip()


class Writer:
    """Writes one rule's functions, and gathers the look-up tables that they use."""

    def __init__(self, rule: Record) -> None:
        self.rule, self._tables = rule, dict[str, str]()
        self.columns = {column.name: column for column in rule.columns}
        self.variable = {
            name: f"x{at}_{re.sub('[^a-z0-9]+', '_', name.lower())[:30]}"
            for at, name in enumerate(rule.formula.columns, 1)
        }

    def tables(self) -> str:
        """The look-up tables of all that was written so far."""
        return "\n".join(f"{name} = {table}" for table, name in self._tables.items())

    def core(self) -> str:
        """`predict` and `score`."""
        rule, is_one = self.rule, self.rule.objective.n_scores == 1
        labels = [label.value for label in rule.target.labels]
        if isinstance(rule.objective, TwoClasses):
            decision = f"{labels[1]!r} if scores[0] > _cut_off(*cells) else {labels[0]!r}"
        else:
            decision = f"{labels!r}[scores.index(max(scores))]" if labels else "scores[0]"
        score = "_scores(*_cells(row))[0]" if is_one else "_scores(*_cells(row))"
        functions = [
            _function(
                "predict(row)",
                "The rule's answer.",
                "cells = _cells(row)",
                "scores = _scores(*cells)",
                f"return {decision}",
            ),
            _function(
                "score(row)",
                "The score." if is_one else "A score for each label.",
                f"return {score}",
            ),
            _function(
                "_cells(row)",
                "",
                "return (",
                *(f"    {self._read(self.columns[n])}," for n in self.variable),
                ")",
            ),
            _function(f"_scores({self._arguments})", "", *self._sums()),
        ]
        if isinstance(rule.objective, TwoClasses):
            added = (self._code(part.lowered(0)) for part in rule.formula.cut_off_terms)
            cut_off = " + ".join([repr(rule.threshold), *added])
            functions.append(_function(f"_cut_off({self._arguments})", "", f"return {cut_off}"))
        return "\n\n\n".join(functions)

    @property
    def _arguments(self) -> str:
        return ", ".join(self.variable.values())

    def _read(self, column: Column) -> str:
        cell = f"row[{column.name!r}], {column.name!r}"
        if column.kind == "category":
            coded = ", coded=True" if column.coded else ""
            words = "" if column.missing is None else f", missing={column.missing_words!r}"
            return f"category_in({cell}{coded}{words})"
        if column.missing:
            cell = f"without({column.missing!r}, row[{column.name!r}]), {column.name!r}"
        mark = ", mark=','" if column.style == "," else ""
        read = f"number_in({cell}{mark})" if column.kind == "number" else f"days_in({cell})"
        if column.missing_numbers:
            read = f"unless({column.missing_numbers!r}, {read})"
        return f"{self._read(self.columns[column.before])} - {read}" if column.before else read

    def _sums(self) -> Iterator[str]:
        formula, kinds = self.rule.formula, self.rule.kinds
        yield "scores = []"
        for k, start in enumerate(formula.intercepts):
            yield f"total = {start!r}"
            for part in formula.terms:
                yield f"# {visible(part.term.name(kinds))}"
                yield f"total += {self._code(part.lowered(k))}"
            yield "scores.append(total)"
        yield "if not all(map(math.isfinite, scores)):"
        yield '    raise ValueError("The values are too large to score.")'
        yield "return scores"

    def probability(self) -> Iterator[str]:
        if not (found := self.rule.formula.calibration):
            return
        if self.rule.objective.n_scores == 1:
            log_odds = f"log_odds = {found.slope!r} * score(row) + {found.offset!r}"
            about = f"The chance of the label to {'flag' if self.rule.target.flags else 'accept'}."
            yield _function(
                "probability(row)",
                about,
                log_odds,
                "return 1 / (1 + math.exp(min(-log_odds, 700)))",
            )
        else:
            odds = f"odds = [math.exp({found.slope!r} * (own - max(scores))) for own in scores]"
            yield _function(
                "probability(row)",
                "The chance of each label.",
                "scores = score(row)",
                odds,
                "return [own / sum(odds) for own in odds]",
            )

    def reasons(self, request: Request) -> Iterator[str]:
        if not isinstance(self.rule.objective, TwoClasses):
            return
        escapes = "<=" if self.rule.target.flags else ">"
        losses = (
            f"    ({self._code(own.lost)}, {self._table(own.texts)}[{self._code(own.which)}]),"
            for own in possible_reasons(self.rule)
        )
        yield _function(
            f"reasons(row, k={request.reasons or 3}, all_reasons={bool(request.all_reasons)})",
            "Up to k reasons for an adverse decision, the weightiest first.",
            f"[{self._arguments}] = cells = _cells(row)",
            f"if not all_reasons and _scores(*cells)[0] {escapes} _cut_off(*cells):",
            "    return []",
            "losses = [",
            *losses,
            "]",
            "losses.sort(key=lambda loss: -loss[0])",
            "return [text for lost, text in losses[:k] if lost > 0]",
        )

    def _table(self, content: object) -> str:
        return self._tables.setdefault(repr(content), f"_TABLE_{len(self._tables) + 1}")

    def _code(self, node: tree.Expression) -> str:
        match node:
            case tree.Constant(value):
                return repr(np.asarray(value).item())
            case tree.Add():
                return f"({' + '.join(map(self._code, tree.chain(node)))})"
            case tree.Multiply(left, right):
                return f"({self._code(left)} * {self._code(right)})"
            case tree.Divide(left, right):
                return f"({self._code(left)} / {self._code(right)})"
            case tree.Codes(column, cases, otherwise):
                arms = (
                    f"{own.item()!r} if {self.variable[column]} in {codes!r} else "
                    for codes, own in cases
                )
                return f"({''.join(arms)}{self._code(otherwise)})"
            case tree.BySign(test, negative, zero, positive):
                return (
                    f"({self._code(positive)} if (test := {self._code(test)}) > 0 else "
                    f"{self._code(negative)} if test < 0 else {self._code(zero)})"
                )
            case tree.Cell(column, fill, within):
                cell = self.variable[column]
                filled = f"({cell} if {cell} == {cell} else {fill!r})"
                return f"min(max({filled}, {within[0]!r}), {within[1]!r})" if within else filled
            case tree.Steps(column, cuts, missing, values):
                cell, given = self.variable[column], values.tolist()
                below = (
                    f"{own!r} if {cell} <= {cut!r} else "
                    for cut, own in zip(cuts, given, strict=False)
                )
                steps = f"{''.join(below)}{given[len(cuts)]!r}"
                return f"({given[missing]!r} if {cell} != {cell} else {steps})"
            case tree.LookUp(column, levels, other, values):
                table = self._table({key: values[level].item() for key, level in levels.items()})
                return f"{table}.get({self.variable[column]}, {values[other].item()!r})"
        raise inexpressible(node, "exported")


def _function(signature: str, about: str, *lines: str) -> str:
    body = [f'"""{about}"""'] if about else []
    body += lines
    return f"def {signature}:\n" + "\n".join(f"    {line}" for line in body)
