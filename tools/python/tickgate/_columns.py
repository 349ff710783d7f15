"""Scalars and arrays as the native module's columns, and back."""

import datetime
import enum
import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import Column


def speaks_arrow(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")


def readable(value: Any) -> Any:
    """Polars has two types that it exports in ways of its own, which Arrow's reader refuses."""
    polars = sys.modules.get("polars")
    if polars is None or not isinstance(value, polars.DataFrame | polars.Series):
        return value
    usual = {polars.Null: polars.String, polars.Int128: polars.Decimal(38, 0)}
    if isinstance(value, polars.Series):
        return value.cast(usual.get(value.dtype, value.dtype))
    return value.cast(usual) if usual.keys() & set(value.dtypes) else value


def is_numpy_time(value: object) -> bool:
    """Whether it has times of day, which unlike those of pandas or Arrow may have lost a zone."""
    is_numpy = isinstance(value, np.ndarray | np.datetime64)
    return is_numpy and _holds_times(np.asarray(value).dtype)


def cells_of(name: str, value: Any) -> Column | NDArray[Any]:
    """A value in a form that has a shape."""
    if isinstance(value, str):
        return np.array(value, dtype=object)
    if speaks_arrow(value) and not isinstance(getattr(value, "dtype", None), np.dtype):
        try:
            return Column.of_arrow(readable(value))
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


def column_of(cells: Column | NDArray[Any], shape: tuple[int, ...]) -> Column:
    """One with a cell for each place in `shape`, or one cell for all."""
    if isinstance(cells, Column):
        is_whole = len(cells) in (1, math.prod(shape))
        return cells if is_whole else cells.tiled(math.prod(shape[:-1]))
    if cells.size != 1 and cells.shape != shape:
        cells = np.broadcast_to(cells, shape)

    def packed(dtype: Any) -> NDArray[Any]:
        return np.require(cells, dtype, ["C", "A"]).reshape(-1)

    match cells.dtype.kind:
        case "f":
            return Column.of_numpy(packed(np.float64), "float")
        case "i":
            return Column.of_numpy(packed(np.int64), "int")
        case "u":
            return Column.of_numpy(packed(np.uint64), "uint")
        case "b":
            return Column.of_numpy(packed(np.int64), "bool")
        case "M":
            # Nanoseconds reach only the year 2262, and numpy would wrap around.
            is_fine = np.datetime_data(cells.dtype)[0] in ("ns", "ps", "fs", "as")
            unit = "ns" if is_fine else "us" if _holds_times(cells.dtype) else "D"
            return Column.of_numpy(packed(f"M8[{unit}]").view(np.int64), unit)
        case "U" if cells.itemsize:
            characters = packed(cells.dtype.newbyteorder("=")).view(np.uint32)
            return Column.of_characters(characters, cells.itemsize // 4)
        case "m":
            cells = cells.astype(str)
    return Column.of_objects(cells.reshape(-1).tolist(), spell)


def to_numpy(column: Column) -> NDArray[Any]:
    view, words = column.to_numpy()
    array = np.asarray(view)
    if words is not None:
        array = np.array(words, dtype=object)[array]
        array.flags.writeable = False
    return array


def spell(value: Any) -> str | None:
    """The text that a file would have for `value`, or None if it stands for no value."""
    if isinstance(value, enum.Enum):
        value = value.value
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(value, float | np.floating):
        return None if math.isnan(value) else repr(float(value))
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value.decode() if isinstance(value, bytes) else str(value)


def _holds_times(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "M" and np.datetime_data(dtype)[0] not in ("Y", "M", "W", "D")
