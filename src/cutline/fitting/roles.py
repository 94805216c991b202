"""Read the training table, and give each column its role."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from typing import Any

from msgspec.structs import replace as change

from cutline.arguments import as_list
from cutline.certifying.labels import find_target
from cutline.certifying.names import names_a_key
from cutline.certifying.probe import likeliest_keys
from cutline.certifying.scope import check_time_column
from cutline.errors import CutlineError, listing
from cutline.fitting.left_out import IDENTIFIER, left_out, note_left_out
from cutline.fitting.options import FitOptions
from cutline.fitting.periods import as_days_before
from cutline.progress import notes
from cutline.rule.goal import Goal
from cutline.rule.target import Sides, Target
from cutline.tables.columns import Column, find_columns
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.source import Source
from cutline.tables.table import Table


@dataclass(frozen=True)
class Roles:
    """The part that each column of the training table plays."""

    target: Target
    columns: tuple[Column, ...]
    """All but the target. Those that the rule need not read are of the kind `ignored`."""
    goal: Goal
    groups: tuple[str, ...]
    weight: str | None
    time: str | None
    by: str | None
    wanted: frozenset[str]
    """The inputs that the user named, as such or as amounts."""

    @property
    def inputs(self) -> list[str]:
        return [column.name for column in self.columns if column.is_input]

    @property
    def numeric_inputs(self) -> list[str]:
        return [c.name for c in self.columns if c.is_input and c.kind != "category"]

    @property
    def needed(self) -> list[str]:
        others = (*self.groups, *self.goal.columns, self.weight, self.time, self.by)
        return list(dict.fromkeys([self.target.name, *self.inputs, *filter(None, others)]))

    def without_keys(self, keys: Collection[str]) -> "Roles":
        """The roles with text and identifiers among `keys` left out.

        One stays if the user named it, or if no input would be left.
        """
        names = [
            column.name
            for column in self.columns
            if column.is_input and column.name in keys and column.name not in self.wanted
            if column.kind == "category" or (column.kind == "number" and names_a_key(column.name))
        ]
        if len(names) >= len(self.inputs):
            return self
        for name in names:
            note_left_out(name, IDENTIFIER)
        columns = (Column(c.name, "ignored") if c.name in names else c for c in self.columns)
        return replace(self, columns=tuple(columns))


@dataclass(frozen=True)
class _Named:
    """The columns that each option names, as the table spells them."""

    target: str
    group: list[str]
    weight: list[str]
    time: list[str]
    by: list[str]
    ignore: list[str]
    categorical: list[str]
    numeric: list[str]
    only: list[str]
    use: list[str]

    @classmethod
    def of(cls, source: Source, target: str, options: FitOptions) -> "_Named":
        given = [target, *(getattr(options, field.name) for field in fields(cls)[1:])]
        [target], *others = (find_columns(as_list(n), source.names, source.name) for n in given)
        return cls(target, *others)

    def __post_init__(self) -> None:
        roles = [self.target, *self.group, *self.weight, *self.time]
        if len({*roles, *self.by}) < len(roles + self.by) or self.target in self.ignore:
            raise CutlineError(
                "--target, --group, --weight, --time, --by and --ignore must name different "
                "columns."
            )
        if both := set(self.numeric).intersection(self.categorical):
            raise CutlineError(f"{min(both)!r} is under both --numeric and --categorical.")
        if clash := [name for name in self.only + self.use if name in roles + self.ignore]:
            raise CutlineError(
                f"Column {clash[0]!r} is given as an input, and as something else too."
            )

    @property
    def special(self) -> list[str]:
        """The columns with a role that keeps them from being inputs."""
        by = [name for name in self.by if name not in self.only + self.use]
        return [self.target, *self.group, *self.weight, *self.time, *by]

    def inputs(self, names: list[str]) -> list[str]:
        offered = {*self.only, *self.use} if self.only else set(names).difference(self.ignore)
        return [name for name in names if name in offered.difference(self.special)]


def read_training_table(
    data: Any, target: str, options: FitOptions, read_options: ReadOptions
) -> tuple[Table, Roles]:
    """The table with its columns typed, and the role of each."""
    asked = as_list([target, *as_list(options.group), *as_list(options.weight)])
    source = open_source(data, read_options, [*asked, *as_list(options.numeric)])
    named = _Named.of(source, target, options)
    goal, inputs = _spelt(options.goal, source, named), named.inputs(source.names)
    table = _read(source, read_options, named, inputs, goal.columns, options.independent)
    time, weight, by = (next(iter(own), None) for own in (named.time, named.weight, named.by))
    for name in (*goal.columns, *set(named.numeric).intersection(inputs)):
        if table.columns[name].kind != "number":
            use = "give a cost" if name in goal.columns else "be --numeric"
            raise CutlineError(f"Column {name!r} must hold numbers to {use}.")
    if time:
        check_time_column(table, time)
    wanted = frozenset([*named.only, *named.use, *named.categorical, *goal.columns])
    filled = [name for name in inputs if table.columns[name].kind != "ignored"]
    table = as_days_before(table, filled, time)
    table = table.retyped(Column(name, "ignored") for name in left_out(table, filled, wanted))
    used = {name: table.columns[name] for name in filled if table.columns[name].kind != "ignored"}
    if not used:
        raise CutlineError(f"{source.name} has no column from which to predict {named.target!r}.")
    aside = {name: change(table.columns[name], aside=True) for name in named.time + goal.columns}
    read = aside | used
    columns = tuple(read.get(n, Column(n, "ignored")) for n in source.names if n != named.target)
    table = table.for_many_passes([*named.special, *read])
    found = _target(table, named.target, options, is_coded=named.target in named.categorical)
    return table, Roles(found, columns, goal, tuple(named.group), weight, time, by, wanted)


def _spelt(goal: Goal, source: Source, named: _Named) -> Goal:
    """The goal with the table's spelling of its amounts."""
    try:
        names = find_columns(goal.columns, source.names, source.name)
    except CutlineError as error:
        raise CutlineError(f"A cost is a number, a COLUMN or NUMBER*COLUMN, but {error}") from None
    others = {*named.special, *named.categorical}.difference(named.weight)
    if clash := others.intersection(names):
        raise CutlineError(f"Column {min(clash)!r} is given as a cost, and as something else too.")
    return goal.respelt(names)


def _read(
    source: Source,
    read_options: ReadOptions,
    named: _Named,
    inputs: list[str],
    amounts: list[str],
    independent: bool,
) -> Table:
    """The table of the columns that have a role, and of others that may be keys."""
    taken = {*inputs, *named.special, *amounts}
    others = [] if independent else likeliest_keys([n for n in source.names if n not in taken])
    coded = [name for name in named.group + named.by if name not in inputs]
    known = [Column(name, "category", coded=True) for name in coded]
    known += [Column(name, "number") for name in named.weight]
    known += [Column(name, "ignored") for name in others]
    only_amounts = [name for name in amounts if name not in inputs + named.weight]
    return read_table(
        source,
        read_options,
        known=known,
        infer=[named.target, *inputs, *named.time, *only_amounts],
        categorical=set(named.categorical).intersection(inputs),
        inputs=set(inputs).difference(amounts, named.numeric),
        verbatim=[named.target, *filter(names_a_key, inputs + others)],
    )


def _note_unnamed(target: Target, sides: Sides) -> None:
    """Name the labels that fell to one side by default, as a loan that is still running would."""
    rest = target.labels[0 if sides.high else 1].members
    if len(rest) > 1 and not sides.flags:
        verb, flag = ("rejected", "--reject") if sides.high else ("accepted", "--accept")
        notes.warning(
            "Counted %s as one class, to be %s. To leave some of them out, name the rest with %s.",
            listing(label.text for label in rest),
            verb,
            flag,
        )


def _target(table: Table, name: str, options: FitOptions, is_coded: bool) -> Target:
    sides = options.sides
    has_labels = is_coded or sides.named > 1
    found = find_target(table, name, options.task or ("classify" if has_labels else None))
    found = found.with_sides(sides) if sides.named and found.labels else found
    if found.labels and not found.leaves_others_out:
        _note_unnamed(found, sides)
    options.check_fits(found.objective)
    return found
