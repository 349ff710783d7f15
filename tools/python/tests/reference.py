"""The installed command, whose bits the package must give."""

import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from polars.testing import assert_frame_equal

COMMAND = str(Path(sysconfig.get_path("scripts")) / "tickgate")
BOOK = pl.DataFrame(
    {
        "id": ["near", "=far"],
        "symbol": "ALFA",
        "type": ["call", "put"],
        "strike": [110.0, 120.0],
        "years": [0.25, 1.0],
        "rate": 0.04,
    }
)


@dataclass
class Service:
    WRITE, READ = "w" * 32, "r" * 32
    process: subprocess.Popen[bytes]
    address: str
    feed: str


def command(folder: Path, line: str) -> None:
    done = subprocess.run([COMMAND, *line.split()], cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()


def written_by(line: str) -> pl.DataFrame:
    command(Path(), f"{line} --force -o written.parquet")
    return pl.read_parquet("written.parquet")


def assert_same(table: Any, expected: pl.DataFrame) -> None:
    assert not expected.is_empty()
    assert_frame_equal(pl.DataFrame(table), expected, check_exact=True)
