"""The files of statistics programs: Weka's ARFF, SAS and Stata."""

import io
from collections.abc import Collection
from typing import Any

import polars as pl

from cutline.errors import CutlineError
from cutline.tables.formats.frames import frame_source, to_polars
from cutline.tables.source import Source

KINDS = ("ARFF", "SAS", "SAS transport", "Stata")


def open_statistical(
    name: str, kind: str, content: bytes, encoding: str | None, wanted: Collection[str]
) -> Source:
    try:
        table = (
            _arff(content, encoding, wanted)
            if kind == "ARFF"
            else _by_pandas(kind, content, encoding)
        )
    except ImportError:
        raise CutlineError(
            f"{name} is a {kind} file. To read it, install cutline with its `stats` extra."
        ) from None
    except Exception as error:  # On a damaged file, these readers raise errors of every type.
        raise CutlineError(f"Cannot read {name} as {kind}: {error}. Save it as CSV.") from error
    frame = to_polars(table, wanted)
    return frame_source(frame, name, range(1, frame.height + 1))


def _arff(content: bytes, encoding: str | None, wanted: Collection[str]) -> dict[str, Any]:
    from scipy.io import arff

    rows, _ = arff.loadarff(io.StringIO(content.decode(encoding or "utf-8-sig"), newline=None))
    columns = {name: rows[name] for name in rows.dtype.names}
    kinds = {"S": str, "M": "datetime64[ms]", "f": float}
    typed = (pl.Series(name, own.astype(kinds[own.dtype.kind])) for name, own in columns.items())
    # Declared values are categories even if they are digits. A target's are labels anyway.
    is_declared = {
        name: own.dtype.kind == "S" and name not in wanted for name, own in columns.items()
    }
    return {own.name: own.cast(pl.Categorical) if is_declared[own.name] else own for own in typed}


def _by_pandas(kind: str, content: bytes, encoding: str | None) -> Any:
    import pandas as pd

    if kind == "Stata":
        return pd.read_stata(io.BytesIO(content))
    form = "sas7bdat" if kind == "SAS" else "xport"
    return pd.read_sas(io.BytesIO(content), format=form, encoding=encoding or "cp1252")
