"""Runs the `tickgate` command on one market, and reads what it writes."""

import subprocess
from collections.abc import Iterable
from pathlib import Path

import polars as pl


class Market:
    """Some inputs, as one .tg file."""

    def __init__(self, tickgate: Path, folder: Path, *inputs: object) -> None:
        self.tickgate, self.folder = tickgate, folder
        self.tg = folder / "market.tg"
        self.run("generate", *inputs, "-o", self.tg, "--force")

    def run(self, *arguments: object) -> bytes:
        command = [str(word) for word in (self.tickgate, *arguments)]
        done = subprocess.run(command, capture_output=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"{' '.join(command)} failed: {done.stderr.decode()}")
        return done.stdout

    def ticks(self, kind: str) -> pl.DataFrame:
        return pl.read_parquet(self.run("dump", self.tg, "--kind", kind, "--as", "parquet"))

    def trades(self) -> pl.LazyFrame:
        return self.ticks("trade").cast({"regular": pl.Boolean}).lazy()

    def quotes(self) -> pl.LazyFrame:
        return self.ticks("quote").with_columns(mid=(pl.col("bid") + pl.col("ask")) / 2).lazy()

    def query(self, name: str, *flags: str) -> pl.DataFrame:
        """A query's first output."""
        rows = self.folder / "rows.parquet"
        self.run("query", name, "--market", self.tg, "-o", rows, "--force", *flags)
        return pl.read_parquet(rows)

    def outputs(self, file: Path, names: Iterable[str], *flags: str) -> dict[str, pl.DataFrame]:
        files = {name: self.folder / f"{name}.parquet" for name in names}
        places = [f"--also={name}={path}" for name, path in files.items()]
        self.run("query", file, "--market", self.tg, "--force", *places, *flags)
        return {name: pl.read_parquet(path) for name, path in files.items()}
