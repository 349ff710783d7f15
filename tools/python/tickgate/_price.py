"""Values options."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._columns import Cells, Source, frame_of, is_path, is_table
from ._flags import Words, require_known, text_of
from ._jobs import OUTPUT, finish, start
from ._native import Frame, price_plainly, price_table
from ._table import Table

RARER_COLUMNS = ("symbol", "occ", "expiry", "ts", "exercises_per_year", "bid", "ask")
FOR_FILES = ("output", "book_out")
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
        numbers = spot, strike, years, rate, dividend_yield, vol, market_price
        few = price_plainly(type, style, numbers, bool(greeks))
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
    require_known(more, [*columns, "rate", "vol", "threads"], "price")
    flags = {"greeks": bool(greeks), "model": model, **more}
    # These are both columns and flags.
    (flags if table is not None and np.isscalar(rate) else columns)["rate"] = rate
    (flags if isinstance(vol, str) and vol == "surface" else columns)["vol"] = vol
    if np.ndim(flags.get("steps", 0)):
        columns["steps"] = flags.pop("steps")
    if _lists_dividends(dividends):
        flags["dividends"] = dividends
    else:
        columns["dividends"] = _paid(dividends)

    if is_path(table) or "vol" in flags or any(name in flags for name in FOR_FILES):
        return _as_the_command(table, columns, flags)
    words = Words("price", flags)
    options, shape = frame_of(table, columns)
    words.tables["<options>"] = options
    answers, names, notes = price_table(words.end_with(["<options>"]), words.tables, threads)
    echoed = names[: len(names) - sum(it is not None for it in columns.values())]
    pairs = [(name, options.column(place)) for place, name in enumerate(echoed)]
    pairs += [(name, answers.column(place)) for place, name in enumerate(answers.names)]
    return Table(Frame(pairs, len(answers)), notes, shape)


def _as_the_command(table: Any, columns: dict[str, Any], flags: dict[str, Any]) -> Table:
    words = Words("price", {"output": OUTPUT, **flags})
    if not is_path(table):
        words.tables["<options>"] = frame_of(table, columns)[0]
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
    if not isinstance(value, list | tuple | np.ndarray) or any(isinstance(it, str) for it in value):
        return value
    try:
        return ";".join(f"{float(years)!r}:{float(amount)!r}" for years, amount in value)
    except (TypeError, ValueError):
        raise ValueError("dividends must be pairs of years and cash, as [(0.25, 1.5)]") from None
