"""The engine on the caller's thread."""

import datetime
from collections.abc import Mapping
from typing import Any, TypeAlias, Unpack

import numpy as np

from . import _native
from ._columns import Contract, Fill, Option, Source, frame_of, is_path
from ._flags import Words, require_known, text_of
from ._jobs import Market
from ._table import Table

Time: TypeAlias = int | np.integer[Any] | np.datetime64 | datetime.datetime | str
"""Nanoseconds since the Unix epoch, a `datetime64` in UTC, or a time with its zone or offset."""


class Engine:
    """Takes events one at a time, and gives their results at once.

    Times must not fall. Given a run's events in its order, with the market before the requests of
    the same time, it gives that run's results to the bit. Options are given as for `price`: as
    keywords that broadcast, as a table, or as both. Threads may share it, and take turns.
    """

    def __init__(self, *, saved: bytes | None = None, **flags: Any) -> None:
        """Keywords are the flags of `tickgate run` for matching, volatility, pricing and reading.

        It has room for `max_symbols` (1,024), `max_contracts` (16,384), `max_positions` (4,096)
        and `panes` (1,048,576). It goes on from `saved`, which needs the keywords that made it.
        """
        words = Words("engine", flags)
        self._engine = _native.Engine(words.words, words.tables, saved)
        self._no_results = self._engine.no_results()

    def trade(
        self, ts: Time, symbol: str, price: float, size: float = 1.0, regular: bool = True
    ) -> Table:
        """Takes a trade, and gives the results of the contracts that it reprices."""
        return self._results(self._engine.trade(_ns(ts), symbol, price, size, bool(regular)))

    def quote(
        self,
        ts: Time,
        symbol: str,
        bid: float | None,
        ask: float | None,
        bid_size: float | None = None,
        ask_size: float | None = None,
    ) -> Table:
        """As `trade`, for a quote, which counts under `spot="mid"`."""
        return self._results(self._engine.quote(_ns(ts), symbol, (bid, bid_size), (ask, ask_size)))

    def option_quote(
        self,
        ts: Time,
        *,
        bid: float | None,
        ask: float | None,
        on_future: bool = False,
        **option: Unpack[Option],
    ) -> None:
        """Takes one option's best bid and ask, for `vol="surface"`."""
        source = _source(None, option, Option)
        self._engine.option_quote(_ns(ts), source, (bid, None), (ask, None), on_future)

    def replay(self, market: Market) -> Table:
        """Takes all the trades, quotes and options' quotes of files or tables, as `trade` does."""
        words = Words("engine", {})
        return Table(*self._engine.replay(words.paths("market", market), words.tables))

    def request(
        self, ts: Time, table: Source | None = None, /, **columns: Unpack[Contract]
    ) -> Table:
        """Prices options once, at `ts`: a row for each."""
        return Table(self._engine.request(_ns(ts), _source(table, columns, Contract)))

    def add(
        self, table: Source | None = None, /, **columns: Unpack[Contract]
    ) -> list[tuple[str, int]]:
        """Adds contracts to the book, for later ticks to reprice, and gives a key to each."""
        return self._engine.add(_source(table, columns, Contract))

    def remove(self, key: tuple[str, int]) -> bool:
        """Takes a contract out of the book, and says whether it was there."""
        return self._engine.remove(*key)

    def snapshot(self, ts: Time, symbol: str) -> Table:
        """Prices a symbol's contracts at its last price."""
        return self._results(self._engine.snapshot(_ns(ts), symbol))

    def set_vol(self, ts: Time, symbol: str, vol: float | str) -> Table:
        """Sets a volatility, shifts it with text such as "+0.01", or gives it back with "auto".

        Like the other changes, it gives the results of the contracts that it touches.
        """
        return self._results(self._engine.set_vol(_ns(ts), symbol, vol_text(vol)))

    def set_rates(self, ts: Time, curve: Mapping[float, float]) -> Table:
        """Replaces the curve, which has a continuous rate for each of its years."""
        return self._results(self._engine.set_rates(_ns(ts), curve_text(curve)))

    def set_dividend(
        self, ts: Time, symbol: str, ex_date: datetime.date | str, amount: float
    ) -> Table:
        """Sets an ex-date's cash dividend, or with zero removes it."""
        dividend = text_of(ex_date), text_of(amount)
        return self._results(self._engine.set_dividend(_ns(ts), symbol, *dividend))

    def fill(self, ts: Time, table: Source | None = None, /, **columns: Unpack[Fill]) -> Table:
        """Adds fills to positions. One whose `fill_id` has come before is not added again."""
        return Table(self._engine.fill(_ns(ts), _source(table, columns, Fill)))

    def risk(self) -> Table:
        """Each account's sums by symbol, and under "*" in all. Greeks need `greeks=True`."""
        return Table(self._engine.risk())

    def save(self) -> bytes:
        """The whole state, for `Engine(saved=...)`. Another release may refuse it."""
        return self._engine.save()

    def _results(self, frame: _native.Frame | None) -> Table:
        return Table(self._no_results if frame is None else frame)


def vol_text(vol: float | str) -> str:
    if not isinstance(vol, str) and vol < 0:
        raise ValueError(f'a volatility of {vol} is below zero: write a shift as text, "{vol}"')
    return text_of(vol)


def curve_text(curve: Mapping[float, float]) -> str:
    return ";".join(f"{text_of(years)}:{text_of(rate)}" for years, rate in curve.items())


def _source(
    table: Any, columns: Mapping[str, Any], kind: type
) -> tuple[str, dict[str, _native.Frame]]:
    require_known(columns, kind.__annotations__)
    if not is_path(table):
        return "<options>", {"<options>": frame_of(table, columns)[0]}
    if columns:
        raise ValueError("columns can be added to a table in memory, and not to a file")
    return table, {}


def _ns(ts: Time) -> int:
    if isinstance(ts, int | np.integer):
        return int(ts)
    text = f"{ts.astype('M8[ns]')}Z" if isinstance(ts, np.datetime64) else text_of(ts)
    time_ns = _native.read_time(text)
    if time_ns is None:
        raise ValueError(f"{ts!r} is no instant: give whole nanoseconds, or a time with its zone")
    return time_ns
