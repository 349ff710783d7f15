"""Scalars, arrays and tables as the native module's columns, and back."""

import datetime
import math
import os
from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Column, Frame


class ArrowStream(Protocol):
    """A pandas, Polars or pyarrow table or column, or whatever else speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = ...) -> object: ...


Tabular: TypeAlias = ArrowStream | Mapping[str, Any] | NDArray[np.void]
"""A table in memory. A dict of columns and a structured array are tables too."""
Source: TypeAlias = str | os.PathLike[str] | Tabular
"""A path or a table."""
Cells: TypeAlias = ArrayLike | ArrowStream | datetime.date | list[Any] | None
"""One value for all rows, or one for each."""


class Option(TypedDict, total=False):
    """The columns that name an option."""

    symbol: Cells
    occ: Cells
    type: Cells
    style: Cells
    exercises_per_year: Cells
    strike: Cells
    years: Cells
    expiry: Cells


class Contract(Option, total=False):
    """The columns of requests and of a book."""

    id: Cells
    rate: Cells
    dividend_yield: Cells
    vol: Cells
    market_price: Cells


class Fill(Contract, total=False):
    """The columns of fills. For shares, `type` is "stock"."""

    quantity: Cells
    multiplier: Cells
    cost: Cells
    account: Cells
    fill_id: Cells


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_table(value: object) -> bool:
    is_records = isinstance(value, np.ndarray) and value.dtype.names is not None
    return is_records or isinstance(value, Mapping) or _speaks_arrow(value)


def frame_of(table: Any, columns: Mapping[str, Any]) -> tuple[Frame, tuple[int, ...]]:
    """A table with further `columns`, or those alone, and the shape that they broadcast to."""
    given = {name: _cells(name, it) for name, it in columns.items() if it is not None}
    shapes = {
        name: (len(it),) if isinstance(it, Column) else it.shape for name, it in given.items()
    }
    own = []
    if table is not None:
        frame = _frame(table)
        own = [(name, frame.column(place)) for place, name in enumerate(frame.names)]
        shapes["the table"] = (len(frame),)
        for name in given.keys() & set(frame.names):
            raise ValueError(f"{name} is both a keyword and a column of the table")
    try:
        shape = np.broadcast_shapes(*shapes.values())
    except ValueError:
        shape = None
    if shape is None or shape != shapes.get("the table", shape):
        sizes = ", ".join(f"{name} {size}" for name, size in shapes.items() if size)
        raise ValueError(f"the shapes do not fit together: {sizes}")
    more = [(name, _column(name, cells, shape)) for name, cells in given.items()]
    return Frame(own + more, math.prod(shape)), shape


def to_numpy(column: Column) -> NDArray[Any]:
    view, words = column.to_numpy()
    array = np.asarray(view)
    if words is not None:
        array = np.array(words, dtype=object)[array]
        array.flags.writeable = False
    return array


def spell(value: Any) -> str | None:
    """The text that a file would have for `value`, or None if it stands for no value."""
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(value, float | np.floating):
        return None if math.isnan(value) else repr(float(value))
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value.decode() if isinstance(value, bytes) else str(value)


def _speaks_arrow(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")


def _frame(table: Any) -> Frame:
    if not is_table(table):
        kind = type(table).__name__
        raise TypeError(f"a {kind} is no table: give a path, a data frame or a dict of columns")
    if isinstance(table, np.ndarray):
        table = {name: table[name] for name in table.dtype.names or ()}
    elif hasattr(table, "reset_index") and hasattr(table, "columns"):
        table = _columns_of_pandas(table)
    if not isinstance(table, Mapping):
        return Frame.of_arrow(table)
    # A scalar among a table's own columns is written out, as `price` gives those back.
    rows = max((len(it) for it in table.values() if np.ndim(it)), default=1)
    full = {str(name): it if np.ndim(it) else [it] * rows for name, it in table.items()}
    frame, shape = frame_of(None, full)
    if len(shape) > 1 or any(len(it) != rows for it in full.values()):
        raise ValueError("a table's columns must have one dimension and one length")
    return frame


def _columns_of_pandas(table: Any) -> dict[str, Any]:
    """Column by column, since pandas needs pyarrow for Arrow. An index counts if it means something."""
    if not table.columns.is_unique:
        raise ValueError("two of the table's columns have one name")
    index, columns = table.index, dict(table.items())
    names = ["ts"] if index.dtype.kind == "M" and index.name is None else index.names
    for level, name in enumerate(names):
        if name is not None and name not in columns:
            columns[name] = index.get_level_values(level).to_series()
    return columns


def _cells(name: str, value: Any) -> Column | NDArray[Any]:
    if _speaks_arrow(value) and not isinstance(getattr(value, "dtype", None), np.dtype):
        try:
            return Column.of_arrow(value)
        except ImportError:
            value = value.astype(object)
    if isinstance(value, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(value), np.array(None), value.data.astype(object))
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    # Among strings, numpy would make the text "nan" of a NaN.
    is_mixed = array.dtype.kind == "U" and isinstance(value, list | tuple)
    return np.asarray(value, dtype=object) if is_mixed else array


def _column(name: str, cells: Column | NDArray[Any], shape: tuple[int, ...]) -> Column:
    if isinstance(cells, Column):
        if len(cells) == 1 or shape == (len(cells),):
            return cells
        cells = to_numpy(cells)
    if cells.size != 1 and cells.shape != shape:
        cells = np.broadcast_to(cells, shape)

    def packed(dtype: Any) -> NDArray[Any]:
        return np.require(cells, dtype, ["C", "A"]).reshape(-1)

    match cells.dtype.kind:
        case "f":
            return Column.of_numpy(packed(np.float64), "float")
        case "i" | "b":
            return Column.of_numpy(packed(np.int64), "int")
        case "u":
            return Column.of_numpy(packed(np.uint64), "uint")
        case "M" if np.datetime_data(cells.dtype)[0] in ("Y", "M", "W", "D"):
            return Column.of_numpy(packed("M8[D]").view(np.int64), "date")
        case "M":
            return Column.of_numpy(packed("M8[ns]").view(np.int64), "time")
        case "U" if cells.itemsize:
            characters = packed(cells.dtype.newbyteorder("=")).view(np.uint32)
            return Column.of_characters(characters, cells.itemsize // 4)
        case "O" | "S" | "T" | "U":
            return Column.of_objects(cells.reshape(-1).tolist(), spell)
    raise ValueError(f"{name} has the type {cells.dtype}, and needs real numbers, times or text")
