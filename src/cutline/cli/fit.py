"""cutline fit"""

from pathlib import Path

from cutline.cli.flags import Caps, Costs, Guarantee, Labels, Reading, flags, merged
from cutline.cli.shared import Data, Json, Output, Report, print_json, print_text
from cutline.fitting.options import ColumnOptions, HoldoutOptions, ShapeOptions

_Columns = flags(ColumnOptions, "Columns", 4)
_Shape = flags(ShapeOptions, "The rule's shape", 5)
_Holdout = flags(HoldoutOptions, "The tested rows", 6)


def run(
    data: Data,
    /,
    *,
    target: str | None = None,
    output: Output = None,
    report: Report = None,
    spec: Path | None = None,
    json: Json = False,
    labels: Labels = None,
    costs: Costs = None,
    caps: Caps = None,
    columns: _Columns = None,  # type: ignore[valid-type]
    shape: _Shape = None,  # type: ignore[valid-type]
    holdout: _Holdout = None,  # type: ignore[valid-type]
    testing: Guarantee = None,
    reading: Reading = None,
) -> None:
    """Learn a rule from a table, and certify it on rows that it never saw.

    Parameters
    ----------
    target
        The column to predict. Columns without a header are named 1, 2, ...
    output
        Save the rule in this file.
    spec
        A TOML file of these options, and of each column's trend, cuts and groups.
    """
    from cutline.cli.summary import summary, with_figures
    from cutline.jobs.fit import run_fit

    typed = merged(labels, costs, caps, columns, shape, holdout, testing, reading)
    tested = run_fit(data, target, output, report, spec, typed)
    if json:
        print_json(with_figures(summary(tested.rule), tested))
    else:
        print_text(tested.rule)
