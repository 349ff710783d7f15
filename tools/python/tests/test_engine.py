import datetime
from typing import Any

import numpy as np
import polars as pl
import pytest
import tickgate
from reference import BOOK, assert_same, written_by

OPEN = "2025-07-01T13:30:00Z"
CALL: dict[str, Any] = {"type": "call", "strike": 100, "years": 0.5}


def test_ticks_one_by_one_give_a_runs_rows_across_a_save() -> None:
    expected = written_by("run --market day.tg --symbols ALFA --contracts book.csv --greeks")
    flags: dict[str, Any] = {"greeks": True, "max_symbols": 4, "panes": 2000}
    engine, results = tickgate.Engine(**flags), []
    engine.add(BOOK)
    for nth, tick in enumerate(tickgate.read("day.tg", symbols="ALFA")):
        results.append(pl.DataFrame(engine.trade(**tick)))
        if nth == 500:
            engine = tickgate.Engine(saved=engine.save(), **flags)
    assert_same(pl.concat(results).select(expected.columns), expected)


def test_a_chain_pushed_or_replayed_gives_a_runs_surface() -> None:
    flags = "--vol surface --rate 0.03 --symbols ALFA --greeks"
    expected = written_by(f"run --market day.tg chain.tg --contracts book.csv {flags}")
    replayed, pushed = (tickgate.Engine(vol="surface", rate=0.03, greeks=True) for _ in range(2))
    replayed.add("book.csv")
    results = replayed.replay(["day.tg", "chain.tg"])
    assert_same(pl.DataFrame(results).select(expected.columns), expected)

    pushed.add(BOOK)
    events = [*tickgate.read("day.tg", symbols="ALFA"), *tickgate.read("chain.tg")]
    prices = []
    for event in sorted(events, key=lambda event: event["ts"]):
        if "strike" in event:
            pushed.option_quote(**{key: it for key, it in event.items() if "size" not in key})
        else:
            prices += pushed.trade(**event)["price"].tolist()
    np.testing.assert_array_equal(prices, expected["price"])


def test_a_desks_changes_reach_the_prices_and_the_sums() -> None:
    def price(**terms: Any) -> Any:
        return tickgate.price(**CALL, spot=101, **terms)["price"]

    engine = tickgate.Engine(vol=0.2, rate=0.04, model="black-scholes", greeks=True, spot="mid")
    [key] = engine.add(symbol="XYZ", **CALL)
    assert engine.quote(OPEN, "XYZ", 100, 102)["price"] == price(vol=0.2, rate=0.04)
    assert engine.set_vol(OPEN, "XYZ", 0.3)["price"] == price(vol=0.3, rate=0.04)
    assert engine.set_rates(OPEN, {1: 0.01})["price"] == price(vol=0.3, rate=0.01)
    paid = engine.set_dividend(OPEN, "XYZ", datetime.date(2025, 8, 1), 1.5)["price"]
    assert paid == pytest.approx(price(vol=0.3, rate=0.01, dividends=[(30.604 / 365, 1.5)]))
    assert engine.request(OPEN, symbol=["XYZ", "NEW"], **CALL)["status"].tolist() == [
        "ok",
        "no_trade",
    ]
    assert engine.remove(key) and not engine.remove(key) and not engine.snapshot(OPEN, "XYZ")

    for _ in range(2):
        engine.fill(OPEN, symbol="XYZ", type="stock", quantity=-50, cost=100, fill_id="one")
    engine.fill(OPEN, symbol="XYZ", **CALL, quantity=2, cost=7)
    [of_symbol, total] = engine.risk()
    assert (of_symbol["symbol"], total["symbol"], total["positions"]) == ("XYZ", "*", 2)
    assert total["pnl"] == pytest.approx(-50 + 200 * (paid[0] - 7))


def test_what_is_refused_changes_nothing() -> None:
    engine = tickgate.Engine(vol=0.2, rate=0.04, max_contracts=2, max_positions=0)
    with pytest.raises(ValueError, match="row 3: .*max_contracts"):
        engine.add(symbol="XYZ", type="call", strike=[1, 2, 3], years=1)
    assert len(engine.trade(np.datetime64("2025-07-01T13:30"), "XYZ", 100)) == 0
    with pytest.raises(ValueError, match="the engine has reached 1751376600000000000"):
        engine.trade(5, "XYZ", 100)
    for unclear in (datetime.datetime.fromisoformat("2025-07-01 14:00"), 1.8e9):
        with pytest.raises(ValueError, match="is no instant"):
            engine.trade(unclear, "XYZ", 100)  # type: ignore[arg-type]
    with pytest.warns(tickgate.InputWarning, match="looks like seconds"):
        tickgate.Engine(vol=0.2).trade(1_751_376_600, "XYZ", np.float32(100))
    with pytest.raises(TypeError, match="'volatilty' is not a keyword here"):
        engine.request(OPEN, symbol="XYZ", **CALL, volatilty=0.5)  # type: ignore[call-arg]
    with pytest.raises(ValueError, match="cut or damaged"):
        tickgate.Engine(saved=engine.save()[:-1])
