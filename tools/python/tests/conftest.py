"""A made-up market, and a service that has taken it."""

import re
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from reference import BOOK, COMMAND, Service, command


@pytest.fixture(scope="session")
def market(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with a day of trades, requests and an American chain, and a book."""
    folder = tmp_path_factory.mktemp("market")
    command(folder, "generate --synthetic 4000 -o day.tg")
    command(folder, "generate --requests-for day.tg -o requests.tg")
    shape = "--symbols ALFA --every 2h --expiries 3 --strikes 15 --american"
    command(folder, f"generate --chain-for day.tg {shape} -o chain.tg")
    BOOK.write_csv(folder / "book.csv")
    return folder


@pytest.fixture(autouse=True)
def in_own_folder(market: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for file in market.iterdir():
        (tmp_path / file.name).symlink_to(file)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def service(tmp_path: Path) -> Iterator[Service]:
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        feed = f"127.0.0.1:{free.getsockname()[1]}"
    Path("tokens").write_text(f"write {Service.WRITE}\nread {Service.READ}\n")
    flags = f"--feed iex-tops@{feed} --warmup day.tg --vol 0.2 --greeks --model black-scholes"
    ways = "--listen 0 --socket socket --shm shm --token-file tokens --journal journal.tg"
    log = tmp_path / "serve.log"
    with log.open("w") as stderr:
        words = [COMMAND, "serve", *flags.split(), *ways.split(), "--max-symbols", "64"]
        process = subprocess.Popen(words, stderr=stderr, stdin=subprocess.DEVNULL)
    try:
        while "\nready" not in log.read_text():
            assert process.poll() is None, log.read_text()
            time.sleep(0.02)
        yield Service(process, re.findall(r"listening on (127\S+)", log.read_text())[0], feed)
    finally:
        process.kill()
        process.wait()
