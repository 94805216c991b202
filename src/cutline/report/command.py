"""The command that repeats a fit."""

import os
import shlex
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from cutline.fitting.options import FitOptions, as_list
from cutline.tables.options import ReadOptions


def command_line(
    data: Any, target: str, options: FitOptions, read_options: ReadOptions, spec: Any
) -> str:
    """The command that makes the same rule. Files go by name, as a page gets passed around."""
    words = ["cutline", "fit", _file_name(data), "--target", str(target)]
    words += [] if spec is None else ["--spec", _file_name(spec, "SPEC")]
    for settings in (options, read_options):
        for field in fields(settings):
            value, flag = getattr(settings, field.name), field.name.replace("_", "-")
            if field.name == "test" and value is not None:
                words += ["--test", _file_name(value)]
            elif isinstance(value, bool) and (field.name == "header" or field.default is False):
                words += [f"--{flag}" if value else f"--no-{flag}"] * (value != field.default)
            elif isinstance(value, Iterable) and not isinstance(value, str):
                words += [word for item in as_list(value) for word in (f"--{flag}", item)]
            elif value != field.default:
                words += [f"--{flag}", str(value)]
    return shlex.join(words)


def _file_name(data: Any, otherwise: str = "TABLE") -> str:
    return (
        os.path.basename(data) or os.fspath(data)
        if isinstance(data, str | os.PathLike)
        else otherwise
    )
