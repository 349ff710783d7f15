import os
import signal
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pytest
import tickgate
from reference import BOOK, Service, assert_same, command, written_by

CALL: dict[str, Any] = {"symbol": "ALFA", "type": "call", "years": 0.5, "rate": 0.04}


def test_answers_are_the_journals_by_either_socket(service: Service) -> None:
    ids = ["=1", "'+quoted", '!"a,b"', "é"] * 500
    with tickgate.Client(service.address, token=Service.READ) as client:
        many = client.request(**CALL, id=ids, strike=np.linspace(90, 130, len(ids)))
    with tickgate.Client(Path("socket"), token=Service.READ) as client:
        two = client.request(BOOK)
    assert many["id"].tolist() == ids and np.all(np.diff(many["price"]) < 0)
    service.process.terminate()
    service.process.wait()
    expected = written_by("run --journal journal.tg")
    assert_same(pl.concat(map(pl.DataFrame, [many, two])).select(expected.columns), expected)


def test_a_refusal_names_its_row_and_the_next_call_works(service: Service) -> None:
    for token in (None, "wrong"):
        with pytest.raises(PermissionError, match="token"):
            tickgate.Client(service.address, token=token)
    with tickgate.Client(service.address, token=Service.READ) as client:
        with pytest.raises(ValueError, match='row 700: column strike: "x"'):
            client.request(**CALL, strike=["100"] * 699 + ["x", "100"])
        with pytest.raises(
            ValueError, match="row 1: it needs an OCC symbol, or a type and a strike"
        ):
            client.request(**CALL)
        with pytest.raises(ValueError, match="row 1: .*token"):
            client.add(BOOK)
        with pytest.raises(ValueError, match=r"row 1: .*\(2 lines were refused"):
            client.request(**CALL, strike=["x"] + ["100"] * 600 + ["y"])
        with pytest.raises(ValueError, match="cannot span lines"):
            client.remove("near\n!vol ALFA 3")
        assert client.request(**CALL, strike=111)["strike"].tolist() == [111]


def test_a_late_answer_is_not_taken_for_the_next(service: Service) -> None:
    with tickgate.Client(service.address, token=Service.READ, timeout=1) as client:
        service.process.send_signal(signal.SIGSTOP)
        with pytest.raises(TimeoutError):
            client.request(**CALL, strike=100)
        service.process.send_signal(signal.SIGCONT)
        assert client.request(**CALL, strike=120)["strike"].tolist() == [120]


def test_a_forked_client_takes_no_answer_of_its_parents(service: Service) -> None:
    with tickgate.Client(service.address, token=Service.READ) as client:

        def is_answered(strikes: range) -> bool:
            return all(client.request(**CALL, strike=it)["strike"] == it for it in strikes)

        if (child := os.fork()) == 0:
            try:
                os._exit(0 if is_answered(range(100, 150)) else 1)
            finally:
                os._exit(2)
        assert is_answered(range(200, 250)) and os.waitpid(child, 0)[1] == 0


def test_a_book_is_seen_by_socket_and_in_shared_memory(service: Service) -> None:
    with tickgate.Client(service.address, token=Service.WRITE) as desk:
        memory = tickgate.Client("shm")
        desk.add(BOOK)
        with pytest.raises(ValueError, match="column type"):
            desk.add(BOOK.rename(str.upper).select(pl.all().name.suffix("_X")).with_columns(ID_X=1))
        desk.subscribe("ALFA")
        assert not desk.poll() and not memory.poll(0.01)
        Path("tick.csv").write_text("ts,symbol,price,size\n2025-07-01T13:30:00Z,ALFA,117.25,100\n")
        command(Path(), f"replay tick.csv --feed iex-tops --send-to {service.feed}")
        seen = []
        for client in (desk, memory):
            values = pl.DataFrame(client.poll(20))
            seen.append(
                values if len(values) == 2 else values.vstack(pl.DataFrame(client.poll(20)))
            )
        assert seen[0]["spot"].to_list() == [117.25] * 2
        assert_same(seen[1], seen[0])
        assert_same(memory.snapshot("ALFA"), seen[0])
        assert not memory.snapshot("BRAVO")

        desk.remove("=far")
        desk.set_vol("ALFA", "+0.05")
        desk.set_rates({1: 0.03})
        desk.set_dividend("ALFA", "2099-01-05", 1)
        [value] = desk.snapshot()
        assert (value["id"], value["vol"]) == ("near", 0.25)
        desk.fill(symbol="ALFA", type="stock", quantity=10, cost=117, account="main")
        assert desk.risk("main")["pnl"].tolist() == [2.5, 2.5] and not desk.risk("other")
        assert desk.snapshot()["id"].tolist() == memory.snapshot()["id"].tolist() == ["near"]
        with pytest.warns(tickgate.InputWarning, match="vol of 2500%"):
            desk.request(**CALL, strike=100, vol=25)
        assert desk.request(**CALL, strike=100)["vol"].tolist() == [0.25]

        with pytest.raises(ValueError, match="can only be read"):
            memory.request(BOOK)
        service.process.kill()
        for client in (desk, memory):
            with pytest.raises(ConnectionError):
                while True:
                    client.poll(20)
        with (
            pytest.raises(ConnectionError, match="killed"),
            warnings.catch_warnings(action="ignore"),
        ):
            while True:
                memory.snapshot()
