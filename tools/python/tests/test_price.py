import datetime
import decimal
import enum
import pickle
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tickgate
from reference import assert_same, written_by

PUT: dict[str, Any] = {
    "type": "put",
    "spot": 42,
    "strike": 40,
    "years": 0.5,
    "rate": 0.1,
    "vol": 0.2,
}
GREEKS = ["delta", "gamma", "vega", "theta", "rho"]


def options(rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(1)
    return pl.DataFrame(
        {
            "type": rng.choice(["call", "P"], rows),
            "style": rng.choice(["european", "american"], rows, p=[0.9, 0.1]),
            "spot": rng.uniform(80, 120, rows),
            "strike": rng.integers(80, 120, rows),
            "years": rng.uniform(-0.1, 2, rows),
            "rate": rng.uniform(0, 0.06, rows),
            "dividend_yield": rng.uniform(0, 0.03, rows),
            "vol": rng.uniform(0.1, 0.6, rows),
        }
    )


def test_scalars_give_scalars_and_hulls_value() -> None:
    # Hull, Options, Futures and Other Derivatives, the example of the Black-Scholes formulas.
    out = tickgate.price(**PUT, greeks=True)
    assert out.columns == ["price", "status", *GREEKS]
    assert type(out["price"]) is float and round(out["price"], 2) == 0.81
    assert out["status"] == "ok" and len(out) == 1
    assert pl.DataFrame(out).to_dicts() == list(out) == [dict(out)]
    assert dict(out) == dict(tickgate.price(**PUT, greeks=True, simd="scalar"))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "flags",
    [
        {"model": "black-scholes"},
        {"model": "crr", "steps": 50},
        {"model": "tabulated"},
        {"model": "monte-carlo", "paths": 200, "seed": 7},
    ],
    ids=lambda flags: flags["model"],
)
def test_arrays_and_tables_give_the_commands_bits(flags: dict[str, Any], threads: int) -> None:
    table = options(700)
    table.write_parquet("in.parquet")
    words = " ".join(f"--{name} {value}" for name, value in flags.items())
    expected = written_by(f"price in.parquet --greeks {words}").drop(table.columns)
    arrays: dict[str, Any] = {name: table[name].to_numpy() for name in table.columns}
    assert_same(tickgate.price(**arrays, greeks=True, threads=threads, **flags), expected)
    # A symbol takes every row through the reader of files.
    out = tickgate.price(table, symbol="XYZ", greeks=True, threads=threads, **flags)
    assert_same(out, table.hstack(expected))


@pytest.mark.parametrize("model", ["black-scholes", "crr", "tabulated"])
def test_odd_numbers_get_the_commands_answers(model: str) -> None:
    rng, table = np.random.default_rng(2), options(1500).with_columns(style=pl.lit("european"))
    table = table.with_columns(market_price=pl.col("vol") * 40)
    odd: dict[str, list[float | None]] = {
        "spot": [0.0, -1.0, np.inf, 1e-320],
        "years": [0.0, 1e-300, np.inf],
        "dividend_yield": [None, 0.0, np.inf],
        "vol": [None, None, None, 0.0, -0.1, 1e-200, np.inf],
        "market_price": [None, None, None, 0.0, -1.0, 500.0, np.inf, -np.inf],
    }
    for name, values in odd.items():
        cells = [
            values[nth] if nth < len(values) else it
            for it, nth in zip(table[name], rng.integers(0, 16, len(table)))
        ]
        table = table.with_columns(pl.Series(name, cells, pl.Float64))
    table.write_parquet("in.parquet")
    expected = written_by(f"price in.parquet --greeks --model {model} --steps 30")
    with warnings.catch_warnings(action="ignore"):
        out = pl.DataFrame(tickgate.price(table, greeks=True, model=model, steps=30))
    assert out["status"].n_unique() >= 5
    assert_same(out.drop(table.columns), expected.drop(table.columns))


def test_one_option_has_the_bits_that_it_has_among_many() -> None:
    table = options(60).with_columns(market_price=pl.col("vol") * 40).drop("vol")
    together = pl.DataFrame(tickgate.price(table, greeks=True)).drop(table.columns)
    assert {"ok", "expired", "below_bound"} <= set(together["status"])
    alone = [tickgate.price(**row, greeks=True) for row in table.to_dicts()]
    assert_same(pl.DataFrame([dict(it) for it in alone]).fill_nan(None), together)


def test_a_short_strip_has_the_bits_of_a_table() -> None:
    table = options(90).with_columns(market_price=pl.col("vol") * 40).drop("type", "style", "vol")
    strip: dict[str, Any] = {name: table[name].to_numpy() for name in table.columns}
    expected = pl.DataFrame(tickgate.price(table, type="c", greeks=True)).drop(table.columns)
    assert_same(tickgate.price(type="c", **strip, greeks=True), expected)


def test_listed_options_with_quotes_curves_and_dividends_give_the_commands_bits() -> None:
    table = pl.DataFrame(
        {
            "occ": ["XYZ250919C00100000", "XYZ251219P00105000", "XYZ251219P00050000"],
            "spot": 101.5,
            "bid": [4.0, 8.1, 0.0],
            "ask": [4.2, 8.4, 0.05],
        }
    )
    rates = pl.DataFrame({"years": [0.1, 1.0], "rate": [0.04, 0.045]})
    paid = pl.DataFrame({"symbol": "XYZ", "ex_date": [datetime.date(2025, 8, 15)], "amount": 0.5})
    for name, frame in [("in", table), ("rates", rates), ("paid", paid)]:
        frame.write_parquet(f"{name}.parquet")
    flags = "--model black-scholes --as-of 2025-07-01 --rates rates.parquet"
    expected = written_by(f"price in.parquet {flags} --dividends paid.parquet")
    as_of = datetime.date(2025, 7, 1)
    assert_same(tickgate.price(table, as_of=as_of, rates=rates, dividends=paid), expected)
    by_path = tickgate.price("in.parquet", as_of=as_of, rates=rates, dividends="paid.parquet")
    assert_same(pl.DataFrame(by_path).drop("bid", "ask"), expected.drop("bid", "ask"))


def test_pairs_are_cash_dividends() -> None:
    pl.DataFrame({**PUT, "style": "american", "dividends": "0.1:0.5;0.35:0.5"}).write_csv("in.csv")
    expected = written_by("price in.csv --model black-scholes")["price"][0]
    out = tickgate.price(**PUT, style="american", dividends=[(0.35, 0.5), (0.1, 0.5)])
    assert out["price"] == expected != tickgate.price(**PUT, style="american")["price"]


@pytest.mark.parametrize(
    "strikes",
    [
        np.array([40, 44], dtype)
        for dtype in ["i1", "u2", "i4", "u8", "f2", "f4", ">f8", "g", "O", "U4", "S4"]
    ]
    + [
        np.arange(40.0, 48.0)[::4],
        np.array([44.0, 40.0])[::-1],
        np.frombuffer(b"\0" + np.array([40.0, 44.0]).tobytes(), offset=1),
        range(40, 45, 4),
        [decimal.Decimal(40), 44.0],
        pd.Series([40, 44], index=[7, 3]),
        pd.Series([40, 44], dtype="Int16"),
        pl.Series([0, 40, 44], dtype=pl.Decimal(9, 2))[1:],
        pa.chunked_array([[40.0], [], [44.0]]),
        pa.array([40, 44]).dictionary_encode(),
    ],
    ids=lambda strikes: f"{type(strikes).__name__}-{getattr(strikes, 'dtype', '')}",
)
def test_any_array_of_numbers_will_do(strikes: Any) -> None:
    expected = [tickgate.price(**{**PUT, "strike": strike})["price"] for strike in (40, 44)]
    assert tickgate.price(**{**PUT, "strike": strikes})["price"].tolist() == expected


def test_keywords_broadcast() -> None:
    grid = {"type": np.array([["call"], ["put"]]), "strike": pl.Series([38, 40, 42])}
    out = tickgate.price(**{**PUT, **grid})
    assert out["price"].shape == out["status"].shape == (2, 3) and len(out) == 6
    assert out["price"][1, 1] == tickgate.price(**PUT)["price"] == pl.DataFrame(out)["price"][4]
    assert tickgate.price(**{**PUT, "strike": []})["price"].shape == (0,)
    with pytest.raises(ValueError, match=r"strike \(3,\), years \(2,\)"):
        tickgate.price(**{**PUT, "strike": [1, 2, 3], "years": [1, 2]})


@pytest.mark.parametrize("more", [{}, {"symbol": "XYZ"}], ids=["plain", "read"])
@pytest.mark.parametrize("name", ["spot", "strike", "years", "rate", "vol"])
def test_an_absent_number_keeps_its_row(name: str, more: dict[str, Any]) -> None:
    masked = np.ma.array([1, PUT[name]], mask=[True, False])
    for cells in ([np.nan, PUT[name]], [None, PUT[name]], pl.Series([None, PUT[name]]), masked):
        out = tickgate.price(**{**PUT, name: cells}, **more)
        assert out["status"].tolist() == ["invalid", "ok"] and np.isnan(out["price"][0])
        assert pa.table(out)["price"].to_pylist() == [None, tickgate.price(**PUT)["price"]]


def test_a_table_keeps_its_own_columns_and_their_types() -> None:
    own: dict[str, Any] = {
        "price": [1, 2],
        "tags": [["a"], []],
        "on": [datetime.date(2025, 1, 2), None],
    }
    table = pa.table({**{name: [value] * 2 for name, value in PUT.items()}, **own})
    table = pa.concat_tables([table, table.slice(1)])
    out = pa.table(tickgate.price(table))
    assert out.column_names[6:] == ["input_price", "tags", "on", "price", "status"]
    assert out.drop(["price", "status"]).rename_columns(table.column_names) == table


def test_arrow_and_numpy_share_the_answers_memory() -> None:
    out = tickgate.price(**{**PUT, "strike": np.linspace(30, 50, 300_000)})
    prices = out["price"]
    assert np.shares_memory(pa.table(out)["price"].to_numpy(), prices)
    assert np.shares_memory(pl.DataFrame(out)["price"].to_numpy(), prices)
    del out
    assert not prices.flags.writeable and np.all(np.diff(prices) > 0)


def test_pandas_gets_its_index_and_types_back_and_shares_no_memory() -> None:
    own: dict[str, Any] = {
        "lot": pd.array([2**60 + 1, None], "Int64"),
        "held": pd.to_timedelta([1, 2], "D"),
    }
    frame = pd.DataFrame({**PUT, "strike": [40.0, 44.0], **own}).sort_values(
        "strike", ascending=False
    )
    out = tickgate.price(frame)
    pd.testing.assert_frame_equal(out.to_pandas()[frame.columns], frame)
    by_keyword = tickgate.price(**{**PUT, "strike": frame["strike"]})
    for priced in (out, by_keyword, pickle.loads(pickle.dumps(out))):
        assert priced.to_pandas()["price"][0] == tickgate.price(**PUT)["price"]
    frame.loc[0, "strike"] = 9.0
    assert out["strike"].tolist() == [44, 40]
    with pytest.raises(ValueError, match="rate is both a keyword and a column"):
        tickgate.price(frame, rate=0.01)


def test_a_time_keeps_its_zone_when_it_is_broadcast() -> None:
    expiry = pd.Series(pd.to_datetime(["2025-07-01 16:00"] * 2).tz_localize("America/New_York"))
    terms: dict[str, Any] = {
        **PUT,
        "years": None,
        "ts": "2025-07-01 10:00",
        "tz": "America/New_York",
    }
    out = tickgate.price(**{**terms, "strike": [[42], [42]]}, expiry=expiry)
    assert np.all(
        out["price"] == tickgate.price(**{**PUT, "strike": 42, "years": 0.25 / 365})["price"]
    )
    with pytest.warns(tickgate.InputWarning, match="expiry has numpy's times"):
        tickgate.price(**terms, expiry=np.datetime64("2025-07-01T20:00"))


def test_enums_and_polars_own_types_are_read() -> None:
    expected = tickgate.price(**PUT, model="crr")["price"]
    for base in (str, None):
        kinds: Any = enum.Enum("Cp", {"PUT": "p"}, type=base)  # type: ignore[misc]
        assert tickgate.price(**{**PUT, "type": kinds.PUT}, model="crr")["price"] == expected
    frame = pl.DataFrame(PUT).with_columns(none=None, wide=pl.lit(1, pl.Int128))
    assert tickgate.price(frame, model="crr")["price"] == expected


def test_pandas_needs_no_pyarrow(monkeypatch: pytest.MonkeyPatch) -> None:
    kinds = pd.Categorical(["put", "call"])
    frame = pd.DataFrame({**PUT, "type": kinds, "strike": pd.array([40, None], "Int64")})
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    out = tickgate.price(frame)
    assert out["status"].tolist() == ["ok", "invalid"]
    assert out["price"][0] == tickgate.price(**PUT)["price"]


def test_a_doubt_is_a_warning_at_the_callers_line_or_under_strict_an_error() -> None:
    percent = {**PUT, "rate": [0.1, 4, 0.1, 5]}
    with pytest.warns(tickgate.InputWarning, match="row 2, column rate.*2 such rows") as caught:
        out = tickgate.price(**percent)
    assert [Path(warning.filename) for warning in caught] == [Path(__file__)]
    assert out["status"].tolist() == ["ok"] * 4
    with pytest.warns(tickgate.InputWarning, match="vol of 2000%"):
        tickgate.price(**{**PUT, "vol": 20})
    with pytest.raises(ValueError, match="refused under"):
        tickgate.price(**percent, strict=True)
    scaled = tickgate.price(**{**PUT, "rate": 10}, scale={"rate": 0.01})
    assert scaled["price"] == tickgate.price(**PUT)["price"]
    # As in a file, a column that has shown fractions may reach further.
    assert tickgate.price(**{**PUT, "vol": [0.2, 6]})["status"].tolist() == ["ok", "ok"]


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"type": ["put", "cal"]}, ValueError, 'row 2, column type: "cal" is neither'),
        ({"type": np.array(["put", "putt\u0100"])}, ValueError, "row 2, column type"),
        ({"style": np.array(["american", "americans"])}, ValueError, "row 2, column style"),
        ({"strike": ["40", "forty"]}, ValueError, "row 2, column strike"),
        ({"strike": [1j]}, ValueError, 'column strike: "1j"'),
        ({"years": np.array([True])}, ValueError, 'column years: "true"'),
        (
            {"years": None, "as_of": "2025-07-01", "expiry": np.datetime64("2610-07-01T00:00:00")},
            ValueError,
            "2610",
        ),
        ({"dividends": [(20250801, 1)]}, ValueError, "pairs of years and cash"),
        ({"dividends": np.array(1.5)}, ValueError, "pairs of years and cash"),
        ({"model": ["crr", "tabulated"]}, ValueError, "model has 2 values"),
        (
            {"strike": pd.Series([1, 2]), "vol": pd.Series([1, 2], [1, 0])},
            ValueError,
            "indexes differ",
        ),
        ({"rate": None}, ValueError, "it has no rate"),
        ({"vol": None}, ValueError, "no column named vol"),
        ({"model": "heston"}, ValueError, "possible values: crr"),
        ({"model": "crr", "steps": 0}, ValueError, "steps"),
        ({"threads": 0}, ValueError, "threads"),
        ({"dividends": [1, 2]}, ValueError, "pairs of years and cash"),
        ({"dividend_yeild": 0.01}, TypeError, "is it dividend_yield"),
    ],
)
def test_bad_input_is_named(change: dict[str, Any], error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        tickgate.price(**{**PUT, **change})


def test_a_skipped_row_stays_and_is_counted() -> None:
    with pytest.warns(tickgate.InputWarning, match="skipped 1 as unreadable"):
        out = tickgate.price(**{**PUT, "type": ["cal", "put"]}, skip_bad=True)
    assert out["status"].tolist() == ["invalid", "ok"]
