"""Races the Python package against numpy with scipy, and against py_vollib_vectorized."""

import sys
import timeit
import warnings
from functools import partial
from typing import Any

import numpy as np
import tickgate
from py_vollib_vectorized import get_all_greeks, vectorized_implied_volatility  # type: ignore
from rows import best_seconds, duration, row
from scipy.special import ndtr  # type: ignore

OPTIONS, ROUNDS = 1_000_000, 7


def by_hand(
    is_call: Any, spot: Any, strike: Any, years: Any, rate: Any, vol: Any
) -> dict[str, Any]:
    """Each term is worked out once, with scipy's fastest normal distribution."""
    sign, root = np.where(is_call, 1.0, -1.0), np.sqrt(years)
    deviation, owed = vol * root, strike * np.exp(-rate * years)
    d1 = np.log(spot / owed) / deviation + 0.5 * deviation
    delta, cash = sign * ndtr(sign * d1), sign * owed * ndtr(sign * (d1 - deviation))
    density = np.exp(-0.5 * d1 * d1) * (2 * np.pi) ** -0.5
    vega = spot * density * root
    return {
        "price": spot * delta - cash,
        "delta": delta,
        "gamma": density / (spot * deviation),
        "vega": vega,
        "theta": -0.5 * vega * vol / years - rate * cash,
        "rho": years * cash,
    }


def main() -> None:
    rng = np.random.default_rng(1)
    is_call, vol = rng.random(OPTIONS) < 0.5, rng.uniform(0.15, 0.6, OPTIONS)
    spot, years = rng.uniform(50, 150, OPTIONS), rng.uniform(0.05, 2, OPTIONS)
    strike = spot * np.exp(rng.uniform(-2, 2, OPTIONS) * vol * np.sqrt(years))
    rate, kinds = rng.uniform(0, 0.05, OPTIONS), np.where(is_call, "c", "p")
    terms: dict[str, Any] = {
        "type": kinds,
        "spot": spot,
        "strike": strike,
        "years": years,
        "rate": rate,
    }
    ours = partial(tickgate.price, None, **terms, greeks=True)

    peer = partial(by_hand, is_call, spot, strike, years, rate, vol)
    priced = ours(vol=vol)
    for name, column in peer().items():
        np.testing.assert_allclose(priced[name], column, rtol=1e-9, atol=1e-9)
    times = best_seconds(ROUNDS, partial(ours, vol=vol), partial(ours, vol=vol, threads=1), peer)
    row("Python: a million European options with Greeks", times[0], "numpy and scipy", times[2])
    row("The same on one core", times[1], "numpy and scipy", times[2])

    def implied() -> Any:
        market = (spot, strike, years, rate)
        return vectorized_implied_volatility(priced["price"], *market, kinds, return_as="numpy")

    def with_greeks() -> Any:
        return get_all_greeks(kinds, spot, strike, years, rate, implied(), return_as="dict")

    warnings.simplefilter("ignore")
    implying = partial(ours, market_price=priced["price"])
    np.testing.assert_allclose(implying()["implied_vol"], implied(), rtol=1e-6)
    times = best_seconds(3, partial(implying, greeks=False), implied, implying, with_greeks)
    row("Python: a million implied volatilities", times[0], "py_vollib_vectorized", times[1])
    row("The same with Greeks", times[2], "py_vollib_vectorized", times[3])

    def one() -> Any:
        out = tickgate.price(
            type="put", spot=42, strike=40, years=0.5, rate=0.1, vol=0.2, greeks=True
        )
        return out["price"]

    calls = 10_000
    lone = partial(by_hand, False, 42.0, 40.0, 0.5, 0.1, 0.2)
    times = best_seconds(ROUNDS, *(partial(timeit.timeit, it, number=calls) for it in (one, lone)))
    row("Python: one option with Greeks", times[0] / calls, "numpy and scipy", times[1] / calls)

    strip = partial(ours, type="put", spot=100, strike=strike[:100], years=1, rate=0, vol=0.2)
    engine = tickgate.Engine(vol=0.2, rate=0.04, model="black-scholes")
    engine.add(symbol="XYZ", type="put", strike=100, years=1)
    for name, call in [
        ("100 strikes", strip),
        ("a trade that reprices nothing", partial(engine.trade, 0, "ABC", 100.0)),
        ("a trade that reprices one contract", partial(engine.trade, 0, "XYZ", 100.0)),
    ]:
        seconds = min(timeit.repeat(call, number=200)) / 200
        print(f"A call for {name}: {duration(seconds)}", file=sys.stderr)


if __name__ == "__main__":
    main()
