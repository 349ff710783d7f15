"""Derives the polynomials of the fast pricers. Needs mpmath.

python core/scripts/coefficients.py | rustfmt > core/src/pricing/fast/coefficients.rs
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

Real = Any
# The coefficient of u^i g^j e^k, under the key (i, j, k). Such a term has order j + 2k.
Series = dict[tuple[int, int, int], Fraction]

ORDER = 12


def add(*parts: Series) -> Series:
    total: Series = defaultdict(Fraction)
    for part in parts:
        for key, value in part.items():
            total[key] += value
    return {key: value for key, value in total.items() if value}


def multiply(left: Series, right: Series) -> Series:
    product: Series = defaultdict(Fraction)
    for (i, j, k), a in left.items():
        for (p, q, r), b in right.items():
            if j + q + 2 * (k + r) <= ORDER:
                product[i + p, j + q, k + r] += a * b
    return product


def differentiate(series: Series) -> Series:
    return {(i - 1, j, k): i * value for (i, j, k), value in series.items() if i}


def beta_deviate() -> Series:
    """The z(u) at which the normal distribution function equals that of a beta variable.

    For Beta(a, b) with mean x, e = 1 / (a + b), u counts units of sqrt(e x (1 - x)) from the
    mean, and g = (x - 1/2) sqrt(e / (x (1 - x))). With D = 1 - 2gu - eu^2, equal densities mean

        D (z'' - z z'^2) + (u + D') z' = 0.

    A small change c to z = u adds c'' - uc' - c to the left side, so each order has one
    polynomial that cancels what the lower orders left over.
    """
    u: Series = {(1, 0, 0): Fraction(1)}
    minus: Series = {(0, 0, 0): Fraction(-1)}
    d: Series = {(0, 0, 0): Fraction(1), (1, 1, 0): Fraction(-2), (2, 0, 1): Fraction(-1)}
    z = u
    for order in range(1, ORDER + 1):
        slope = differentiate(z)
        bend = add(differentiate(slope), multiply(multiply(minus, z), multiply(slope, slope)))
        residual = add(multiply(d, bend), multiply(add(u, differentiate(d)), slope))
        change: Series = defaultdict(Fraction)
        for k in range(order // 2 + 1):
            j = order - 2 * k
            for i in range(order + 1, -1, -2):
                from_above = (i + 2) * (i + 1) * change[i + 2, j, k]
                change[i, j, k] = (residual.get((i, j, k), 0) + from_above) / (i + 1)
        z = add(z, change)
    return z


def polynomial(function: Callable[[Real], Real], low: Real, high: Real, terms: int) -> list[Real]:
    return list(reversed(mp.chebyfit(function, [low, high], terms)))


def ratio(
    function: Callable[[Real], Real], low: Real, high: Real, terms: tuple[int, int]
) -> tuple[list[Real], list[Real]]:
    """Fits P / Q, exact at zero, by reweighted relative least squares. Points thin out upwards."""
    start, end = (mp.mpf(z) / (z + 4) for z in (low, high))
    nodes = [start + (1 - mp.cospi((i + 0.5) / 120)) / 2 * (end - start) for i in range(120)]
    points = [4 * t / (1 - t) for t in nodes]
    values = [function(z) for z in points]
    numerator, denominator = [function(mp.mpf(0))], [mp.mpf(1)]
    for _ in range(4):
        rows, targets = [], []
        for z, value in zip(points, values, strict=True):
            weight = 1 / (value * mp.fsum(c * z**i for i, c in enumerate(denominator)))
            above, below = ([weight * z**i for i in range(1, count)] for count in terms)
            rows.append(above + [-value * power for power in below])
            targets.append(weight * (value - numerator[0]))
        solution = list(mp.lu_solve(mp.matrix(rows), mp.matrix(targets)))
        numerator[1:], denominator[1:] = solution[: terms[0] - 1], solution[terms[0] - 1 :]
    return numerator, denominator


def scaled_tail(z: Real) -> Real:
    return mp.ncdf(-z) * mp.exp(z * z / 2)


def scaled_quantile(v: Real) -> Real:
    """z / v, where 4 Φ(z) Φ(-z) = exp(-v^2)."""
    if v == 0:
        return mp.sqrt(mp.pi / 2)
    return mp.findroot(lambda r: mp.log(4 * mp.ncdf(r * v) * mp.ncdf(-r * v)) / v**2 + 1, 1.3)


def array(values: Iterable[Real]) -> str:
    return "[" + ", ".join(repr(float(value)) for value in values) + "]"


def emit(name: str, meaning: str, values: list[Real]) -> None:
    print(f"\n/// {meaning}\npub const {name}: [f64; {len(values)}] = {array(values)};")


def emit_ratio(name: str, meaning: str, fit: tuple[list[Real], list[Real]]) -> None:
    emit(f"{name}_NUMERATOR", f"The numerator of {meaning}.", fit[0])
    emit(f"{name}_DENOMINATOR", "Its denominator.", fit[1])


def emit_deviate() -> None:
    z = beta_deviate()
    print("\n/// Entry `[i][j][k]` multiplies `u^i g^(2j) e^k`, and `g` again for even `i`.")
    print(f"pub const BETA_DEVIATE: [&[&[f64]]; {ORDER + 2}] = [")
    for i in range(ORDER + 2):
        rows = (
            array(z.get((i, j, k), 0) for k in range((ORDER - j) // 2 + 1))
            for j in range((i + 1) % 2, ORDER + 1, 2)
        )
        print("&[" + ", ".join("&" + row for row in rows) + "],")
    print("];")


def main() -> None:
    mp.mp.dps = 100
    print("//! Polynomials, lowest power first. Written by `core/scripts/coefficients.py`.")
    emit("EXP", "exp(x) for |x| ≤ ln(2) / 2.", polynomial(mp.exp, -0.3466, 0.3466, 12))
    log = polynomial(lambda x: 2 * mp.atanh(mp.sqrt(x)) / mp.sqrt(x), 0, 0.0401, 8)
    emit("LOG_RATIO", "ln((1 + x) / (1 − x)) / x in powers of x², for |x| ≤ 0.2.", log)
    sinh = polynomial(lambda x: mp.sinh(mp.sqrt(x)) / mp.sqrt(x), 0, 0.25, 6)
    emit("SINH", "sinh(x) / x in powers of x², for |x| ≤ 0.5.", sinh)
    cosh = polynomial(lambda x: (mp.cosh(mp.sqrt(x)) - 1) / x, 0, 0.25, 6)
    emit("COSH", "(cosh(x) − 1) / x² in powers of x², for |x| ≤ 0.5.", cosh)
    tail = "Φ(−z) exp(z² / 2), for z from"
    emit_ratio("TAIL", f"{tail} 0 to 40", ratio(scaled_tail, 0, 40, (10, 11)))
    wide = ratio(scaled_tail, -1, 70, (12, 13))
    emit_ratio("WIDE_TAIL", f"{tail} −1 to 70, with an accurate slope too", wide)
    quantile = ratio(scaled_quantile, 0, 27, (11, 11))
    emit_ratio("QUANTILE", "z / v, where 4 Φ(z) Φ(−z) = exp(−v²), for v up to 27", quantile)
    emit_deviate()


if __name__ == "__main__":
    main()
