"""Values options."""

import numbers
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._flags import Words, require_known, text_of
from ._frames import frame_of, index_of, is_pandas, is_path, is_table, kept_apart
from ._jobs import OUTPUT, finish, start
from ._native import Frame, price_plainly, price_table
from ._table import Table
from ._types import Cells, Source

RARER_COLUMNS = ("symbol", "occ", "expiry", "ts", "exercises_per_year", "bid", "ask")
FOR_FILES = ("output", "book_out")
YEARS_MOST = 40
PAIRS = re.compile(r"[-+.\deE\s:;]*")


def price(
    table: Source | None = None,
    /,
    *,
    type: Cells = None,
    style: Cells = None,
    spot: Cells = None,
    strike: Cells = None,
    years: Cells = None,
    rate: Cells = None,
    dividend_yield: Cells = None,
    vol: Cells = None,
    market_price: Cells = None,
    dividends: Sequence[tuple[float, float]] | Cells | Source = None,
    greeks: bool = False,
    model: str = "black-scholes",
    threads: int | None = None,
    **more: Any,
) -> Table:
    """Values options that are given as keywords, as a table, or as a table and further columns.

    Keywords broadcast as numpy's arguments do. `type` is "call" or "put", and `style` "european"
    (the default), "american" or "bermudan". Rates, yields and volatilities are annual fractions.
    `dividends` are pairs of years and cash, or a table of `symbol`, `ex_date` and `amount`.
    `symbol`, `occ`, `expiry`, `ts`, `exercises_per_year`, `bid` and `ask` are columns too. Any
    other keyword is a flag of `tickgate price`, such as `steps`, `as_of` or `rates`.

    The result has a table's own columns, then `price` and `status`; with `greeks`, also `delta`,
    `gamma`, `vega`, `theta` and `rho`, for a change of 1.00 in each input; and from a
    `market_price`, or a `bid` and an `ask`, `implied_vol`. A row in memory always keeps its
    place: if it has no price, its status says why. It takes all cores, or up to `threads`.
    """
    if threads is not None and threads < 1:
        raise ValueError(f"threads is {threads}, and must be 1 or more")
    if table is None and dividends is None and not more and model == "black-scholes":
        terms = spot, strike, years, rate, dividend_yield, vol, market_price
        few = price_plainly(type, style, terms, bool(greeks))
        if few is not None:
            return Table(few)

    columns = {
        "type": type,
        "style": style,
        "spot": spot,
        "strike": strike,
        "years": years,
        "dividend_yield": dividend_yield,
        "market_price": market_price,
        **{name: more.pop(name, None) for name in RARER_COLUMNS},
    }
    require_known(more, [*columns, "rate", "vol"], "price")
    flags = {"greeks": bool(greeks), "model": model, "threads": threads, **more}
    # These are both columns and flags.
    has_surface = isinstance(vol, str) and vol == "surface"
    (flags if has_surface else columns)["vol"] = vol
    (flags if has_surface or is_path(table) else columns)["rate"] = rate
    if np.ndim(flags.get("steps", 0)):
        columns["steps"] = flags.pop("steps")
    if _lists_dividends(dividends):
        flags["dividends"] = dividends
    else:
        columns["dividends"] = _paid(dividends)

    if is_path(table) or has_surface or any(name in flags for name in FOR_FILES):
        return _as_the_command(table, columns, flags)
    words = Words("price", flags)
    table = kept_apart(table)
    options, shape = frame_of(table, columns, words.has_zone)
    words.tables["<options>"] = options
    answers, names, notes = price_table(words.end_with(["<options>"]), words.tables)
    echoed = names[: len(names) - sum(it is not None for it in columns.values())]
    pairs = [(name, options.column(place)) for place, name in enumerate(echoed)]
    pairs += [(name, answers.column(place)) for place, name in enumerate(answers.names)]
    priced = Table(Frame(pairs, len(answers)), notes, shape)
    if is_pandas(table):
        own: Any = table
        priced._pandas = own.set_axis(echoed[: own.shape[1]], axis="columns"), answers.names
    elif len(shape) == 1 and (index := index_of(columns.values())) is not None:
        priced._pandas = (index.to_frame()[[]], priced.columns) if len(index) == shape[0] else None
    return priced


def _as_the_command(table: Any, columns: dict[str, Any], flags: dict[str, Any]) -> Table:
    words = Words("price", {"output": OUTPUT, **flags})
    for name in (name for name, it in columns.items() if it is not None and "vol" in flags):
        raise ValueError(f'with vol="surface", the quotes and the flags leave no use for {name}')
    if not is_path(table):
        words.tables["<options>"] = frame_of(table, columns, words.has_zone)[0]
        return finish(start("price", words, ["<options>"]))
    for name, value in columns.items():
        if np.ndim(value):
            raise ValueError(f"beside a file, {name} can be only one value for all rows")
        if value is not None:
            words.words.append(f"--columns={name}:={text_of(value)}")
    return finish(start("price", words, words.paths("table", table)))


def _lists_dividends(value: Any) -> bool:
    if isinstance(value, str):
        return not PAIRS.fullmatch(value)
    return is_path(value) or (
        is_table(value) and (isinstance(value, dict) or hasattr(value, "columns"))
    )


def _paid(value: Any) -> Any:
    """Pairs as a file's cell has them. Anything else is such cells already."""
    if not isinstance(value, list | tuple | np.ndarray):
        return value
    pairs = np.asarray(value, dtype=object)
    if any(isinstance(cell, str) for cell in pairs.flat) and pairs.ndim < 2:
        return value
    is_real = all(isinstance(it, numbers.Real) and not isinstance(it, bool) for it in pairs.flat)
    # A date or a count of days would lie beyond the expiry, and be ignored.
    if pairs.size and not (is_real and pairs.shape[1:] == (2,) and max(pairs[:, 0]) <= YEARS_MOST):
        raise ValueError("dividends must be pairs of years and cash, as [(0.25, 1.5)]")
    return ";".join(f"{float(years)!r}:{float(amount)!r}" for years, amount in pairs)
