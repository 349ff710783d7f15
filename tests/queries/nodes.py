"""What the query files beside this one give, in Polars, output by output."""

from datetime import date, time, timedelta

import polars as pl
from built_in import ZONE, seconds, sliding, slope, trend, weighted_variance
from polars import col

Outputs = dict[str, pl.LazyFrame]

LOCAL_TIME = col("ts").dt.convert_time_zone(ZONE)
MID = col("mid")


def mad(values: pl.Expr) -> pl.Expr:
    return (values - values.median()).abs().median()


def without_outliers(trades: pl.LazyFrame) -> pl.LazyFrame:
    price, middle = col("price"), col("middle")
    judged = sliding(trades, 21, middle=price.median(), distance=mad(price))
    reach = 4 * 1.4826 * col("distance") + 0.0005 * middle
    return judged.filter((price - middle).abs() <= reach).drop("middle", "distance")


def matched(trades: pl.LazyFrame, quotes: pl.LazyFrame) -> pl.LazyFrame:
    """The market has each time's quotes before its trades."""
    quoted = quotes.select("ts", "symbol", pl.exclude("ts", "symbol").name.prefix("quoted_"))
    both = trades.join_asof(quoted, on="ts", by="symbol", tolerance="10s", check_sortedness=False)
    return both.with_columns(cost=(col("price") - col("quoted_mid")).abs())


def arithmetic(quotes: pl.LazyFrame) -> pl.LazyFrame:
    bid, ask, bid_size, ask_size = col("bid"), col("ask"), col("bid_size"), col("ask_size")
    has_both = MID.is_not_null()
    return quotes.with_columns(
        mixed=-(bid**2) + 3 * ask / (1 + bid_size) - 0.5,
        curved=bid.sqrt() + ask.log() + (bid - ask).exp() + MID.floor(),
        root=(ask - bid).sqrt().fill_nan(None),
        lesser=pl.when(has_both).then(pl.min_horizontal(bid_size, ask_size)),
        greater=pl.when(has_both).then(pl.max_horizontal(bid_size, ask_size)),
        either=pl.coalesce(bid, ask),
        chosen=pl.when(bid_size != ask_size).then(bid).when(has_both).then(ask),
        both=(bid_size >= 300) & (ask_size >= 500),
        any=(bid_size > 300) | (ask_size == 500),
        has_bid=bid.is_not_null(),
    )


def looking_back(quotes: pl.LazyFrame) -> pl.LazyFrame:
    lagged = quotes.with_columns(
        before=MID.shift().over("symbol"),
        long_before=MID.shift(7).over("symbol"),
        change=MID.log().diff().over("symbol"),
        long_change=MID.log().diff(7).over("symbol"),
        wait=seconds(col("ts").diff()).over("symbol"),
        level=MID.ewm_mean(half_life=12, ignore_nulls=False).forward_fill().over("symbol"),
        spread=weighted_variance(MID, 12),
    )
    # Polars' own weights by time are not normalized, so these come from their definition.
    weight = (0.5 ** (seconds(col("ts").last() - col("ts")) / 300)).filter(MID.is_not_null())
    mids, total = MID.drop_nulls(), weight.sum()
    level = (weight * mids).sum() / total
    pairs = 2 * (weight * weight.cum_sum().shift()).sum()
    spread = (weight * (mids - level) ** 2).sum() * total / pairs
    return sliding(lagged, "30d", timed_level=level, timed_spread=spread.fill_nan(None))


def rows(trades: pl.LazyFrame, quotes: pl.LazyFrame) -> Outputs:
    good_quotes = quotes.filter(col("bid") <= col("ask"))
    is_chosen = col("symbol").is_in(["ALFA", "BRK.B"]) & (LOCAL_TIME.dt.date() == date(2024, 3, 11))
    is_in_time = LOCAL_TIME.dt.time().is_between(time(9, 45), time(10, 30), closed="left")
    return {
        "chosen": trades.filter("regular", is_chosen),
        "good_quotes": good_quotes,
        "good_trades": without_outliers(trades),
        "matched": matched(trades, good_quotes),
        "arithmetic": arithmetic(quotes),
        "looking_back": looking_back(quotes),
        "filtered": trades.filter("regular", col("size") > 200, is_in_time),
    }


def clock(trades: pl.LazyFrame) -> Outputs:
    """The last trade is within a step of the input's end."""
    trades, step, ts = trades.filter("regular"), timedelta(seconds=20), col("ts")
    first, last = ts.min().dt.truncate(step), ts.max() + step
    times = trades.select(ts=pl.datetime_range(first, last, step, time_unit="ns"))
    grid = times.join(trades.select("symbol").unique(), how="cross").sort("ts")
    traded = trades.with_columns(traded=ts)
    latest = grid.join_asof(traded, on="ts", by="symbol", tolerance="10m", check_sortedness=False)
    is_before_end, is_fresh = ts <= col("traded").max(), ts - col("traded") < step
    return {"sampled": latest.drop_nulls().filter(is_before_end | is_fresh).drop("traded")}


def aggregates(quotes: pl.LazyFrame, over: str | int) -> Outputs:
    shared = {
        "rows": pl.len(),
        "mids": MID.count(),
        "large": (col("bid_size") > 300).sum(),
        "total": MID.sum(),
        "average": MID.mean(),
        "oldest": MID.drop_nulls().first(),
        "newest": MID.drop_nulls().last(),
        "lowest": MID.min(),
        "highest": MID.max(),
        "spread": MID.var(),
        "deviation": MID.std(),
        "rise": slope(MID),
    }
    ranks = {"middle": MID.median(), "distance": mad(MID)}
    groups = quotes.group_by("symbol", start=col("ts").dt.truncate("3m"), maintain_order=True)
    return {
        "window": sliding(quotes, over, **shared, line=trend(MID), **ranks),
        "so_far": sliding(quotes, "30d", average=MID.mean(), highest=MID.max()),
        "group": groups.agg(**shared).rename({"start": "ts"}),
    }
