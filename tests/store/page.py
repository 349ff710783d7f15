"""Uses the page of `tickgate store serve` in headless Chromium.

Usage: page.py TICKGATE [FOLDER_FOR_SCREENSHOTS]
"""

import os
import re
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))

from browser import WIDTHS, Watch, launch, look, read_off, x_labels
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

TOKEN = secrets.token_urlsafe()
MARKUP = "<i>&amp;"
DAYS = ["2015-08-05", "2015-08-06"]


class Store:
    """Two made-up days, and a trade a day of odd symbols before them."""

    def __init__(self, tickgate: Path, folder: Path) -> None:
        self.tickgate, self.folder = tickgate, folder
        symbols = [MARKUP, "=1+1" + "W" * 20, "STUCK", *(f"X{number}" for number in range(12))]
        rows = [
            f"{date(2015, 1, 1) + timedelta(days)}T15:00:00Z,{symbol},10,1\n"
            for days, symbol in enumerate(symbols)
        ]
        (folder / "odd.csv").write_text("ts,symbol,price,size\n" + "".join(rows))
        self.run("generate --synthetic 20000 --days 2 --seed 1 -o days.tg")
        self.run("store add ticks days.tg odd.csv")
        # With a pipe for its block, a query of this symbol never ends.
        (block,) = folder.glob("ticks/*/symbol=STUCK/*")
        block.unlink()
        os.mkfifo(block)

    def run(self, arguments: str) -> bytes:
        command = [str(self.tickgate), *arguments.split()]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, check=False)
        assert done.returncode == 0, f"{arguments}: {done.stderr.decode()}"
        return done.stdout

    @contextmanager
    def served(self, *flags: str) -> Iterator[str]:
        command = [str(self.tickgate), "store", "serve", "ticks", "--listen", "0", *flags]
        variables = os.environ | {"TICKGATE_TOKEN": TOKEN}
        with subprocess.Popen(
            command, cwd=self.folder, env=variables, stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                assert server.stderr is not None
                line = server.stderr.readline()
                assert line.startswith("listening on "), line
                yield f"http://{line.split()[-1]}/"
            finally:
                server.terminate()


class User:
    def __init__(self, page: Page, pictures: Path | None) -> None:
        self.page, self.pictures = page, pictures
        self.banner = page.locator(".banner")

    def field(self, label: str) -> Locator:
        """A label goes on with a hint, which may name another field."""
        return self.page.get_by_label(re.compile(f"^{label}")).locator("visible=true")

    def follow(self, name: str) -> None:
        self.page.get_by_role("link", name=name, exact=True).click()

    def press(self, name: str) -> None:
        self.page.get_by_role("button", name=name, exact=True).click()

    def find(self, noun: str, text: str) -> None:
        self.field(f"Find a {noun}").fill(text)
        self.page.keyboard.press("Enter")

    def choose(self, query: str) -> None:
        self.page.get_by_role("radio", name=query, exact=True).check()

    def look(self, name: str) -> None:
        size = self.page.viewport_size
        look(self.page, name, self.pictures)
        if size:
            self.page.set_viewport_size(size)

    @contextmanager
    def in_place(self, place: str, name: str) -> Iterator[None]:
        """Presses a button. Once that has shown, it must have the focus and be where it was."""
        button = self.page.locator(place).get_by_role("button", name=name, exact=True)
        button.evaluate("it => scrollBy(0, it.getBoundingClientRect().top - 60)")
        before = button.bounding_box()
        assert self.page.evaluate("scrollY") > 0
        button.click()
        yield
        expect(button).to_be_focused()
        after = button.bounding_box()
        assert before and after and abs(before["y"] - after["y"]) < 1, (name, before, after)


def signs_in(user: User) -> None:
    asked = user.page.url
    user.field("Token").fill("not the token")
    user.press("Sign in")
    expect(user.banner).to_contain_text("not this server's token")
    user.look("sign-in")
    user.field("Token").fill(TOKEN)
    user.press("Sign in")
    expect(user.page).to_have_title("Store ticks")
    expect(user.page).to_have_url(asked)
    assert TOKEN not in str(user.page.context.cookies())
    assert user.page.evaluate("document.cookie") == ""


def holds_the_typed_form(user: User) -> None:
    expect(user.page.get_by_role("radio", name="vwap")).to_be_checked()
    expect(user.field("window")).to_have_value("10m")
    expect(user.field("Symbols")).to_have_value("ALFA,BRAVO")
    expect(user.field("Last date")).to_have_value(DAYS[1])


def fills_in_the_form(user: User) -> None:
    page = user.page
    page.get_by_role("radio", name="bars").focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Tab")
    expect(user.field("window")).to_be_focused()
    expect(user.field("share")).to_have_value("0.05")
    page.keyboard.type("10m")
    with user.in_place("#symbols", "Next"):
        expect(page.locator("#symbols .pager")).to_contain_text("9 to 16 of 25")
    user.field("Symbols").fill("BRAVO")
    user.field("Find a symbol").fill("alf")
    with user.in_place("#symbols", "Find"):
        expect(page.locator("#symbols .pager")).to_contain_text("1 to 1 of 1")
    with user.in_place("#symbols", "ALFA"):
        expect(user.field("Symbols")).to_have_value("ALFA,BRAVO")
    expect(page.locator("#dates .choice")).to_have_text(DAYS[::-1])
    with user.in_place("#dates", DAYS[1]):
        expect(user.field("First date")).to_have_value(DAYS[1])
    holds_the_typed_form(user)
    page.reload()
    holds_the_typed_form(user)


def is_refused_and_goes_back(user: User) -> None:
    """The first refusal is of markup, which must stay text."""
    for share in (MARKUP, "5m"):
        user.field("share").fill(share)
        user.press("Run")
        refusal = user.page.locator("#refusal")
        expect(refusal).to_contain_text(f'share cannot be "{share}": give a share from 0 to 1')
        expect(refusal).to_be_in_viewport()
        expect(user.field("share")).to_be_focused()
        expect(user.page.locator("i")).to_have_count(0)
    user.look("refused")
    user.page.goto("about:blank")
    user.page.go_back()
    expect(user.field("share")).to_have_value("5m")
    holds_the_typed_form(user)


def runs_a_query(user: User, store: Store) -> None:
    page = user.page
    fills_in_the_form(user)
    is_refused_and_goes_back(user)
    user.field("share").fill("7%")
    page.keyboard.press("Enter")
    expect(user.banner.first).to_have_text("Done", timeout=30_000)
    expect(page.locator("figure svg")).to_have_count(4)
    user.look("done")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    settings = "--set window=10m --set share=0.07"
    direct = store.run(
        f"query vwap --market days.tg --symbols ALFA,BRAVO --from {DAYS[1]} {settings}"
    )
    assert download.value.suggested_filename == "vwap.csv"
    assert download.value.path().read_bytes() == direct and direct.count(b"\n") > 100
    assert str(store.folder) not in page.content()


def goes_back_and_signs_in_again(user: User) -> None:
    """The cookie is lost as it is when the server is restarted."""
    user.page.go_back()
    holds_the_typed_form(user)
    user.page.context.clear_cookies()
    user.field("Token").fill(TOKEN)
    user.press("Sign in")
    holds_the_typed_form(user)


def sees_results(user: User, url: str) -> None:
    def result(fields: str, state: str = "Done") -> Locator:
        user.page.goto(f"{url}?{fields}")
        user.press("Run")
        expect(user.banner.first.locator("strong")).to_have_text(state, timeout=30_000)
        return user.page.locator("figure")

    daily = result("query=volatility&symbols=ALFA")
    assert [day for day in DAYS if day in read_off(daily, 0.02)] == DAYS[:1]
    assert len(set(x_labels(daily))) == len(DAYS), x_labels(daily)
    expect(user.page.locator("td:first-child").first).to_have_text(DAYS[0])
    user.look("daily")

    forecast = result("query=arima&arima.interval=1m&symbols=ALFA")
    assert "lower to upper" in read_off(forecast, 0.99)
    user.look("arima")

    one_day = f"query=volatility&symbols=ALFA,X1&first={DAYS[1]}"
    expect(result(one_day, "Done, with remarks")).to_have_count(0)
    expect(user.banner.filter(has_text="no row for X1")).to_be_visible()
    expect(user.banner.filter(has_text="No chart")).to_contain_text(
        "change the setting per (now 1d)"
    )
    user.look("no-chart")


def outruns_the_server(user: User, url: str) -> None:
    """Run is pressed before the clicks have been answered, and must still take them all."""
    user.page.goto(url)
    buttons = user.page.get_by_role("button", name=re.compile("^(ALFA|BRAVO|Run)$"))
    buttons.evaluate_all("all => all.forEach(button => button.click())")
    expect(user.page.locator(".facts").first).to_contain_text("ALFA, BRAVO")


def follows_the_tasks(user: User, url: str) -> None:
    """One window lists them while another starts one and cancels it."""
    user.page.goto(url)
    user.choose("moving-volatility")
    user.field("window").fill("45")
    other = User(user.page.context.new_page(), user.pictures)
    other.page.goto(url)
    other.press(MARKUP)
    expect(other.field("Symbols")).to_have_value(MARKUP)
    expect(other.page.locator("i")).to_have_count(0)
    other.field("Symbols").fill("STUCK")
    other.press("Run")
    expect(other.banner.first).to_contain_text("Running")
    other.page.get_by_role("button", name="Cancel").focus()
    latest = user.page.locator("#tasks tr").nth(1)
    expect(latest).to_contain_text(re.compile(r"Running\s*20\d\d-\d\d-\d\d \d\d:\d\d:\d\d\s*STUCK"))
    expect(other.page.locator(".facts")).to_contain_text(re.compile(r"Run time\s*[\d.]+ s"))
    other.page.keyboard.press("Enter")
    expect(other.banner).to_contain_text("Cancelled")
    other.page.close()
    expect(latest).to_contain_text("Cancelled")
    expect(user.field("window")).to_be_focused()
    expect(user.field("window")).to_have_value("45")
    user.look("home")
    for is_offline in (True, False):
        user.page.context.set_offline(is_offline)
        expect(user.page.get_by_text("No answer")).to_be_visible(visible=is_offline)


def needs_no_script(browser: Browser, url: str) -> None:
    user = User(browser.new_page(java_script_enabled=False), None)
    user.page.goto(url)
    user.field("Token").fill(TOKEN)
    user.press("Sign in")
    user.choose("vwap")
    user.field("window").fill("10m")
    user.field("Symbols").fill("BRAVO")
    user.press("ALFA")
    user.press(DAYS[1])
    holds_the_typed_form(user)
    user.page.close()


def cannot_be_made_to_post(user: User, url: str) -> None:
    user.page.goto(f'data:text/html,<form method=post action="{url}tasks"><button>Go</button>')
    user.press("Go")
    expect(user.page.locator("body")).to_contain_text("no request from another origin")


def main(tickgate: str, pictures: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        store = Store(Path(tickgate).resolve(), Path(folder))
        with store.served() as url:
            browser = launch(playwright)
            for width in WIDTHS:
                context = browser.new_context(viewport={"width": width, "height": 500})
                user = User(context.new_page(), Path(pictures) if pictures else None)
                watch = Watch(user.page)
                user.page.goto(f"{url}?find-date=2015")
                signs_in(user)
                runs_a_query(user, store)
                goes_back_and_signs_in_again(user)
                # Each look is at both widths, so the rest is done once.
                if width == WIDTHS[-1]:
                    sees_results(user, url)
                    outruns_the_server(user, url)
                    follows_the_tasks(user, url)
                    cannot_be_made_to_post(user, url)
                watch.check("127.0.0.1")
                context.close()
            needs_no_script(browser, url)
            browser.close()
    print("the page works")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
