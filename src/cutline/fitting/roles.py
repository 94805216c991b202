"""Read the training table, and give each column its role."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from cutline.certifying.labels import find_target
from cutline.certifying.names import names_a_key
from cutline.certifying.probe import likeliest_keys
from cutline.errors import CutlineError
from cutline.fitting.left_out import IDENTIFIER, left_out, note_left_out
from cutline.fitting.options import FitOptions, as_list
from cutline.rule.target import Target
from cutline.tables.columns import Column, find_columns
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.table import Table

_NAMING_FLAGS = ("group", "weight", "ignore", "categorical", "only", "use")


@dataclass(frozen=True)
class Roles:
    target: Target
    columns: tuple[Column, ...]
    """All but the target. Those that are no input are of the kind `ignored`."""
    group: str | None
    weight: str | None
    wanted: frozenset[str]
    """The inputs that the user named."""

    @property
    def inputs(self) -> list[str]:
        return [column.name for column in self.columns if column.kind != "ignored"]

    @property
    def numeric_inputs(self) -> list[str]:
        return [column.name for column in self.columns if column.kind in ("number", "date")]

    @property
    def needed(self) -> list[str]:
        return [self.target.name, *self.inputs, *filter(None, (self.group, self.weight))]

    def without_keys(self, keys: Collection[str]) -> "Roles":
        """With text and identifiers among `keys` left out, unless wanted or the only inputs."""
        names = [
            column.name
            for column in self.columns
            if column.name in keys and column.name not in self.wanted
            if column.kind == "category" or (column.kind == "number" and names_a_key(column.name))
        ]
        if len(names) == len(self.inputs):
            return self
        for name in names:
            note_left_out(name, IDENTIFIER)
        columns = (Column(c.name, "ignored") if c.name in names else c for c in self.columns)
        return replace(self, columns=tuple(columns))


def read_training_table(
    data: Any, target: str, options: FitOptions, read_options: ReadOptions
) -> tuple[Table, Roles]:
    asked = [str(name) for name in (target, options.group, options.weight) if name is not None]
    source = open_source(data, read_options, asked)
    [target], groups, weights, ignored, codes, only, use = (
        find_columns(as_list(given), source.names, source.name)
        for given in (target, *(getattr(options, flag) for flag in _NAMING_FLAGS))
    )
    special = {target, *groups, *weights}
    if len(special) < len(asked) or target in ignored:
        raise CutlineError("--target, --group, --weight and --ignore must name different columns.")
    if clash := [name for name in (*only, *use) if name in special or name in ignored]:
        raise CutlineError(f"Column {clash[0]!r} is given as an input, and as something else too.")
    offered = {*only, *use} if only else set(source.names).difference(ignored)
    inputs = [name for name in source.names if name in offered and name not in special]
    others = [name for name in source.names if name not in offered and name not in special]
    others = [] if options.independent else likeliest_keys(others)
    known = [Column(name, "category", coded=True) for name in groups]
    known += [Column(name, "number") for name in weights]
    known += [Column(name, "ignored") for name in others]
    table = read_table(
        source,
        read_options,
        known=known,
        infer=[target, *inputs],
        categorical=set(codes).intersection(inputs),
        verbatim=[target, *filter(names_a_key, inputs + others)],
    )

    wanted = frozenset([*only, *use, *codes])
    filled = [name for name in inputs if table.columns[name].kind != "ignored"]
    table = table.ignoring(left_out(table, filled, wanted))
    used = {name: table.columns[name] for name in filled if table.columns[name].kind != "ignored"}
    if not used:
        raise CutlineError(f"{source.name} has no column from which to predict {target!r}.")
    columns = tuple(
        used.get(name, Column(name, "ignored")) for name in source.names if name != target
    )
    table = table.for_many_passes([*special, *used])
    found = _target(table, target, options, is_coded=target in codes)
    group, weight = next(iter(groups), None), next(iter(weights), None)
    return table, Roles(found, columns, group, weight, wanted)


def _target(table: Table, name: str, options: FitOptions, is_coded: bool) -> Target:
    accept, reject = options.sides
    has_labels = is_coded or len(accept + reject) > 1
    found = find_target(table, name, options.task or ("classify" if has_labels else None))
    found = found.with_sides(accept, reject) if accept and found.labels else found
    options.check_fits(found.objective)
    return found
