"""Watches the page of `tickgate serve --http` in headless Chromium.

Usage: live_page.py TICKGATE [FOLDER_FOR_SCREENSHOTS]
"""

import re
import secrets
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from browser import Watch, launch, read_off
from playwright.sync_api import expect, sync_playwright
from store.page import MARKUP, User

READ, WRITE = secrets.token_urlsafe(), secrets.token_urlsafe()
SCRIPT = "<img src=x onerror=alert(1)>"
SERVE = (
    "serve --feed iex-tops@127.0.0.1:0 --silence 1h --vol 0.2 --rate 0.03 --model black-scholes"
    " --max-symbols 64 --max-contracts 64 --listen 0 --token-file tokens"
)


class Service:
    def __init__(self, tickgate: Path, folder: Path, process: subprocess.Popen[str]) -> None:
        self.tickgate, self.folder, self.process = tickgate, folder, process
        self.log = ""
        self.feed = self.says("receiving iex-tops at ")
        self.port = int(self.says("listening on 127.0.0.1:"))
        self.url = self.says("the page is at ")

    def says(self, words: str) -> str:
        assert self.process.stderr is not None
        for line in self.process.stderr:
            self.log += line
            if line.startswith(words):
                return line.removeprefix(words).strip()
        raise AssertionError(f"no {words!r} in: {self.log}")

    def trade(self, symbol: str, price: float) -> None:
        command = [str(self.tickgate), "replay", "-", "--feed", "iex-tops", "--send-to", self.feed]
        rows = f"ts,symbol,price,size\n2024-01-02T15:00:00Z,{symbol},{price},100\n"
        subprocess.run(command, input=rows, text=True, capture_output=True, check=True)

    def tell(self, *lines: str) -> socket.socket:
        client = socket.create_connection(("127.0.0.1", self.port))
        client.sendall("\n".join([f"!token {WRITE}", *lines, ""]).encode())
        return client


@contextmanager
def started(tickgate: Path, folder: Path, arguments: str) -> Iterator[subprocess.Popen[str]]:
    command, pipe = [str(tickgate), *arguments.split()], subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def signs_in(user: User, service: Service) -> None:
    user.page.goto(service.url)
    user.field("Token").fill("not one of the tokens")
    user.press("Sign in")
    expect(user.banner).to_contain_text("not one of this service's tokens")
    expect(user.page.locator("main")).to_have_count(0)
    user.field("Token").fill(READ)
    user.press("Sign in")
    expect(user.page.locator(".clock")).to_contain_text("Live")
    assert READ not in user.page.url + user.page.content() + str(user.page.context.cookies())


def sees_changes_and_text_as_text(user: User, service: Service) -> None:
    page = user.page
    user.field("Find a symbol").fill(MARKUP)
    with service.tell(
        f"!name {SCRIPT}",
        "id,symbol,type,strike,years",
        f"!add {SCRIPT},{MARKUP},call,100,1",
        "account,symbol,type,quantity,cost",
        f"!fill {SCRIPT},{MARKUP},stock,1000,100",
        "!fill plain,QUIET,stock,5,100",
    ):
        service.trade(MARKUP, 101.25)
        expect(page.locator("#underlyings")).to_contain_text("101.25")
        expect(page.locator("#clients")).to_contain_text(SCRIPT)
        totals = page.locator("#accounts .total")
        expect(totals).to_contain_text(["1 unpriced", SCRIPT])
        expect(totals.locator(".gain")).to_have_text("1,250")
        expect(page.locator("#accounts .legend").first).to_contain_text(SCRIPT)
        expect(page.locator("i, img")).to_have_count(0)
        user.look("troubled")
    # What was typed has outlasted the updates, and so has the focus.
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page).to_have_title(f"{MARKUP} · tickgate")
    expect(page.locator("#smiles")).to_contain_text("only under --vol surface")
    service.trade(MARKUP, 100)
    # By Black and Scholes's formula.
    expect(page.locator("#contracts .model")).to_have_text(["100.000", "9.413"])
    expect(page.locator("#contracts tbody tr")).to_contain_text(["stock", SCRIPT])
    expect(page.locator("i, img")).to_have_count(0)
    user.follow(SCRIPT)
    expect(page.locator("h1")).to_contain_text(SCRIPT)
    expect(page.locator("#accounts .within")).to_have_text(MARKUP)
    expect(page.locator("i, img")).to_have_count(0)


def sees_a_loss(user: User, service: Service) -> None:
    expect(user.page.get_by_role("alert")).to_be_hidden()
    service.process.kill()
    expect(user.page.get_by_role("alert")).to_contain_text("Lost the service")
    expect(user.page.get_by_text("Live", exact=True)).to_be_hidden()
    expect(user.page).to_have_title("Lost the service")
    user.look("lost")
    log = service.log + service.process.communicate()[1]
    assert READ not in log and WRITE not in log


def watches_the_demo(user: User, url: str) -> None:
    page = user.page
    page.goto(url)
    expect(page.locator("#underlyings tbody tr", has_text="%")).to_have_count(4)
    expect(page.locator("#accounts .total:not(.unpriced)")).to_have_count(3)
    expect(page.locator("#accounts svg")).to_have_count(2)
    expect(page.locator("header")).to_contain_text("Made-up market")
    expect(page.locator("#about")).to_contain_text("a fitted surface's volatility")
    user.look("desk")
    page.locator("#underlyings").get_by_role("link", name="ALFA").click()
    expect(page.locator("#smiles figure", has_text="bid to ask")).to_have_count(6)
    page.locator(".expiries a").nth(3).click()
    expect(page.locator("#smiles svg")).to_have_count(2)
    # A bid, the model's price, an ask and a volatility.
    prices = re.compile(r"\d\.\d\d\s+\d+\.\d{3}\s+\d+\.\d\d\s+\d+\.\d\d%")
    expect(page.locator("#contracts tbody tr").nth(24)).to_have_text(prices, use_inner_text=True)
    expect(page.locator("main")).to_have_css("opacity", "1")
    user.look("expiry")

    # A value that was tapped outlasts the updates.
    assert "surface: " in read_off(page.locator("#smiles figure").first, 0.5, by_touch=True)
    expect(page.locator(".clock")).not_to_have_text(page.locator(".clock").text_content() or "")
    expect(page.locator("#smiles .values b:focus span")).to_be_visible()

    # A page that has lost its service finds it again.
    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page).to_have_title("ALFA · tickgate")


def main(program: str, pictures: str | None = None) -> None:
    expect.set_options(timeout=30_000)
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        tickgate, folder = Path(program).resolve(), Path(name)
        (folder / "tokens").write_text(f"read {READ}\nwrite {WRITE}\n")
        browser = launch(playwright)
        user = User(browser.new_page(has_touch=True), Path(pictures) if pictures else None)
        watch = Watch(user.page)

        with started(tickgate, folder, f"{SERVE} --http 0") as process:
            service = Service(tickgate, folder, process)
            signs_in(user, service)
            sees_changes_and_text_as_text(user, service)
            sees_a_loss(user, service)
        with started(tickgate, folder, f"{SERVE} --http {urlsplit(service.url).port}"):
            expect(user.page).to_have_title("Sign in")
        with started(tickgate, folder, "demo --live") as demo:
            assert demo.stdout is not None
            watches_the_demo(user, demo.stdout.readline().strip())
        browser.close()
        watch.check("127.0.0.1")
    print("the live page works")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
