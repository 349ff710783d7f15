"""A client of `tickgate serve`."""

import os
import time
from collections.abc import Mapping
from typing import Any, Self, Unpack

from ._connection import Connection, quoted
from ._engine import curve_text, vol_text
from ._flags import require_known, text_of
from ._frames import frame_of
from ._messages import warn
from ._native import Frame, SharedMemory, doubt_contracts
from ._table import Table
from ._types import Contract, Date, Fill, Tabular

POLLED_ROWS_MOST = 1 << 16
# A service's heartbeat comes every 10 ms.
SILENCE_S = 0.25
NAP_S = 0.0002


class Client:
    """Talks to a running service. It is for one thread at a time; a forked copy connects anew.

    Options are given as for `price`: as keywords that broadcast, as a table, or as both. What the
    service refuses raises `ValueError`, and the rows beside it are taken all the same. After a
    `TimeoutError` or Ctrl-C the next call connects anew, so no answer is taken for another's.
    """

    def __init__(
        self, address: str | os.PathLike[str], *, token: str | None = None, timeout: float = 30.0
    ) -> None:
        """`address` is "HOST:PORT", the path of `--socket`, or that of `--shm`.

        Shared memory has only `snapshot`, `subscribe` and `poll`. `timeout` is the longest wait
        for the service to say anything, in seconds.
        """
        self._way = os.fspath(address), token, timeout
        self._memory = SharedMemory(address) if os.path.isfile(address) else None
        self._asking = None if self._memory else Connection(*self._way)
        self._listening: Connection | None = None
        self._symbols: list[str] = []
        self._is_closed = False

    def request(self, table: Tabular | None = None, /, **columns: Unpack[Contract]) -> Table:
        """Prices options once: a row for each, in order."""
        options, connection = _rows(table, columns, Contract), self._connection()
        answers = connection.results(connection.send_rows(options))
        if len(answers) != len(options):
            raise ValueError(f"only {len(answers)} of the {len(options)} rows name an option")
        return Table(answers)

    def add(self, table: Tabular | None = None, /, **columns: Unpack[Contract]) -> None:
        """Puts contracts in the service's book, each in place of any with its `id`."""
        self._connection().send_rows(_rows(table, columns, Contract), b"!add ")

    def remove(self, id: str) -> None:
        """Takes a contract out of the book."""
        self._connection().command(f"!remove {quoted(id)}")

    def snapshot(self, *symbols: str) -> Table:
        """The book's values for these symbols, or for all: priced now, or in shared memory its latest."""
        if self._memory:
            values, unlisted, heartbeat_ns = self._memory.latest(symbols)
            if time.time() - heartbeat_ns / 1e9 > SILENCE_S:
                warn("the service shows no sign of life, so these values may be old")
            if unlisted:
                warn("some contracts may be missing: raise the service's --max-contracts")
            return Table(values)
        connection = self._connection()
        lines = connection.command(f"!snapshot {','.join(map(quoted, symbols))}")
        return Table(connection.results(lines))

    def subscribe(self, *symbols: str) -> None:
        """Has `poll` give the book's values for these symbols, or for all, in place of any before."""
        self._symbols = list(symbols)
        if self._memory is None:
            self._connection()
            if self._listening:
                self._listening.close()
            # On a connection of their own, values cannot be taken for answers.
            self._listening = Connection(*self._way)
            self._listening.command(f"!subscribe {','.join(map(quoted, symbols))}")

    def poll(self, timeout: float = 0.0) -> Table:
        """The values that have come since the last call, waiting up to `timeout` seconds for any.

        Shared memory gives every result from the start, answers to requests too, and warns if some
        were overwritten unread. Once the service has gone and all is read, it raises
        `ConnectionError`.
        """
        if self._listening and not self._listening.is_inherited():
            return Table(self._listening.results(self._listening.listen(timeout)))
        if self._memory is None:
            self._connection()
            raise ValueError("there is nothing to poll: subscribe first, in this process")
        deadline = time.monotonic() + timeout
        while True:
            values, lost = self._memory.poll(self._symbols, POLLED_ROWS_MOST)
            if lost:
                warn(f"results came faster than they were polled: {lost} are lost")
            if values or time.monotonic() >= deadline:
                return Table(values)
            time.sleep(NAP_S)

    def set_vol(self, symbol: str, vol: float | str) -> None:
        """Sets a volatility, shifts it with text such as "+0.01", or gives it back with "auto"."""
        self._connection().command(f"!vol {quoted(symbol)} {vol_text(vol)}")

    def set_rates(self, curve: Mapping[float, float]) -> None:
        """Replaces the curve, which has a continuous rate for each of its years."""
        self._connection().command(f"!rates {curve_text(curve)}")

    def set_dividend(self, symbol: str, ex_date: Date, amount: float) -> None:
        """Sets an ex-date's cash dividend, or with zero removes it."""
        dividend = f"{text_of(ex_date)} {text_of(amount)}"
        self._connection().command(f"!dividend {quoted(symbol)} {dividend}")

    def fill(self, table: Tabular | None = None, /, **columns: Unpack[Fill]) -> None:
        """Adds fills to positions. With a `fill_id`, one that is sent twice counts once."""
        self._connection().send_rows(_rows(table, columns, Fill), b"!fill ")

    def risk(self, account: str | None = None) -> Table:
        """An account's sums, or every account's, by symbol and under "*" in all."""
        connection = self._connection()
        lines = connection.command("!risk" if account is None else f"!risk {quoted(account)}")
        connection.command("!unsubscribe")
        return Table(connection.sums(lines))

    def close(self) -> None:
        """Hangs up. The service keeps its book."""
        for connection in (self._asking, self._listening):
            if connection:
                connection.close()
        self._asking, self._listening, self._memory, self._is_closed = None, None, None, True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connection(self) -> Connection:
        if self._asking is None:
            closed, read_only = "the client is closed", "shared memory can only be read"
            raise ValueError(closed if self._is_closed else f"{read_only}: connect to a socket")
        if self._asking.is_closed or self._asking.is_inherited():
            self._asking.close()
            self._asking = Connection(*self._way)
        return self._asking


def _rows(table: Any, columns: Mapping[str, Any], kind: type) -> Frame:
    require_known(columns, kind.__annotations__)
    rows = frame_of(table, columns)[0]
    if kind is Contract:
        # The service tells its doubts only to its log.
        doubt_contracts(rows)
    return rows
