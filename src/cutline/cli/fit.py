"""cutline fit"""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from cutline.cli.shared import Data, Json, print_json, print_text
from cutline.fitting.options import ColumnOptions, GoalOptions, GuaranteeOptions, ShapeOptions
from cutline.tables.options import ReadOptions


def _flags(options: type, heading: str, **parsing: Any) -> Any:
    """The options as flags under a heading. They arrive as a dict of just those that were typed.

    A spec can then fill in the others, and be overridden even by a flag at its default.
    """
    typed = type(options.__name__, (options,), {"__new__": lambda _, **given: given})
    typed.__doc__ = options.__doc__
    return Annotated[
        typed | None, Parameter(name="*", group=Group.create_ordered(heading), **parsing)
    ]


_Goal = _flags(GoalOptions, "What mistakes cost")
_Columns = _flags(ColumnOptions, "Columns")
_Shape = _flags(ShapeOptions, "The rule's shape")
_Guarantee = _flags(GuaranteeOptions, "The guarantee")
_Reading = _flags(ReadOptions, "Reading files", negative_bool="no-", negative=None)


def run(
    data: Data,
    /,
    *,
    target: str | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    report: Path | None = None,
    spec: Path | None = None,
    json: Json = False,
    goal: _Goal = None,  # type: ignore[valid-type]
    columns: _Columns = None,  # type: ignore[valid-type]
    shape: _Shape = None,  # type: ignore[valid-type]
    guarantee: _Guarantee = None,  # type: ignore[valid-type]
    reading: _Reading = None,  # type: ignore[valid-type]
) -> None:
    """Learn a rule from a table, and certify it on rows that it never saw.

    Parameters
    ----------
    target
        The column to predict. Columns without a header are named 1, 2, ...
    output
        Save the rule in this file.
    report
        Write one HTML page about the rule for a reviewer.
    spec
        A TOML file of these options, and of each column's trend, cuts and groups.
    """
    from cutline.cli.summary import summary
    from cutline.main_job import fit

    flags: dict[str, Any] = {}
    for typed in (goal, columns, shape, guarantee, reading):
        flags |= typed or {}
    rule = fit(data, target, output=output, report=report, spec=spec, **flags)
    if json:
        print_json(summary(rule))
    else:
        print_text(rule)
