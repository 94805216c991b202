"""`cutline.fit`: a table in, a certified rule out."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, cast

from cutline.certifying.certify import Tested
from cutline.errors import CutlineError
from cutline.fitting.job import fit_rule
from cutline.fitting.options import FIT_GROUPS, FitOptions
from cutline.fitting.spec_file import read_spec
from cutline.front import Rule
from cutline.jobs.saving import Flags, saved
from cutline.keywords import picked, takes
from cutline.output import PathLike, check_outputs
from cutline.report.command import command_line
from cutline.tables.labelled import is_column_of_values, with_target
from cutline.tables.options import ReadOptions


@takes(*FIT_GROUPS, ReadOptions)
def fit(
    table: Any,
    target: Any = None,
    *,
    output: PathLike | None = None,
    report: PathLike | None = None,
    spec: PathLike | Mapping[str, Any] | None = None,
    **flags: Any,
) -> Rule:
    """Learn a rule that predicts the column `target`, and certify it on rows that it never saw.

    `table` is a path, or a pandas, Polars or Arrow frame. As in `fit(X, y)`, `target` may also be
    an array or a series, and the table then an array too. The rule is saved at `output`, and a page
    about it at `report`. `spec` is a TOML file or a dict of these keywords, which those given here
    override.
    """
    return cast(Rule, run_fit(table, target, output, report, spec, flags).rule)


def run_fit(table: Any, target: Any, output: Any, report: Any, spec: Any, flags: Flags) -> Tested:
    if is_column_of_values(target):
        table, target = with_target(table, target)
    given = {"target": target, "output": output, "report": report}
    known = [*given, *(field.name for field in (*fields(FitOptions), *fields(ReadOptions)))]
    stated, entries = read_spec({} if spec is None else spec, known)
    flags = stated | flags | {key: own for key, own in given.items() if own is not None}
    target, output, report = map(flags.get, given)
    if target is None:
        raise CutlineError("Give --target: the column to predict.")
    options, reading = picked(FitOptions, flags), picked(ReadOptions, flags)
    check_outputs([output, report], [table, options.test, spec])
    tested = fit_rule(table, target, options, reading, entries)
    named = {"target": target, "spec": spec}
    return saved(tested, output, report, command_line("fit", [table], named, options, reading))
