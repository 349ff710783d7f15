"""Tables and keywords as the native module's frames."""

import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._columns import cells_of, column_of, is_numpy_time, readable, speaks_arrow
from ._messages import warn
from ._native import Column, Frame


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_table(value: object) -> bool:
    is_records = isinstance(value, np.ndarray) and value.dtype.names is not None
    return is_records or isinstance(value, Mapping) or speaks_arrow(value)


def is_pandas(value: object) -> bool:
    return hasattr(value, "reset_index") and hasattr(value, "index")


def frame_of(
    table: Any, columns: Mapping[str, Any], has_zone: bool = False
) -> tuple[Frame, tuple[int, ...]]:
    """A table with further `columns`, or those alone, and the shape that they broadcast to.

    `has_zone` says that it will be read with `tz`.
    """
    index_of([table, *columns.values()])
    for name in (name for name, it in columns.items() if has_zone and is_numpy_time(it)):
        warn(
            f"{name} has numpy's times, which are read on the clock of tz, though those that "
            "tickgate gives are in UTC: to leave no doubt, give a pandas, Polars or Arrow column"
        )
    given = {name: cells_of(name, it) for name, it in columns.items() if it is not None}
    shapes = {key: (len(it),) if isinstance(it, Column) else it.shape for key, it in given.items()}
    own = []
    if table is not None:
        frame = _frame(table, has_zone)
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
    more = [(name, column_of(cells, shape)) for name, cells in given.items()]
    return Frame(own + more, math.prod(shape)), shape


def index_of(values: Iterable[Any]) -> Any:
    """The index that those of `values` which are of pandas share, since rows pair by their place."""
    indexes = [value.index for value in values if is_pandas(value)]
    if not all(index.equals(indexes[0]) for index in indexes[1:]):
        raise ValueError("the pandas indexes differ: align them, or give arrays with to_numpy()")
    return indexes[0] if indexes else None


def kept_apart(table: Any) -> Any:
    """A table that its owner's later changes do not reach. Arrow's cannot be changed."""
    if isinstance(table, Mapping):
        return {name: kept_apart(cells) for name, cells in table.items()}
    return table.copy() if isinstance(table, np.ndarray) or is_pandas(table) else table


def _frame(table: Any, has_zone: bool) -> Frame:
    if not is_table(table):
        kind = type(table).__name__
        raise TypeError(f"a {kind} is no table: give a path, a data frame or a dict of columns")
    if isinstance(table, np.ndarray):
        table = {name: table[name] for name in table.dtype.names or ()}
    elif is_pandas(table) and hasattr(table, "columns"):
        table = _columns_of_pandas(table)
    if not isinstance(table, Mapping):
        return Frame.of_arrow(readable(table))
    # A scalar among a table's own columns is written out, as `price` gives those back.
    rows = max((len(it) for it in table.values() if np.ndim(it)), default=1)
    full = {str(name): it if np.ndim(it) else [it] * rows for name, it in table.items()}
    frame, shape = frame_of(None, full, has_zone)
    if len(shape) > 1 or any(len(it) != rows for it in full.values()):
        raise ValueError("a table's columns must have one dimension and one length")
    return frame


def _columns_of_pandas(table: Any) -> dict[str, Any]:
    """Column by column, since pandas needs pyarrow for Arrow. An index that means something follows."""
    if not table.columns.is_unique:
        raise ValueError("two of the table's columns have one name")
    index, columns = table.index, dict(table.items())
    names = ["ts"] if index.dtype.kind == "M" and index.name is None else index.names
    for level, name in enumerate(names):
        if name is not None and name not in columns:
            columns[name] = index.get_level_values(level).to_series(index)
    return columns
