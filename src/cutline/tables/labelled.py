"""Inputs and a separate target, as scikit-learn passes them, made into one table."""

import os
from typing import Any

import numpy as np
import polars as pl

from cutline.errors import CutlineError
from cutline.tables.columns import distinct_names
from cutline.tables.formats.frames import to_polars


def is_column_of_values(target: Any) -> bool:
    """Whether a target is an array or a series, and not a column's name."""
    return hasattr(target, "__len__") and not isinstance(target, str)


def with_target(X: Any, y: Any) -> tuple[pl.DataFrame, str]:
    """The table, and the name of its target. Rows are matched by position."""
    if isinstance(X, str | os.PathLike):
        raise CutlineError("With a file, the target is the name of one of its columns.")
    inputs, own_name = to_polars(X), getattr(y, "name", None)
    if hasattr(y, "to_frame") or hasattr(y, "columns"):
        values = to_polars(y.to_frame() if hasattr(y, "to_frame") else y, None)
        own_name = values.columns[0] if hasattr(y, "columns") else own_name
    else:
        values = to_polars(
            np.asarray(y, None if hasattr(y, "dtype") else object).reshape(len(y), -1)
        )
    if values.shape != (inputs.height, 1):
        raise CutlineError(
            f"The target needs one value for each of {inputs.height:,} rows, and has the shape "
            f"{values.shape}."
        )
    wanted = own_name if isinstance(own_name, str) and own_name else "y"
    if wanted in inputs.columns and inputs[wanted].equals(values.to_series()):
        raise CutlineError(f"The inputs hold the target, as column {wanted!r}. Leave it out.")
    name = distinct_names([*inputs.columns, wanted])[-1]
    return inputs.with_columns(values.to_series().alias(name)), name
