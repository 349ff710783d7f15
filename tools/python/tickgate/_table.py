"""The tables that calls return."""

from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from ._columns import column_of, to_numpy
from ._frames import frame_of
from ._native import Column, Frame

SHOWN_ROWS = 10


class Table:
    """Named columns.

    `table["price"]` is a read-only numpy array, in which an absent number is NaN, an absent text
    None, and a time `datetime64[ns]` in UTC. `polars.DataFrame(table)` and `pyarrow.table(table)`
    take it without a copy, with nulls for what is absent. Iterating gives a dict for each row.
    """

    __slots__ = ("_arrays", "_frame", "_pandas", "_shape", "also", "notes")

    _frame: Frame | None
    _arrays: dict[str, Any]
    # The caller's own frame or index, and the columns to put beside it.
    _pandas: tuple[Any, list[str]] | None
    notes: Sequence[str]
    """All that the command would have said: what it read, what it dropped, and its warnings."""
    also: Mapping[str, "Table"]
    """The call's further tables, by name."""

    def __init__(
        self,
        source: Frame | dict[str, Any],
        notes: Sequence[str] = (),
        shape: tuple[int, ...] | None = None,
    ) -> None:
        """Calls make tables; there is no need to."""
        # One option's answers stay Python's own values until more is asked of them.
        self._frame, self._arrays = (None, source) if isinstance(source, dict) else (source, {})
        self._shape, self._pandas, self.notes, self.also = shape, None, notes, {}

    @property
    def columns(self) -> list[str]:
        """The columns' names, in order."""
        return list(self._arrays) if self._frame is None else self._frame.names

    def keys(self) -> list[str]:
        """The columns' names, so that `dict(table)` gives numpy arrays by name."""
        return self.columns

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __len__(self) -> int:
        return 1 if self._frame is None else len(self._frame)

    def __getitem__(self, name: str) -> Any:
        """A column, in the shape of the arguments of `price`: for scalars, a scalar."""
        if name not in self._arrays:
            if name not in self.columns:
                raise KeyError(f"{name!r} is not among the columns: {', '.join(self.columns)}")
            array = self._flat(name)
            self._arrays[name] = array.item() if self._shape == () else array.reshape(self._shape)
        return self._arrays[name]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        arrays = [np.ravel(self[name]) for name in self.columns]
        # Python's own times have no nanoseconds.
        cells = [it if it.dtype.kind == "M" else it.tolist() for it in arrays]
        names = self.columns
        return (dict(zip(names, row)) for row in zip(*cells))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows, by Arrow's PyCapsule interface. A requested schema is the taker's to cast to."""
        return self._whole().stream()

    def to_pandas(self) -> Any:
        """A new `pandas.DataFrame`, with the index of any that `price` was given. It needs no pyarrow."""
        pandas, (own, names) = import_module("pandas"), self._pandas or (None, self.columns)
        frame = pandas.DataFrame({name: self._flat(name) for name in names})
        for name, zone in zip(self.columns, self._whole().zones):
            if zone and name in names:
                frame[name] = frame[name].dt.tz_localize("UTC").dt.tz_convert(zone)
        return frame if own is None else own.assign(**frame.set_axis(own.index))

    def __reduce__(self) -> tuple[Any, ...]:
        """It is pickled as its numpy arrays."""
        arrays = {name: self._flat(name) for name in self.columns}
        shape = () if self._frame is None else self._shape
        state = {"notes": self.notes, "also": self.also, "_pandas": self._pandas}
        return _unpickled, (arrays, self._whole().zones, len(self), shape), (None, state)

    def __repr__(self) -> str:
        head = self._whole().head(SHOWN_ROWS)
        columns = [[name, *_shown(head, place)] for place, name in enumerate(head.names)]
        aligned = [[cell.rjust(max(map(len, cells))) for cell in cells] for cells in columns]
        lines = ["  ".join(row) for row in zip(*aligned)]
        count = [f"... {len(self):,} rows in all"] if len(self) > SHOWN_ROWS else []
        return "\n".join([*lines, *count, *(f"# {note}" for note in self.notes)])

    def _whole(self) -> Frame:
        return frame_of(None, self._arrays)[0] if self._frame is None else self._frame

    def _flat(self, name: str) -> Any:
        return to_numpy(self._whole().column(self.columns.index(name)))


def _unpickled(
    arrays: dict[str, Any], zones: list[str | None], rows: int, shape: tuple[int, ...] | None
) -> Table:
    columns = [
        (name, Column.of_numpy(it.view(np.int64), "utc") if zone else column_of(it, it.shape))
        for (name, it), zone in zip(arrays.items(), zones)
    ]
    return Table(Frame(columns, rows), shape=shape)


def _shown(frame: Frame, place: int) -> list[str]:
    try:
        cells = to_numpy(frame.column(place))
    except TypeError:
        return ["?"] * len(frame)
    return [f"{it:.6g}" if isinstance(it, float) else "" if it is None else str(it) for it in cells]
