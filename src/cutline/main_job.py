"""`cutline.fit`: a table in, a certified rule out."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import fields
from typing import Any

from cutline.errors import CutlineError
from cutline.fitting.job import fit_rule
from cutline.fitting.options import FitOptions
from cutline.fitting.spec_file import read_spec
from cutline.front import Rule
from cutline.output import check_outputs, replacing
from cutline.rule.file import to_json
from cutline.tables.options import ReadOptions

PathLike = str | os.PathLike[str]


def fit(
    table: Any,
    target: str | None = None,
    *,
    output: PathLike | None = None,
    report: PathLike | None = None,
    spec: PathLike | Mapping[str, Any] | None = None,
    **options: Any,
) -> Rule:
    """Learn a rule that predicts the column `target`, and certify it on rows that it never saw.

    `table` is a path or a pandas, Polars or Arrow frame. Every flag of `cutline fit` is a keyword
    here, with `_` for `-`. The rule is saved at `output`, and a page about it at `report`. `spec`
    is a TOML file or a dict of these keywords, which those given here override.
    """
    reading = [field.name for field in fields(ReadOptions)]
    known = ["target", "output", "report", *reading, *(field.name for field in fields(FitOptions))]
    stated, entries = read_spec({} if spec is None else spec, known)
    given = {"target": target, "output": output, "report": report}
    options = stated | options | {key: own for key, own in given.items() if own is not None}
    target, output, report = (options.pop(key, None) for key in given)
    if target is None:
        raise CutlineError("Give --target: the column to predict.")
    read_options = ReadOptions(**{key: options.pop(key) for key in reading if key in options})
    settings = FitOptions(**options)
    check_outputs([output, report], [table, settings.test, spec])
    fitted = fit_rule(table, target, settings, read_options, entries)
    contents = [] if output is None else [(output, to_json(fitted.rule))]
    if report is not None:
        from cutline.report.command import command_line
        from cutline.report.page import page

        command = command_line(table, target, settings, read_options, spec)
        contents.append((report, page(fitted, command).encode()))
    with ExitStack() as drafts:  # Neither file is replaced unless both can be written.
        for path, content in contents:
            file = drafts.enter_context(replacing(path))
            file.write(content)
            file.flush()
    return fitted.rule
