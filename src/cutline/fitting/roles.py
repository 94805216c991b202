"""Read the training table, and give each column its role."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from cutline.certifying.labels import find_target
from cutline.errors import CutlineError
from cutline.fitting.identifiers import find_identifiers
from cutline.fitting.options import FitOptions
from cutline.rule.target import Target
from cutline.tables.columns import Column, find_columns
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.table import Table


@dataclass(frozen=True)
class Roles:
    target: Target
    columns: tuple[Column, ...]
    """All but the target. Those that are no input are of the kind `ignored`."""
    group: str | None
    weight: str | None

    @property
    def inputs(self) -> list[str]:
        return [column.name for column in self.columns if column.kind != "ignored"]

    @property
    def needed(self) -> list[str]:
        return [self.target.name, *self.inputs, *filter(None, (self.group, self.weight))]


def read_training_table(
    data: Any, target: str, options: FitOptions, form: ReadOptions
) -> tuple[Table, Roles]:
    asked = [str(name) for name in (target, options.group, options.weight) if name is not None]
    source = open_source(data, form, asked)
    [target], groups, weights, ignored, codes = (
        find_columns(_as_names(given), source.names, source.name)
        for given in (target, options.group, options.weight, options.ignore, options.categorical)
    )
    special = {target, *groups, *weights}
    if len(special) < len(asked) or target in ignored:
        raise CutlineError("--target, --group, --weight and --ignore must name different columns.")
    inputs = [name for name in source.names if name not in special and name not in ignored]
    known = [Column(name, "category", coded=True) for name in groups]
    known += [Column(name, "number") for name in weights]
    categorical = set(codes).intersection(inputs)
    table = read_table(
        source,
        form,
        known=known,
        infer=[target, *inputs],
        categorical=categorical,
        verbatim=[target],
    )

    used = _usable(table, inputs, categorical, target)
    if not used:
        raise CutlineError(f"{source.name} has no column from which to predict {target!r}.")
    columns = tuple(
        used.get(name, Column(name, "ignored")) for name in source.names if name != target
    )
    table = table.for_many_passes([*special, *used])
    found = _target(table, target, options, is_coded=target in codes)
    return table, Roles(found, columns, next(iter(groups), None), next(iter(weights), None))


def _as_names(given: Any) -> list[str]:
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return [str(name) for name in (given if several else [given])]


def _usable(
    table: Table, inputs: list[str], categorical: set[str], target: str
) -> dict[str, Column]:
    filled = [name for name in inputs if table.columns[name].kind != "ignored"]
    identifiers = find_identifiers(table, filled, target, categorical)
    return {name: table.columns[name] for name in filled if name not in identifiers}


def _target(table: Table, name: str, options: FitOptions, is_coded: bool) -> Target:
    found = find_target(table, name, options.task or ("classify" if is_coded else None))
    options.check_fits_target(len(found.labels))
    return found if options.accept is None else found.accepting(options.accept)
