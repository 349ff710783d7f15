import _thread
import datetime
import gzip
import operator
import os
import pickle
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tickgate
from reference import BOOK, COMMAND, assert_same, command, written_by

SWEEP = """
length = "20ms"
paces = []
inputs = { synthetic = 2000 }
matrix = [{ name = "One", pricers = [1], model = ["black-scholes"] }]
"""


def test_read_gives_a_vendors_file_with_real_times() -> None:
    rows = (
        "Time;Ticker;Px;Size\n2025-07-01 09:30:00.000000001;SPY;1,5;3\n2025-07-01 09:31;QQQ;2;4\n"
    )
    Path("ticks.csv.gz").write_bytes(gzip.compress(rows.encode()))
    ticks = tickgate.read(Path("ticks.csv.gz"), symbols=["SPY"], tz="America/New_York")
    time = np.datetime64("2025-07-01T13:30:00.000000001")
    assert list(ticks) == [{"ts": time, "symbol": "SPY", "price": 1.5, "size": 3, "regular": 1}]
    assert pl.DataFrame(ticks).schema["ts"] == pl.Datetime("ns", "UTC")
    assert ticks.to_pandas()["ts"][0] == pd.Timestamp("2025-07-01T13:30:00.000000001Z")
    assert "dropped 1: symbol not selected" in "".join(ticks.notes)


@pytest.mark.parametrize(
    "form",
    [
        lambda table: table,
        pl.DataFrame,
        lambda table: pl.DataFrame(table).with_columns(
            pl.col("ts").dt.convert_time_zone("Asia/Tokyo"),
            pl.col("symbol").cast(pl.Categorical),
            pl.col("regular").cast(pl.Boolean),
        ),
        lambda table: pa.table(table).to_reader(max_chunksize=100),
        lambda table: table.to_pandas().set_index("ts"),
        lambda table: table.to_pandas().set_index("ts").rename_axis(None),
        dict,
        lambda table: [pl.DataFrame(table).head(2000), pl.DataFrame(table).slice(2000)],
    ],
    ids=["own", "polars", "typed", "stream", "pandas", "unnamed index", "dict", "two"],
)
def test_run_gives_the_commands_rows_from_any_table(form: Callable[[Any], Any]) -> None:
    expected = written_by("run --market day.tg --contracts book.csv --reprice 1m --greeks")
    market, minute = form(tickgate.read("day.tg")), datetime.timedelta(minutes=1)
    assert_same(tickgate.run(market=market, contracts=BOOK, reprice=minute, greeks=True), expected)


def test_a_run_can_go_to_a_file_and_be_read_back() -> None:
    flags: dict[str, Any] = {"market": "day.tg", "requests": "requests.tg", "preset": "E4F"}
    assert tickgate.run(**flags, output="out.tg").columns == []
    expected = written_by("run --market day.tg --requests requests.tg --preset E4F")
    assert_same(tickgate.read("out.tg"), expected)
    with pytest.raises(ValueError, match=r"out.tg exists.*force="):
        tickgate.run(**flags, output="out.tg")


def test_batches_make_up_the_whole_and_may_be_left() -> None:
    whole = pl.DataFrame(tickgate.query("vwap", "day.tg"))
    batches = [pl.DataFrame(it) for it in tickgate.query("vwap", "day.tg", batch_rows=1000)]
    assert {len(batch) for batch in batches[:-1]} == {1000}
    assert_same(pl.concat(batches), whole)

    threads = len(os.listdir("/proc/self/task"))
    assert len(next(tickgate.query("vwap", "day.tg", batch_rows=1))) == 1
    deadline = time.monotonic() + 20
    while len(os.listdir("/proc/self/task")) > threads:
        assert time.monotonic() < deadline, "the query goes on"
        time.sleep(0.01)
    with pytest.raises(FileNotFoundError, match="nowhere.tg"):
        tickgate.read("nowhere.tg", batch_rows=10)


def test_batches_that_were_stopped_do_not_pass_for_whole() -> None:
    batches = tickgate.read("day.tg", batch_rows=10)
    next(batches)
    with pytest.raises(KeyboardInterrupt):
        # Within one call, so that only the wait for a batch can meet the signal.
        list(map(operator.call, [_thread.interrupt_main, batches._job.next]))  # type: ignore[attr-defined]
    with pytest.raises(RuntimeError, match="was stopped"):
        next(batches)


def test_a_table_can_go_to_another_process() -> None:
    results = tickgate.run("day.tg", contracts=BOOK, reprice="1h")
    copy = pickle.loads(pickle.dumps(results))
    assert_same(copy, pl.DataFrame(results))
    assert copy.notes == results.notes


def test_a_querys_settings_are_keywords() -> None:
    expected = written_by("query bars --market day.tg --set interval=5m --from 10:00")
    ticks = tickgate.read("day.tg")
    assert_same(tickgate.query("bars", market=ticks, interval="5m", from_="10:00"), expected)
    with pytest.raises(ValueError, match="intervl is no setting"):
        tickgate.query("bars", market=ticks, intervl="5m")


def test_a_querys_further_outputs_are_kept() -> None:
    outputs = '[output.one]\ninput = "ticks"\n'
    Path("two.toml").write_text(
        f'[node.ticks]\nis = "source"\n{outputs}{outputs.replace("one", "two")}'
    )
    out = tickgate.query("two.toml", "day.tg", also="two")
    assert_same(out.also["two"], pl.DataFrame(out))


def test_risk_gives_the_commands_sums_and_scenarios() -> None:
    positions = BOOK.with_columns(quantity=pl.Series([3, -2]))
    positions.write_csv("held.csv")
    shocks = "--spot-shocks=-0.1,0.1 --scenarios-out scenarios.parquet"
    expected = written_by(
        f"risk --market day.tg --positions held.csv --every 1h --vol 0.3 {shocks}"
    )
    out = tickgate.risk("day.tg", positions, every="1h", vol=0.3, spot_shocks=np.array([-0.1, 0.1]))
    assert_same(out, expected)
    assert_same(out.also["scenarios"], pl.read_parquet("scenarios.parquet"))


def test_a_surface_prices_as_a_run_does_just_after_its_fit() -> None:
    flags = "--market day.tg chain.tg --rate 0.03 --to 15:00"
    expected = written_by(f"surface {flags} --every 2h --quotes-out quotes.parquet")
    chain = tickgate.read("chain.tg")
    fitted = tickgate.surface(["day.tg", chain], rate=0.03, to="15:00", every="2h", quotes_out=True)
    assert_same(fitted, expected)
    assert_same(fitted.also["quotes"], pl.read_parquet("quotes.parquet"))
    assert fitted.symbols == ["ALFA"]

    strikes, years = np.array([[100.0], [113.3], [130.0]]), np.array([0.01, 0.3, 3.0])
    grid = {"strike": np.repeat(strikes, 3), "years": np.tile(years, 3)}
    asked = {"ts": fitted["ts"][-1] + 1, "symbol": "ALFA", "type": "put", "style": "american"}
    pl.DataFrame(tickgate.read({**asked, **grid})).write_parquet("asked.parquet")
    flags = flags.replace("--to 15:00", "--requests asked.parquet --vol surface --greeks")
    ran = written_by(f"run {flags}")
    priced = fitted.price("put", strikes, years=years, greeks=True)
    assert_same(priced, ran.select(priced.columns))
    assert fitted.vol(strikes, years=years).tolist() == ran["vol"].to_numpy().reshape(3, 3).tolist()

    assert fitted.vol(100, fitted["expiry"][-1]) > 0 and np.isnan(fitted.vol(100, "2001-01-19"))
    assert fitted.price("put", [np.nan, 100], years=1)["status"].tolist() == ["invalid", "ok"]
    with pytest.raises(ValueError, match="ALPHA.*ALFA"):
        fitted.vol(100, years=1, symbol="ALPHA")


def test_messages_name_the_table_and_its_row() -> None:
    with pytest.raises(ValueError, match='<contracts>, row 2, column type: "cal"'):
        tickgate.run("day.tg", contracts=BOOK.with_columns(type=pl.Series(["put", "cal"])))
    with pytest.warns(tickgate.InputWarning, match="<contracts>, row 1, column rate"):
        tickgate.run("day.tg", contracts=BOOK.with_columns(rate=4), reprice="1d")
    with pytest.raises(TypeError, match="is it contracts"):
        tickgate.run("day.tg", contract=BOOK)
    with pytest.raises(TypeError, match="LazyFrame is no table"):
        tickgate.run("day.tg", contracts=BOOK.lazy())
    with pytest.raises(ValueError, match="symbols has 0 values"):
        tickgate.read("day.tg", symbols=[])


SLOW: dict[str, Any] = {"model": "monte-carlo", "paths": 3_000_000}
OPTIONS: dict[str, Any] = {"type": "put", "strike": np.full(100_000, 100), "years": 1, "rate": 0}


@pytest.mark.parametrize(
    "call",
    [
        lambda: tickgate.price(**OPTIONS, spot=100, vol=0.2, **SLOW),
        lambda: tickgate.run("day.tg", contracts=pl.concat([BOOK.drop("id")] * 50), **SLOW),
        lambda: tickgate.risk("day.tg", BOOK.with_columns(quantity=1), every="1s", **SLOW),
    ],
    ids=["price", "run", "risk"],
)
def test_a_long_call_lets_other_threads_run_and_stops_on_ctrl_c(call: Callable[[], object]) -> None:
    # Each would take many minutes. The timer's thread needs the interpreter's lock.
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        call()


def test_the_command_is_installed_and_can_start_itself() -> None:
    version = subprocess.run([COMMAND, "--version"], capture_output=True, text=True, check=True)
    assert version.stdout == f"tickgate {tickgate.__version__}\n"
    assert subprocess.run([COMMAND, "dump", "nowhere"], check=False).returncode == 2
    Path("sweep.toml").write_text(SWEEP)
    command(Path(), "sweep sweep.toml -o swept")
    assert pl.read_csv("swept/index.csv")["verified"].cast(pl.Boolean).all()
