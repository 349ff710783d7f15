"""Races `bars` and `vwap` against Polars, and times StatCloud's cases at three sizes of market."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import built_in
import numpy as np
import polars as pl
from command import Market
from polars import col
from rows import TICKGATE, best_seconds, duration, row

ROUNDS = 15
# A stock's ticks in one day.
TRADES_EACH, QUOTES_EACH = 10_000, 40_000
SESSION_NS = 23_400 * 10**9
OPEN_NS = 1_704_205_800 * 10**9


def query(market: Market, *arguments: str) -> Callable[[], object]:
    return partial(market.run, "query", *arguments, "--market", market.tg, "-o", "/dev/null")


def rolling_vwap(trades: pl.LazyFrame) -> pl.LazyFrame:
    """The usual way, though a trade's window then holds later ones of the same time."""
    value, volume = (
        terms.rolling_sum_by("ts", "5m").over("symbol")
        for terms in [col("price") * col("size"), col("size")]
    )
    return built_in.sales(trades, value, volume)


PEERS: dict[str, list[Callable[[pl.LazyFrame], pl.LazyFrame]]] = {
    "bars": [built_in.bars],
    "vwap": [built_in.vwap, rolling_vwap],
}


def race(market: Market) -> None:
    """Polars gets the best of each way, with symbols as text or as categories."""
    ticks = market.trades().collect()
    from_files, in_memory = [], []
    for nth, frame in enumerate([ticks, ticks.cast({"symbol": pl.Categorical})]):
        file = market.folder / f"{nth}.parquet"
        frame.write_parquet(file)
        from_files.append(pl.scan_parquet(file).filter("regular"))
        in_memory.append(frame.filter("regular").rechunk().lazy())
    for name, ways in PEERS.items():
        peers = [way(frame).collect for frame in from_files + in_memory for way in ways]
        times = best_seconds(ROUNDS, query(market, name), *peers)
        ours, *theirs = (it / ticks.height for it in times)
        half = len(theirs) // 2
        row(f"A trade through `{name}`", ours, "Polars, from Parquet", min(theirs[:half]))
        row("The same", ours, "Polars, from memory", min(theirs[half:]))


def made_up_day(symbols: int, kind: str) -> pl.DataFrame:
    rng, each = np.random.default_rng(symbols), TRADES_EACH if kind == "trade" else QUOTES_EACH
    times = np.sort(rng.integers(OPEN_NS, OPEN_NS + SESSION_NS, (symbols, each)))
    prices = (100 * np.exp(rng.normal(0, 1e-4, (symbols, each)).cumsum(axis=1))).round(2).ravel()
    names = pl.Series([f"S{nth}" for nth in range(symbols)]).gather(np.arange(symbols).repeat(each))
    ticks = pl.DataFrame({"ts": times.ravel(), "symbol": names, "price": prices, "size": 100})
    if kind == "trade":
        return ticks
    ask = col("price") + 0.01
    return ticks.select("ts", "symbol", bid="price", bid_size="size", ask=ask, ask_size="size")


def scale(folder: Path) -> None:
    print(
        "| Ticks | Symbols | `volatility`, a tick | `arima`, a stock |\n|---|---|---|---|",
        file=sys.stderr,
    )
    for kind in ["trade", "quote"]:
        for symbols in [10, 100, 500]:
            day = made_up_day(symbols, kind)
            day.write_parquet(folder / "day.parquet")
            market = Market(TICKGATE, folder, folder / "day.parquet")
            works = (query(market, name, f"--set=kind={kind}") for name in ["volatility", "arima"])
            flow, fit = best_seconds(ROUNDS, *works)
            cells = f"{duration(flow / day.height)} | {duration(fit / symbols)}"
            print(f"| {kind}s | {symbols} | {cells} |", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trades", type=Path, nargs="*", help="by default a made-up day")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        race(Market(TICKGATE, Path(folder), *(args.trades or ["--synthetic", 1_705_386])))
        scale(Path(folder))


if __name__ == "__main__":
    main()
