"""Tables already in memory: Polars, pandas and Arrow frames, and lazy ones."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from cutline import limits
from cutline.blocks.spill import Spill
from cutline.errors import CutlineError
from cutline.forks import check_not_forked
from cutline.tables.cells.text import fold, one_spelling
from cutline.tables.columns import distinct_names
from cutline.tables.source import Part, Source
from cutline.tables.stored import StoredFrame

_KINDS_THAT_POLARS_KNOWS = {str, int, float, bool, date, datetime, time, timedelta, Decimal}
_BATCH_CELLS = 2**21
_GAPS = ("NAType", "NaTType")


@dataclass(frozen=True)
class FramePart:
    frame: pl.DataFrame
    name: str
    row_numbers: Sequence[int]
    """What the user calls each row."""

    @property
    def rows(self) -> int:
        return self.frame.height

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        return self.frame

    def locate(self, row: int) -> str:
        return f"{self.name}, row {self.row_numbers[row]}"


@dataclass(frozen=True)
class _StoredPart:
    frame: StoredFrame
    start: int
    rows: int

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        return self.frame.load(names)

    def locate(self, row: int) -> str:
        return f"the table, row {self.start + row + 1}"


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn what Polars raises into a message."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).splitlines()[0]
        if "time zone" in cause:
            cause = "a column's time zone is an offset such as +05:30. Convert it to UTC"
        raise CutlineError(f"Cannot read {name}: {cause}.") from error


def is_text(dtype: pl.DataType) -> bool:
    """Whether a column's type is left for its cells to decide."""
    return (dtype.ext_storage() if dtype.is_extension() else dtype) == pl.String  # type: ignore[attr-defined]


def plainly_typed(frame: pl.DataFrame) -> pl.DataFrame:
    """With each of Arrow's extension types, such as JSON, as the type that stores it."""
    if not any(dtype.is_extension() for dtype in frame.dtypes):
        return frame
    return pl.DataFrame([own.ext.storage() if own.dtype.is_extension() else own for own in frame])


def frame_source(frame: pl.DataFrame, name: str, row_numbers: Sequence[int]) -> Source:
    limits.COLUMNS.check(frame.width, name)
    text = frozenset(column.name for column in frame if is_text(column.dtype))
    part = FramePart(plainly_typed(frame), name, row_numbers)
    return Source(name, frame.columns, [part], frame.height * frame.width, text)


def open_frame(table: Any, wanted: Collection[str]) -> Source:
    frame = to_polars(table, wanted)
    return frame_source(frame, "the table", range(1, frame.height + 1))


def open_lazy_frame(query: pl.LazyFrame) -> Source:
    """The query's rows, kept. Run twice, it could give them in another order."""
    spill, parts, rows = Spill(), list[Part](), 0
    with reading("the lazy frame"):
        empty = open_frame(query.collect_schema().to_frame(), ())
        for batch in query.collect_batches(chunk_size=_BATCH_CELLS // max(len(empty.names), 16)):
            stored = StoredFrame.of(plainly_typed(to_polars(batch)), spill)
            parts.append(_StoredPart(stored, rows, batch.height))
            rows += batch.height
    return replace(empty, parts=parts, cells=rows * len(empty.names))


def to_polars(table: Any, wanted: Collection[str] | None = ()) -> pl.DataFrame:
    """Any table in memory as a Polars frame with tidy names.

    A pandas category of numbers becomes one of text, unless it is `wanted` or that is None.
    """
    check_not_forked()
    if _is_list_of(table, Mapping):
        table = _from_dict(_as_columns(table))
    elif _is_list_of(table, list | tuple):
        table = _from_array(np.array(table, object))
    elif isinstance(table, np.ndarray) and table.ndim == 2:
        table = _from_array(table)
    elif isinstance(table, Mapping):
        table = _from_dict(table)
    elif not isinstance(table, pl.DataFrame):
        table = _converted(table, wanted)
    names = distinct_names(table.columns)
    return table if names == table.columns else pl.DataFrame(dict(zip(names, table, strict=True)))


def _is_list_of(table: Any, kind: Any) -> bool:
    is_list = isinstance(table, list | tuple) and len(table) > 0
    return is_list and all(isinstance(row, kind) for row in table)


def _from_array(rows: np.ndarray) -> pl.DataFrame:
    if rows.ndim != 2:
        raise CutlineError("These rows do not make a table: their lengths differ.")
    is_typed = rows.dtype.kind != "O"
    return _from_dict(
        {f"x{at}": own if is_typed else own.tolist() for at, own in enumerate(rows.T)}
    )


def _from_dict(table: Mapping[Any, Any]) -> pl.DataFrame:
    """A frame of a dict of columns, or of one row's values."""
    if not any(isinstance(own, Iterable) and not isinstance(own, str) for own in table.values()):
        table = _as_columns([table])
    try:
        return pl.DataFrame({str(n): _from_list(own) for n, own in table.items()}, strict=False)
    except pl.exceptions.PolarsError as error:
        raise CutlineError(f"These columns do not make a table: {error}") from error


def _as_columns(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """A key that a row lacks is missing there, as in JSON."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def _from_list(cells: Any) -> Any:
    """Polars gives a list the type of its first cell, which may not hold the others."""
    if not isinstance(cells, list | tuple):
        return cells
    kinds = set(map(type, cells)) - {type(None)}
    if gaps := {kind for kind in kinds if kind.__name__ in _GAPS}:  # pandas' NA and NaT.
        cells, kinds = [None if type(cell) in gaps else cell for cell in cells], kinds - gaps
    if kinds <= _KINDS_THAT_POLARS_KNOWS and len(kinds) < 2:
        return cells
    if all(issubclass(kind, timedelta) for kind in kinds):  # pandas has its own.
        return [None if cell is None else timedelta(seconds=cell.total_seconds()) for cell in cells]
    if all(issubclass(kind, Real | Decimal) and kind is not bool for kind in kinds):
        is_whole = all(issubclass(kind, Integral) for kind in kinds)
        return [
            None if cell is None else int(cell) if is_whole else float(str(cell)) for cell in cells
        ]
    return [None if cell is None else str(cell) for cell in cells]


def _converted(table: Any, wanted: Collection[str] | None) -> pl.DataFrame:
    import narwhals as nw

    if nw.dependencies.is_pandas_dataframe(table):
        names = distinct_names(map(str, table.columns))
        as_given = set(map(fold, names if wanted is None else wanted))
        columns = (
            _from_pandas(column, fold(name) in as_given)
            for name, (_, column) in zip(names, table.items(), strict=True)
        )
        return pl.DataFrame(dict(zip(names, columns, strict=True)))
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise CutlineError(
            "A table is a path, a dict, a list of rows, an array of two dimensions, or a pandas, "
            f"Polars or Arrow frame, not {type(table).__name__}."
        )
    with reading("the table"):
        return frame.to_polars()


def _from_pandas(column: Any, as_given: bool) -> pl.Series:
    """The column in Polars, whose own conversion needs PyArrow and refuses mixed types."""
    if column.dtype.kind in "iufb" and not hasattr(column.dtype, "na_value"):
        return pl.Series(column.to_numpy())
    if (
        hasattr(column.array, "__arrow_array__")
        and getattr(column.dtype, "storage", "") == "pyarrow"
    ):
        return pl.Series(column)
    if column.dtype.kind == "M":
        return pl.Series(column.to_numpy("datetime64[us]"))
    if column.dtype.kind == "m":
        return pl.Series(column.to_numpy("timedelta64[us]"))
    try:
        codes, values = column.factorize()
    except TypeError:  # Lists and the like, which matter only if the column is used.
        return pl.Series(column.tolist(), dtype=pl.Object)
    cells = list(values.tolist())
    kinds = {type(cell) for cell in cells}
    if len(kinds) > 1 or not kinds <= _KINDS_THAT_POLARS_KNOWS:
        cells = [str(cell) for cell in cells]
    is_category = column.dtype.name == "category"
    if is_category and kinds <= {int, float} and not as_given:
        cells = [one_spelling(str(own)) for own in cells]
    series = pl.Series([*cells, None], strict=False)[codes % (len(cells) + 1)]  # A gap is -1.
    return series.cast(pl.Categorical) if is_category and is_text(series.dtype) else series
