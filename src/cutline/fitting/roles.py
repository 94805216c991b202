"""Read the training table, and give each column its role."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cutline.certifying.labels import find_target
from cutline.errors import CutlineError
from cutline.fitting.options import FitOptions
from cutline.progress import notes
from cutline.rule.target import Target
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column, find_columns
from cutline.tables.hashing import cell_keys
from cutline.tables.opening import open_source
from cutline.tables.options import ReadOptions
from cutline.tables.reading import read_table
from cutline.tables.table import Table

_ROWS_JUDGED = 10_000
_ROW_NUMBER_NAME = re.compile(
    r".*[a-z](ID|Id|No|Nr)|(?i:(.*[ _.-])?(id|no\.?|nr\.?|key|#)|index|row|rownames|unnamed: 0)"
)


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
    single = [str(name) for name in (target, options.group, options.weight) if name is not None]
    source = open_source(data, form, single)

    def find(given: Any) -> list[str]:
        return find_columns(_as_names(given), source.names, source.name)

    [target], groups, weights = find(target), find(options.group), find(options.weight)
    ignored, categorical = find(options.ignore), find(options.categorical)
    if len({target, *groups, *weights}) < len(single) or target in ignored:
        raise CutlineError("--target, --group, --weight and --ignore must name different columns.")
    inputs = [name for name in source.names if name not in {target, *groups, *weights, *ignored}]
    known = [Column(name, "category", coded=True) for name in groups]
    known += [Column(name, "number") for name in weights]
    codes = [name for name in categorical if name != target]
    table = read_table(
        source, form, known=known, infer=[target, *inputs], categorical=codes, verbatim=[target]
    )

    filled = [name for name in inputs if table.columns[name].kind != "ignored"]
    unnamed_first = source.names[:1] if source.names[0] == "1" and "2" not in source.names else []
    identifiers = _identifiers(table, filled, categorical, unnamed_first)
    used = {name for name in filled if name not in identifiers}
    if not used:
        raise CutlineError(f"{source.name} has no column from which to predict {target!r}.")
    columns = tuple(
        table.columns[name] if name in used else Column(name, "ignored")
        for name in source.names
        if name != target
    )
    roles = Roles(
        Target(table.columns[target]), columns, next(iter(groups), None), next(iter(weights), None)
    )
    table = table.for_many_passes(roles.needed)
    _note_row_counters(table, roles.inputs)
    task = options.task or ("classify" if target in categorical else None)
    found = find_target(table, target, task)
    options.check_fits_target(len(found.labels))
    return table, replace(
        roles, target=found if options.accept is None else found.accepting(options.accept)
    )


def _as_names(given: Any) -> list[str]:
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return [str(name) for name in (given if several else [given])]


def _identifiers(
    table: Table, inputs: list[str], categorical: list[str], unnamed: list[str]
) -> list[str]:
    """Text that is nearly always different, and whole numbers that are named as row numbers."""
    suspects = [
        name
        for name in inputs
        if name not in categorical
        and (
            table.columns[name].kind == "category"
            or name in unnamed
            or _ROW_NUMBER_NAME.fullmatch(name)
        )
    ]
    if not suspects:
        return []
    head = table.head(suspects, _ROWS_JUDGED)
    found = [name for name in suspects if _identifies(head, name)]
    for name in found:
        notes.warning("Ignored column %r, which looks like an identifier.", name)
    return found


def _note_row_counters(table: Table, inputs: list[str]) -> None:
    """Under an ordinary name, only the user knows whether such a column means anything."""
    if len(inputs) > 1 and table.in_memory and table.rows >= 50:
        for name, cells in table.head(inputs[:3], _ROWS_JUDGED).numbers.items():
            if (np.diff(cells) == 1).all():
                notes.warning("Column %r counts the rows. If that is all, --ignore it.", name)


def _identifies(rows: Chunk, name: str) -> bool:
    present = ~rows.is_missing(name)
    if name in rows.numbers and (rows.numbers[name][present] % 1).any():
        return False
    return (
        present.sum() >= 10 and len(np.unique(cell_keys(rows, name)[present])) > 0.9 * present.sum()
    )
