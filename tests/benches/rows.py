"""What the benchmarks in Python share: the rows of the table that `run` prints, and their timing."""

import timeit
from collections.abc import Callable
from pathlib import Path

TICKGATE = Path(__file__).parents[2] / "target/release/tickgate"


def best_seconds(rounds: int, *works: Callable[[], object]) -> list[float]:
    """They take turns, so that a slow spell of the machine falls on all."""
    times = [[timeit.timeit(work, number=1) for work in works] for _ in range(rounds)]
    return [min(own) for own in zip(*times)]


def digits(value: float) -> str:
    return f"{value:.{(value < 100) + (value < 10)}f}"


def duration(seconds: float) -> str:
    units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")]
    size, unit = next((it for it in units if seconds >= it[0]), (1e-9, "ns"))
    return f"{digits(seconds / size)} {unit}"


def row(measure: str, ours: float, peer: str, theirs: float) -> None:
    cells = [measure, duration(ours), peer, duration(theirs), f"{digits(theirs / ours)}×"]
    print(f"| {' | '.join(cells)} |", flush=True)
