"""Gather what flags and the spec ask of a card, and check it against itself and the table."""

import math
import operator
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import get_args

import numpy as np

from cutline.arguments import as_list, whole
from cutline.errors import CutlineError, listing
from cutline.families.card.spec import CardSpec, ColumnSpec, Trend
from cutline.figures import exact
from cutline.fitting.options import FitOptions
from cutline.fitting.spec_file import ColumnEntry
from cutline.fitting.survey import Survey
from cutline.tables.cells.text import fold
from cutline.tables.chunk import Chunk
from cutline.tables.columns import find_columns
from cutline.terms.learning import CARDS

_TRENDS = {"up": "never falls", "down": "never rises", "free": "may turn freely"}


def card_spec(survey: Survey, options: FitOptions, entries: Mapping[str, ColumnEntry]) -> CardSpec:
    """All that flags and the spec ask of a card.

    A flag overrides the spec's trend, and adds to its special codes.
    """
    columns = {}
    for given, entry in entries.items():
        name = _input(survey, given, f"The spec's entry columns.{given}")
        columns[name] = _checked(survey, name, entry)
    for name, trend in _trends(survey, options).items():
        columns[name] = replace(columns.get(name, ColumnSpec()), trend=trend)
    for given in as_list(options.special):
        names, code = _special(survey, given)
        for name in names:
            own = columns.get(name, ColumnSpec())
            columns[name] = replace(own, special=(*own.special, code))
    spec = CardSpec(
        options.features != "bins",
        _limit(options.max_terms, "--max-terms", 1),
        _limit(options.max_columns, "--max-columns", 1),
        _limit(options.max_pairs, "--max-pairs", 0),
        {name: own for name, own in columns.items() if own != ColumnSpec()},
    )
    _check_room(spec)
    if spec.is_shaped:
        _check_is_card(spec, options, survey)
    return spec


def in_words(spec: CardSpec) -> Iterator[str]:
    """All that is asked of the card, for the report."""
    sizes = {"terms": spec.max_terms, "columns": spec.max_columns, "pairs": spec.max_pairs}
    yield from (f"At most {most} {what}." for what, most in sizes.items() if most is not None)
    for name, own in spec.columns.items():
        if own.trend:
            yield f"As {name} grows, the score {_TRENDS[own.trend]}."
        if own.cuts:
            yield f"{name} is cut at {'; '.join(map(exact, own.cuts))}."
        if own.groups:
            yield f"{name} has the groups {'; '.join(map(', '.join, own.groups))}."
        if own.special:
            yield f"In {name}, these are codes: {'; '.join(map(exact, own.special))}."


def stated_reasons(survey: Survey, entries: Mapping[str, ColumnEntry]) -> dict[str, str]:
    return {_input(survey, name, ""): own.reason for name, own in entries.items() if own.reason}


def _limit(value: int | None, flag: str, least: int) -> int | None:
    return None if value is None else whole(value, flag, least)


def _input(survey: Survey, given: str, entry: str) -> str:
    """The table's spelling of the column that an entry names, which must be an input."""
    roles = survey.roles
    try:
        [name] = find_columns([given], [roles.target.name, *(c.name for c in roles.columns)], "it")
    except CutlineError as error:
        raise CutlineError(f"{entry} does not fit the table: {error}") from None
    if name not in roles.inputs:
        raise CutlineError(f"{entry} names {name!r}, which is no input. To make it one, --use it.")
    return name


def _trends(survey: Survey, options: FitOptions) -> dict[str, Trend]:
    trends: dict[str, Trend] = {}
    for trend in get_args(Trend):
        for given in as_list(getattr(options, trend)):
            name = _input(survey, given, f"--{trend} {given}")
            if trends.setdefault(name, trend) != trend:
                raise CutlineError(f"Column {name!r} is under both --{trends[name]} and --{trend}.")
    return trends


def _special(survey: Survey, given: str) -> tuple[list[str], float]:
    """The columns in which a number is a code, and the number."""
    column, _, text = given.rpartition("=")
    names = survey.roles.numeric_inputs
    if column:
        names = [_input(survey, column, f"--special {given}")]
    try:
        code = float(text)
    except ValueError:
        code = math.nan
    if not math.isfinite(code) or (column and names[0] not in survey.sample.numbers):
        raise CutlineError(f"--special {given} must be a number, or a numeric COLUMN=NUMBER.")
    return names, code


def _checked(survey: Survey, name: str, entry: ColumnEntry) -> ColumnSpec:
    place, is_text = f"The spec's entry columns.{name}", name in survey.sample.texts
    special = tuple(np.atleast_1d(entry.special).tolist())
    for key in ("cuts", "special") if is_text else ("groups",):
        if getattr(entry, key):
            kind = "categories" if is_text else "numbers"
            raise CutlineError(f"{place}.{key} does not fit a column of {kind}.")
    if entry.cuts:
        cells = survey.sample.numbers[name]
        cells = cells[~np.isin(cells, special)]
        for cut in entry.cuts:
            if not ((cells <= cut).any() and (cells > cut).any()):
                raise CutlineError(f"{place}.cuts has {cut:g}, with no training row on one side.")
    groups = tuple(tuple(map(str, group)) for group in entry.groups)
    if groups:
        _check_groups(survey, name, list(chain(*groups)), f"{place}.groups")
    return ColumnSpec(entry.trend, entry.cuts, groups, special)


def _check_groups(survey: Survey, name: str, values: list[str], place: str) -> None:
    keys = list(map(fold, values))
    if twice := [value for value, key in zip(values, keys, strict=True) if keys.count(key) > 1]:
        raise CutlineError(f"{place} lists {twice[0]!r} twice.")
    known = survey.table.chunks([name]).total(partial(_keys, name=name), operator.or_)
    if absent := [value for value, key in zip(values, keys, strict=True) if key not in known]:
        raise CutlineError(
            f"{place} lists {absent[0]!r}, which no row has. Rows have {listing(sorted(known))}."
        )


def _keys(chunk: Chunk, name: str) -> set[str]:
    return set(map(fold, chunk.texts[name].values))


def _check_room(spec: CardSpec) -> None:
    stated = {name: n for name, own in spec.columns.items() if (n := own.stated_terms)}
    needs = {
        "terms": (sum(stated.values()), spec.max_terms),
        "columns": (len(stated), spec.max_columns),
    }
    for what, (needed, most) in needs.items():
        if most is not None and needed > most:
            raise CutlineError(
                f"The spec's cuts and groups for {listing(stated)} take {needed} {what}, "
                f"and --max-{what} is {most}."
            )


def _check_is_card(spec: CardSpec, options: FitOptions, survey: Survey) -> None:
    asked = "Sizes, trends, cuts, groups and special codes shape a card"
    if (objective := survey.roles.target.objective).n_scores > 1:
        raise CutlineError(f"{asked}, which is for two classes or amounts, not for {objective}.")
    is_auto = options.features == options.learner == "auto"
    if not is_auto and options.features not in CARDS:
        raise CutlineError(f"{asked}. Give --features ramps or bins.")
    if options.learner != "auto" and any(c.trend in ("up", "down") for c in spec.columns.values()):
        raise CutlineError(f"--learner {options.learner} cannot keep to a trend. Leave it out.")
