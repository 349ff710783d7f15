"""Uses `serve` and `store serve` through the proxies of docs/access.md, all on loopback.

Usage: tls.py TICKGATE
"""

import csv
import http.client
import os
import socket
import ssl
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from browser import launch
from playwright.sync_api import sync_playwright
from store import page

DOCS = Path(__file__).resolve().parent.parent / "docs"
LOOPBACK = "127.0.0.1"
NAME = "ticks.lan"
# In place of the proxies' own, so that outlasting it is quick.
TIMEOUT_S = 2
PATIENCE_S = 60
HEADER = b"id,symbol,type,strike,years,rate\n"


def make_certificate(folder: Path) -> None:
    blocks = (DOCS / "access.md").read_text().split("```")
    (recipe,) = (block.removeprefix("sh") for block in blocks if "openssl req" in block)
    subprocess.run(["sh", "-ec", recipe], cwd=folder, check=True, capture_output=True)


@contextmanager
def proxy(config: str, folder: Path, binds: list[str], **settings: str) -> Iterator[list[int]]:
    """Gives the ports of `binds`. HAProxy inherits their sockets, so nothing else can take them."""
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in binds]
        settings |= {bind: f"fd@{it.fileno()}" for bind, it in zip(binds, sockets, strict=True)}
        process = subprocess.Popen(
            ["haproxy", "-dW", "-f", DOCS / "examples" / config],
            cwd=folder,
            env={"PATH": f"{os.environ['PATH']}:/usr/sbin", "TIMEOUT": f"{TIMEOUT_S}s"} | settings,
            pass_fds=[it.fileno() for it in sockets],
        )
        ports = [it.getsockname()[1] for it in sockets]
    with process:
        try:
            yield ports
        finally:
            process.terminate()


@contextmanager
def service(store: page.Store) -> Iterator[tuple[int, str]]:
    """Gives its port, and its feed's address."""
    flags = "--feed iex-tops@127.0.0.1:0 --clock feed --listen 0 --vol 0.2 --model black-scholes"
    flags += " --max-symbols 64 --max-contracts 64 --panes 20000 --silence 1h --max-lag off"
    command = [str(store.tickgate), "serve", *flags.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            said: dict[str, str] = {}
            while not {"listening", "receiving"} <= said.keys():
                first, *rest = process.stderr.readline().split()
                said[first] = rest[-1] if rest else ""
            yield int(said["listening"].split(":")[1]), said["receiving"]
        finally:
            process.terminate()


def plain(port: int) -> socket.socket:
    return socket.create_connection((LOOPBACK, port), PATIENCE_S)


def secure(folder: Path, port: int) -> ssl.SSLSocket:
    context = ssl.create_default_context(cafile=folder / "server.crt")
    return context.wrap_socket(plain(port), server_hostname=NAME)


def answers_outlast_a_half_close(tunnel: int) -> None:
    strikes = [str(strike) for strike in range(1, 1001)]
    rows = [f"ALFA,call,{strike},0.25,0.04\n" for strike in strikes]
    with plain(tunnel) as client, client.makefile(encoding="utf-8") as lines:
        client.sendall("".join(["symbol,type,strike,years,rate\n", *rows]).encode())
        client.shutdown(socket.SHUT_WR)
        answers = list(csv.DictReader(lines))
    assert [row["strike"] for row in answers] == [f"{strike}.0" for strike in strikes]


def records_pass_whole(client: socket.socket) -> None:
    magic, has_rate = b"\x89TKGAPI1", 16
    with client, client.makefile("rb") as replies:
        client.sendall(magic)
        assert replies.read(8) == magic
        for strike in range(1, 101):
            fields = (3, has_rate, strike, 0.5, 0.04, b"q", b"ALFA")
            client.sendall(struct.pack("<12xBB2x3d24x32s32s", *fields))
        for strike in range(1, 101):
            reply = replies.read(320)
            assert struct.unpack_from("<12xB11xd", reply) == (5, strike), reply
            assert reply[256:].rstrip(b"\0") == b"ALFA"


def only_open_subscribers_may_idle(store: page.Store, feed: str, tls: int, tunnel: int) -> None:
    store.run("generate --synthetic 20 --seed 1 -o few.tg")
    with ExitStack() as stack:
        clients = [
            secure(store.folder, tls),
            plain(tunnel),
            secure(store.folder, tls),
            plain(tunnel),
        ]
        readers = []
        for client in map(stack.enter_context, clients):
            client.sendall(HEADER + b"!add c,*,put,100,1,0.04\n!subscribe\n")
            readers.append(csv.DictReader(client.makefile()))
            assert [next(readers[-1])["seq"] for _ in range(2)] == ["#ok", "#ok"]
        for client in clients[2:]:
            socket.socket.shutdown(client, socket.SHUT_WR)
        assert [list(reader) for reader in readers[2:]] == [[], []], "the half-closed are let go"
        time.sleep(1)
        store.run(f"replay few.tg --feed iex-tops --send-to {feed} --speed 1000000")
        first, second = (next(reader) for reader in readers[:2])
        assert first == second and first["id"] == "c", (first, second)


def the_store_keeps_its_guards(folder: Path, port: int) -> None:
    own = f"{NAME}:{port}"

    def ask(path: str, body: str | None = None, **headers: str) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection(LOOPBACK, port)
        connection.sock = secure(folder, port)
        connection.request("POST" if body else "GET", path, body, {"host": own} | headers)
        return connection.getresponse()

    bearer = f"Bearer {page.TOKEN}"
    assert ask("/manifest.json").status == 401
    assert ask("/manifest.json", authorization=bearer).status == 200
    assert ask("/manifest.json", authorization=bearer, host="other.lan").status == 403
    form = urlencode({"token": page.TOKEN})
    assert ask("/sign-in", form, origin=f"https://{NAME}").status == 403
    signed_in = ask("/sign-in", form, origin=f"https://{own}")
    assert (signed_in.status, signed_in.headers["location"]) == (303, "/")
    cookie, *attributes = signed_in.headers["set-cookie"].split("; ")
    assert "Secure" in attributes
    assert ask("/manifest.json", cookie=cookie).status == 200


def the_page_works(store: page.Store, port: int) -> None:
    url = f"https://{NAME}:{port}/"
    with sync_playwright() as playwright:
        flags = ["--no-proxy-server", f"--host-resolver-rules=MAP * {LOOPBACK}"]
        browser = launch(playwright, *flags)
        user = page.User(browser.new_page(ignore_https_errors=True), None)
        user.page.goto(url)
        page.signs_in(user)
        assert [cookie["secure"] for cookie in user.page.context.cookies()] == [True]
        page.runs_a_query(user, store)
        assert user.page.url.startswith(f"{url}tasks/")
        page.cannot_be_made_to_post(user, url)
        browser.close()


def main(tickgate: str) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        store = page.Store(Path(tickgate).resolve(), folder)
        make_certificate(folder)
        prices, feed = stack.enter_context(service(store))
        portal = urlsplit(stack.enter_context(store.served("--allow-host", NAME))).netloc
        behind = {"PRICES": f"{LOOPBACK}:{prices}", "STORE": portal}
        prices_tls, store_tls = stack.enter_context(
            proxy("haproxy.cfg", folder, ["PRICES_TLS", "STORE_TLS"], **behind)
        )
        ahead = {"PRICES_TLS": f"{LOOPBACK}:{prices_tls}", "STORE_TLS": f"{LOOPBACK}:{store_tls}"}
        prices_tunnel, store_tunnel = stack.enter_context(
            proxy("haproxy-client.cfg", folder, ["PRICES", "STORE"], **ahead)
        )

        answers_outlast_a_half_close(prices_tunnel)
        records_pass_whole(secure(folder, prices_tls))
        records_pass_whole(plain(prices_tunnel))
        only_open_subscribers_may_idle(store, feed, prices_tls, prices_tunnel)
        with (
            proxy(
                "haproxy-client.cfg", folder, ["PRICES", "STORE"], NAME="other", **ahead
            ) as ports,
            plain(ports[0]) as misled,
        ):
            assert misled.recv(1) == b"", "a certificate for another name is refused"

        the_store_keeps_its_guards(folder, store_tls)
        os.environ["TICKGATE_TOKEN"] = page.TOKEN
        bars = "query bars --symbols ALFA --market "
        assert store.run(f"{bars} http://{LOOPBACK}:{store_tunnel}") == store.run(f"{bars} ticks")
        the_page_works(store, store_tls)
    print("both work through TLS")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(sys.argv[1])
