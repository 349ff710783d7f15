"""What the calls take."""

import datetime
import os
from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray


class ArrowStream(Protocol):
    """A pandas, Polars or pyarrow table or column, or whatever else speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = ...) -> object: ...


Tabular: TypeAlias = ArrowStream | Mapping[str, Any] | NDArray[np.void]
"""A table in memory. A dict of columns and a structured array are tables too."""
Source: TypeAlias = str | os.PathLike[str] | Tabular
"""A path or a table."""
Cells: TypeAlias = ArrayLike | ArrowStream | datetime.date | list[Any] | None
"""One value for all rows, or one for each."""

Date: TypeAlias = datetime.date | np.datetime64 | str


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
