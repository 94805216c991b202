"""Rows on every edge and fallback of a rule, with their right results."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np
import polars as pl

from cutline.applying.results import predictions
from cutline.applying.scoring import Asked
from cutline.applying.writing import is_csv, kept_as_text
from cutline.errors import CutlineError
from cutline.exports.request import Request
from cutline.progress import unnoted
from cutline.rule.formula import Formula
from cutline.rule.training import Profile
from cutline.tables.cells.dates import SECONDS_PER_DAY
from cutline.tables.columns import Column, distinct_names
from cutline.tables.options import ReadOptions
from cutline.terms.categories import Categories
from cutline.terms.products import Product
from cutline.terms.ranges import Ranges

_TRIED, _MIXED, _CLOSEST = 5000, 100, 40
_SOME_DAY = 20_000.0


def cases_to_check(request: Request, file_format: str) -> pl.DataFrame:
    """Each edge in a row of its own, random mixes of them, and the mixes nearest to the cut-off."""
    rule, rng = request.rule, np.random.default_rng(0)
    edges = {
        c.name: _edges(rule.formula, c, rule.training.profiles.get(c.name, Profile()))
        for c in request.inputs
    }
    if not edges:
        raise CutlineError("This rule uses no column, so it has no cases to check.")
    alone = sum(map(len, edges.values()))
    picks = {name: rng.integers(len(own), size=alone + _TRIED) for name, own in edges.items()}
    first = 0
    for name, own in edges.items():
        picks[name][first : first + len(own)] = np.arange(len(own))
        first += len(own)
    inputs = pl.DataFrame([edges[name].gather(own) for name, own in picks.items()])
    inputs = _with_dates(inputs, request.inputs)
    results = _results(request, inputs)
    kept = np.arange(alone + _MIXED)
    if len(rule.target.labels) == 2:
        margins = np.abs(results["score"] - results.get_column("cut_off", default=rule.threshold))
        kept = np.union1d(kept, np.argsort(np.asarray(margins), kind="stable")[:_CLOSEST])
    number = pl.Series("case", np.arange(1, len(kept) + 1))
    expected = [own.gather(kept).alias(f"expected_{own.name}") for own in results]
    columns = [*inputs[kept], number, *expected]
    names = distinct_names(own.name for own in columns)
    cases = pl.DataFrame(dict(zip(names, columns, strict=True)))
    if is_csv(file_format):
        _check_fit_for_csv(cases)
    return cases


def _check_fit_for_csv(cases: pl.DataFrame) -> None:
    """A case is wrong if its text is altered, and unaltered it could be run as a formula."""
    for cells in (pl.Series(cases.columns), *(own for own in cases if own.dtype == pl.String)):
        if len(altered := cells.filter(kept_as_text(cells) != cells)):
            raise CutlineError(
                f"The cases hold {altered[0]!r}, which a spreadsheet could run or misread if it "
                "came from CSV. Give --cases a name that ends in .parquet or .xlsx."
            )


def _results(request: Request, inputs: pl.DataFrame) -> pl.DataFrame:
    asked = Asked(request.reasons, request.all_reasons, request.probability)
    with unnoted():
        runs = predictions(request.rule, inputs, ReadOptions(), asked, (), "allow", "parquet")
        return pl.concat(list(runs))


def _edges(formula: Formula, column: Column, profile: Profile) -> pl.Series:
    if column.kind == "category":
        [term] = [own for own in formula.categories if own.column == column.name]
        return pl.Series(column.name, _categories(term, column.coded), pl.String)
    marks = sorted({*_marks(formula, column.name), *(profile.within or ())} or {_SOME_DAY})
    if is_date := column.kind == "date":
        marks = [round(mark * SECONDS_PER_DAY) / SECONDS_PER_DAY for mark in marks]
    reach = marks[-1] - marks[0] or max(abs(marks[0]), 1.0)
    others = [marks[0] - reach, marks[-1] + reach, *((a + b) / 2 for a, b in pairwise(marks))]
    for mark in marks:
        step = 1.0 if is_date else float(f"{max(abs(mark), reach) / 1e6:.0e}")
        others += [mark - step, mark + step]
    others = [float(round(own)) if is_date else float(f"{own:.12g}") for own in others]
    return pl.Series(column.name, [*sorted({*marks, *others}), None], pl.Float64)


def _marks(formula: Formula, name: str) -> Iterator[float]:
    """The values at which a numeric column's treatment changes."""
    for part in (*formula.terms, *formula.cut_off_terms):
        for term in part.term.simple_terms:
            if isinstance(term, Ranges) and term.column == name:
                yield from chain(term.cuts, term.tops, term.blanks, *term.codes)
            elif isinstance(term, Product):
                yield from (factor.fill for factor in term.factors if factor.column == name)


def _categories(term: Categories, coded: bool) -> list[Any]:
    named = [value for group in term.groups for value in group if value]
    if coded:
        return [*named, "987654321", None]
    return [*named, *(f" {value.swapcase()} " for value in named), "never seen", "N/A", "", None]


def _with_dates(inputs: pl.DataFrame, columns: list[Column]) -> pl.DataFrame:
    """Days since 1970, or before another column, as dates."""
    dates = [column for column in columns if column.kind == "date"]
    days = (
        pl.col(c.before).fill_null(_SOME_DAY) - pl.col(c.name) if c.before else pl.col(c.name)
        for c in dates
    )
    seconds = ((own * SECONDS_PER_DAY).round().cast(pl.Int64) for own in days)
    table = inputs.with_columns(
        pl.from_epoch(own, "s").alias(c.name) for own, c in zip(seconds, dates, strict=True)
    )
    whole_days = [
        c.name for c in dates if (table[c.name].dt.epoch("s") % SECONDS_PER_DAY == 0).all()
    ]
    return table.with_columns(table[name].dt.date() for name in whole_days)
