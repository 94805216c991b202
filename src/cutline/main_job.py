"""`cutline.fit`: a table in, a certified rule out."""

import os
from dataclasses import fields
from typing import Any

from cutline.fitting.job import fit_rule
from cutline.fitting.options import FitOptions
from cutline.rule.model import Rule
from cutline.tables.file_format import FileFormat

PathLike = str | os.PathLike[str]


def fit(table: Any, target: str, *, output: PathLike | None = None, **options: Any) -> Rule:
    """Learn a rule that predicts the column `target`, and certify it on rows that it never saw.

    `table` is a path or a pandas, Polars or Arrow frame. Every flag of `cutline fit` is a keyword
    here, with `_` for `-`. `output` is a path at which to save the rule.
    """
    about_file = {f.name: options.pop(f.name) for f in fields(FileFormat) if f.name in options}
    rule = fit_rule(table, target, FitOptions(**options), FileFormat(**about_file)).rule
    if output is not None:
        rule.save(output)
    return rule
