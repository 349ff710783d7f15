"""Races an ARIMA fit against statsforecast's, and compares its likelihood with statsmodels'.

Needs cargo, statsforecast and statsmodels. Exits with 1 if statsmodels finds a higher likelihood.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import statsforecast.models  # type: ignore[import-not-found, import-untyped, unused-ignore]
import statsmodels.api as sm  # type: ignore[import-not-found, import-untyped, unused-ignore]
from rows import row

Order = tuple[int, int, int]

BENCH = ["cargo", "bench", "--quiet", "--package", "tickgate-tests", "--bench", "arima", "--"]
# A difference in log-likelihood that only reflects where each optimizer stopped.
TIE = 1e-6


def trading_day() -> list[float]:
    """A close for each second of six and a half hours, from an ARIMA(1,1,1)."""
    rng, closes, step, shock = random.Random(1), [100.0], 0.0, 0.0
    while len(closes) < 23_400:
        before, shock = shock, rng.gauss(0, 0.01)
        step = 0.6 * step + shock - 0.3 * before
        closes.append(closes[-1] + step)
    return closes


def fit_here(series: list[float], order: Order) -> Any:
    with tempfile.NamedTemporaryFile("w") as file:
        print(*series, sep="\n", file=file, flush=True)
        command = [*BENCH, file.name, *map(str, order)]
        return json.loads(subprocess.check_output(command, cwd=Path(__file__).parent))


def statsforecast_seconds(series: list[float], order: Order) -> float:
    model, points = statsforecast.models.ARIMA(order=order), np.array(series)
    return min(timeit.repeat(lambda: model.fit(points), repeat=7, number=1))


def statsmodels_likelihoods(series: list[float], order: Order, ours: Any) -> list[float]:
    """The log-likelihood that statsmodels gives its own fit, and the one it gives ours."""
    p, d, q = order
    # Its optimizer stops short on steps as small as a price's, so it gets them scaled to one.
    unit = float(np.diff(series).std())
    points = np.diff(series, d) / unit
    model = sm.tsa.ARIMA(points, order=(p, 0, q), trend="n" if d else "c")
    mean = [] if d else [ours["mean"] / unit]
    parameters = np.array([*mean, *ours["ar"], *ours["ma"], ours["sigma2"] / unit**2])
    scaled = [model.fit(cov_type="none").llf, model.loglike(parameters)]
    return [float(value - len(points) * np.log(unit)) for value in scaled]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("points", nargs="?", type=Path, help="one a line; by default a made-up day")
    parser.add_argument("--order", nargs=3, type=int, default=[1, 1, 1], metavar=("P", "D", "Q"))
    args = parser.parse_args()
    order = tuple(args.order)
    series = [*map(float, args.points.read_text().split())] if args.points else trading_day()

    ours = fit_here(series, order)
    if ours["fitness"] in ("TooFew", "Flat"):
        parser.error(f"these points give no model: {ours['fitness']}")
    seconds, peer_seconds = ours["seconds"], statsforecast_seconds(series, order)
    theirs, rescored = statsmodels_likelihoods(series, order, ours)
    row(f"ARIMA{order} of {len(series):,} points", seconds, "statsforecast", peer_seconds)
    print(f"log-likelihood {rescored:.6f}, and statsmodels' {theirs:.6f}", file=sys.stderr)
    return int(rescored < theirs - TIE)


if __name__ == "__main__":
    sys.exit(main())
