"""Volatility surfaces."""

from typing import Any

from ._flags import Words
from ._frames import frame_of
from ._jobs import OUTPUT, Market, finish, keep, start
from ._native import Fitted
from ._table import Table
from ._types import Cells


class Surface(Table):
    """A row for each fitted expiry in each period, and each underlying's last fit to price from."""

    __slots__ = ("_fitted", "_has_zone")

    def __init__(self, slices: Table, fitted: Fitted, has_zone: bool) -> None:
        """`surface` makes it."""
        super().__init__(slices._whole(), slices.notes)
        self.also, self._fitted, self._has_zone = slices.also, fitted, has_zone

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a surface's fit cannot be pickled, though the tables that it gives can")

    @property
    def symbols(self) -> list[str]:
        """The underlyings whose last fit has an expiry."""
        return self._fitted.symbols

    def vol(
        self, strike: Cells, expiry: Cells = None, *, years: Cells = None, symbol: Cells = None
    ) -> Any:
        """The volatilities at strikes and expiries, as an array of the shape that they broadcast to.

        The arguments are as for `price`. Where there is none, as after an expiry, it is NaN.
        """
        priced = self.price("call", strike, expiry, years=years, symbol=symbol, style="european")
        return priced["vol"]

    def price(
        self,
        type: Cells,
        strike: Cells,
        expiry: Cells = None,
        *,
        years: Cells = None,
        symbol: Cells = None,
        style: Cells = None,
        greeks: bool = False,
    ) -> Table:
        """The `style`, `vol`, `price` and `status` that a run gives just after the last fit.

        The arguments broadcast. `expiry` is a date or a time, or `years` count from the fit.
        `symbol` is needed if there are several, and `style` is that of the quotes unless given.
        """
        if symbol is None and len(self.symbols) != 1:
            raise ValueError(f"give a symbol: the surface has {', '.join(self.symbols[:10])}")
        symbol = self.symbols[0] if symbol is None else symbol
        option = {"symbol": symbol, "type": type, "style": style, "strike": strike}
        options, shape = frame_of(
            None, {**option, "expiry": expiry, "years": years}, self._has_zone
        )
        priced = finish(self._fitted.price(options, greeks), shape)
        priced.notes = [note for note in priced.notes if note.startswith("warning")]
        return priced


def surface(market: Market, **flags: Any) -> Surface:
    """Fits a surface to each underlying's options' quotes.

    Keywords are the flags of `tickgate surface`. `to=` ends the market early, for the surface of
    that time. With `quotes_out=True`, `also["quotes"]` has each quote beside its fitted price.
    """
    kept = keep(flags, "quotes")
    words = Words("surface", {"market": market, "output": OUTPUT, **flags})
    job = start("surface", words, [], None, kept)
    slices = finish(job)
    assert job.fitted is not None
    return Surface(slices, job.fitted, words.has_zone)
