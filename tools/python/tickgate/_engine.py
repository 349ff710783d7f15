"""The engine on the caller's thread."""

import datetime
from collections.abc import Mapping
from typing import Any, SupportsFloat, TypeAlias, Unpack

import numpy as np

from . import _native
from ._flags import Words, require_known, text_of
from ._frames import frame_of, is_path
from ._jobs import Market
from ._messages import warn
from ._table import Table
from ._types import Contract, Date, Fill, Option, Source

# The nanoseconds of 2005 and of 2060.
LIKELY_NS = 1.1e18, 2.85e18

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
        self._no_results, self._has_zone = self._engine.no_results(), words.has_zone

    def trade(
        self,
        ts: Time,
        symbol: str,
        price: SupportsFloat,
        size: SupportsFloat = 1,
        regular: bool = True,
    ) -> Table:
        """Takes a trade, and gives the results of the contracts that it reprices."""
        return self._results(self._engine.trade(_ns(ts), symbol, price, size, bool(regular)))

    def quote(
        self,
        ts: Time,
        symbol: str,
        bid: SupportsFloat | None,
        ask: SupportsFloat | None,
        bid_size: SupportsFloat | None = None,
        ask_size: SupportsFloat | None = None,
    ) -> Table:
        """As `trade`, for a quote, which counts under `spot="mid"`."""
        return self._results(self._engine.quote(_ns(ts), symbol, (bid, bid_size), (ask, ask_size)))

    def option_quote(
        self,
        ts: Time,
        *,
        bid: SupportsFloat | None,
        ask: SupportsFloat | None,
        on_future: bool = False,
        **option: Unpack[Option],
    ) -> None:
        """Takes one option's best bid and ask, for `vol="surface"`."""
        source = self._source(None, option, Option)
        self._engine.option_quote(_ns(ts), source, (bid, None), (ask, None), on_future)

    def replay(self, market: Market) -> Table:
        """Takes all the trades, quotes and options' quotes of files or tables, as `trade` does."""
        words = Words("engine", {})
        words.has_zone = self._has_zone
        return Table(*self._engine.replay(words.paths("market", market), words.tables))

    def request(
        self, ts: Time, table: Source | None = None, /, **columns: Unpack[Contract]
    ) -> Table:
        """Prices options once, at `ts`: a row for each."""
        return Table(self._engine.request(_ns(ts), self._source(table, columns, Contract)))

    def add(
        self, table: Source | None = None, /, **columns: Unpack[Contract]
    ) -> list[tuple[str, int]]:
        """Adds contracts to the book, for later ticks to reprice, and gives a key to each.

        None replaces another, whatever its `id`.
        """
        return self._engine.add(self._source(table, columns, Contract))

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

    def set_dividend(self, ts: Time, symbol: str, ex_date: Date, amount: float) -> Table:
        """Sets an ex-date's cash dividend, or with zero removes it."""
        dividend = text_of(ex_date), text_of(amount)
        return self._results(self._engine.set_dividend(_ns(ts), symbol, *dividend))

    def fill(self, ts: Time, table: Source | None = None, /, **columns: Unpack[Fill]) -> Table:
        """Adds fills to positions. One whose `fill_id` has come before is not added again."""
        return Table(self._engine.fill(_ns(ts), self._source(table, columns, Fill)))

    def risk(self) -> Table:
        """Each account's sums by symbol, and under "*" in all. Greeks need `greeks=True`."""
        return Table(self._engine.risk())

    def save(self) -> bytes:
        """The whole state, for `Engine(saved=...)`. Another release may refuse it."""
        return self._engine.save()

    def _source(
        self, table: Any, columns: Mapping[str, Any], kind: type
    ) -> tuple[str, dict[str, _native.Frame]]:
        require_known(columns, kind.__annotations__)
        if not is_path(table):
            return "<options>", {"<options>": frame_of(table, columns, self._has_zone)[0]}
        if columns:
            raise ValueError("columns can be added to a table in memory, and not to a file")
        return table, {}

    def _results(self, frame: _native.Frame | None) -> Table:
        return Table(self._no_results if frame is None else frame)


def vol_text(vol: float | str) -> str:
    if not isinstance(vol, str) and vol < 0:
        raise ValueError(f'a volatility of {vol} is below zero: write a shift as text, "{vol}"')
    return text_of(vol)


def curve_text(curve: Mapping[float, float]) -> str:
    return ";".join(f"{text_of(years)}:{text_of(rate)}" for years, rate in curve.items())


def _ns(ts: Time) -> int:
    if isinstance(ts, int | np.integer):
        count, (least, most) = int(ts), LIKELY_NS
        # A round number is more likely a made-up clock that starts at zero.
        if (
            count < least
            and count % 10**8
            and any(least < count * 10**it < most for it in (3, 6, 9))
        ):
            warn("a time in 1970 looks like seconds, ms or µs since the epoch: give nanoseconds")
        return count
    time_ns = _native.read_time(text_of(ts))
    if time_ns is None:
        raise ValueError(f"{ts!r} is no instant: give whole nanoseconds, or a time with its zone")
    return time_ns
