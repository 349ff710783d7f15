"""Races the command against Polars and QuantLib, and prints rows for the table of `run`."""

import io
import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import QuantLib as ql  # type: ignore[import-not-found, import-untyped, unused-ignore]
from command import Market
from polars import col
from rows import TICKGATE, best_seconds, row

DAY = 1_705_386
JOB = "--vol price-stddev --window 1h --advance 50ms --model black-scholes -o /dev/null"
PUTS, PEERS_PUTS = 20_000, 100
ROUNDS = 5


def black_scholes(trades: pl.DataFrame, requests: pl.DataFrame) -> pl.DataFrame:
    """A call for each request, at the last price and its deviation over an hour."""

    def hourly(terms: pl.Expr) -> pl.Expr:
        return (col("size") * terms).rolling_sum_by("ts", "1h").over("symbol")

    def normal(x: pl.Expr) -> pl.Expr:
        return 0.5 + 0.5 * (x * 2**-0.5).erf()

    moves = trades.lazy().with_columns(move=col("price") - col("price").first().over("symbol"))
    sums = moves.select(
        "ts",
        "symbol",
        "price",
        volume=col("size").rolling_sum_by("ts", "1h").over("symbol"),
        first=hourly(col("move")),
        second=hourly(col("move") * col("move")),
    )
    variance = col("second") / col("volume") - (col("first") / col("volume")) ** 2
    matched = requests.lazy().join_asof(sums, on="ts", by="symbol", check_sortedness=False)
    terms = matched.select(
        "price",
        owed=col("strike") * (-col("rate") * col("years")).exp(),
        spread=(variance.clip(1e-12) * col("years")).sqrt(),
    ).with_columns(up=(col("price") / col("owed")).log() / col("spread") + col("spread") / 2)
    down = col("up") - col("spread")
    return terms.select(col("price") * normal(col("up")) - col("owed") * normal(down)).collect()


def race_polars(market: Market) -> None:
    asked = market.folder / "requests.tg"
    market.run("generate", "--requests-for", market.tg, "--seed", 1, "-o", asked)
    requests = pl.read_parquet(market.run("dump", asked, "--as", "parquet"))
    tables = [market.ticks("trade"), requests.select("ts", "symbol", "strike", "years", "rate")]
    tables = [table.cast({"symbol": pl.Categorical}).rechunk() for table in tables]
    job = partial(market.run, "run", "--market", market.tg, "--requests", asked, *JOB.split())
    ours, theirs = best_seconds(ROUNDS, job, partial(black_scholes, *tables))
    row("A request of the day, Black-Scholes", ours / DAY, "Polars, from memory", theirs / DAY)


def american_puts() -> pl.DataFrame:
    rng = np.random.default_rng(1)
    ranges = {"strike": (80, 120), "rate": (0.01, 0.08), "dividend_yield": (0, 0.04)}
    columns = {name: rng.uniform(*ends, PUTS) for name, ends in ranges.items()}
    columns |= {"vol": rng.uniform(0.1, 0.6, PUTS), "years": rng.integers(7, 731, PUTS) / 365}
    same = {"spot": 100.0, "type": "put", "style": "american"}
    return pl.DataFrame(columns).with_columns(pl.lit(v).alias(k) for k, v in same.items())


def in_quantlib(put: dict[str, Any], engine: Any) -> Any:
    today, days = ql.Settings.instance().evaluationDate, ql.Actual365Fixed()

    def flat(column: str) -> Any:
        return ql.YieldTermStructureHandle(ql.FlatForward(today, put[column], days))

    vol = ql.BlackConstantVol(today, ql.NullCalendar(), put["vol"], days)
    process = ql.BlackScholesMertonProcess(
        ql.makeQuoteHandle(put["spot"]),
        flat("dividend_yield"),
        flat("rate"),
        ql.BlackVolTermStructureHandle(vol),
    )
    exercise = ql.AmericanExercise(today, today + round(365 * put["years"]))
    option = ql.VanillaOption(ql.PlainVanillaPayoff(ql.Option.Put, put["strike"]), exercise)
    option.setPricingEngine(engine(process))
    return option


def tree(process: Any) -> Any:
    return ql.BinomialVanillaEngine(process, "crr", 2048)


def converged(process: Any) -> Any:
    return ql.QdFpAmericanEngine(process, ql.QdFpAmericanEngine.accurateScheme())


def race_quantlib(market: Market, measure: str, model: str, engine: Any, tolerance: float) -> None:
    puts, file = american_puts(), market.folder / "puts.csv"
    puts.write_csv(file)
    options = [in_quantlib(put, engine) for put in puts.head(PEERS_PUTS).iter_rows(named=True)]
    job = partial(market.run, "price", file, "--model", model)
    prices = pl.read_csv(io.BytesIO(job()), infer_schema_length=None)["price"]
    if max(abs(option.NPV() - price) for option, price in zip(options, prices)) > tolerance:
        raise SystemExit(f"{model} differs from QuantLib by more than {tolerance}")
    ours, theirs = best_seconds(ROUNDS, job, lambda: [option.recalculate() for option in options])
    row(measure, ours / PUTS, "QuantLib", theirs / PEERS_PUTS)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        market = Market(TICKGATE, Path(folder), "--synthetic", DAY, "--seed", 1)
        race_polars(market)
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
        race_quantlib(market, "An American put, CRR 2,048", "crr", tree, 1e-2)
        race_quantlib(market, "The same, converged", "black-scholes", converged, 1e-3)


if __name__ == "__main__":
    main()
