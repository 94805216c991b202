"""`cutline.fit`: a table in, a certified rule out."""

import os
from contextlib import ExitStack
from dataclasses import fields
from typing import Any

from cutline.fitting.job import fit_rule
from cutline.fitting.options import FitOptions
from cutline.front import Rule
from cutline.output import check_outputs, replacing
from cutline.rule.file import to_json
from cutline.tables.options import ReadOptions

PathLike = str | os.PathLike[str]


def fit(
    table: Any,
    target: str,
    *,
    output: PathLike | None = None,
    report: PathLike | None = None,
    **options: Any,
) -> Rule:
    """Learn a rule that predicts the column `target`, and certify it on rows that it never saw.

    `table` is a path or a pandas, Polars or Arrow frame. Every flag of `cutline fit` is a keyword
    here, with `_` for `-`. The rule is saved at `output`, and a page about it at `report`.
    """
    read_options = ReadOptions(
        **{f.name: options.pop(f.name) for f in fields(ReadOptions) if f.name in options}
    )
    settings = FitOptions(**options)
    check_outputs([output, report], [table, settings.test])
    fitted = fit_rule(table, target, settings, read_options)
    contents = [] if output is None else [(output, to_json(fitted.rule))]
    if report is not None:
        from cutline.report.command import command_line
        from cutline.report.page import page

        contents.append(
            (report, page(fitted, command_line(table, target, settings, read_options)).encode())
        )
    with ExitStack() as drafts:  # Neither file is replaced unless both can be written.
        for path, content in contents:
            file = drafts.enter_context(replacing(path))
            file.write(content)
            file.flush()
    return fitted.rule
