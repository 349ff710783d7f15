"""Reads every kind of page that a command writes, in headless Chromium.

Usage: report_pages.py TICKGATE [FOLDER_FOR_SCREENSHOTS]
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

from browser import WIDTHS, Watch, faults, launch, look, read_off, x_labels, y_labels
from playwright.sync_api import Locator, Page, expect, sync_playwright

MARKUP = "<i>&amp;"
BOOK = f"""symbol,type,style,strike,years,rate,id
A,put,american,100,1,0.05,
A,put,european,100,1,0.05,
A,call,european,100,1,0.05,{MARKUP}
NEVER,call,european,100,1,0.05,
"""
POSITIONS = f"""account,symbol,type,strike,years,quantity
{MARKUP},A,put,100,1,50
an_account_with_the_longest_name,A,stock,,,2000
{MARKUP},NEVER,stock,,,1
"""
SWEEP = """length = "1h"
repeats = 1
[inputs]
synthetic = 200
[[matrix]]
steps = [8, 16]
"""
ESTIMATE = "--sample 1m --lag 1"
RUN = "--market week.csv --contracts book.csv"
# Each page, and the commands that lead to it. A command that finds a fault ends in `!`.
PAGES = {
    "analyze": [f"run {RUN} {ESTIMATE} --steps 8 --greeks -o a.tg", f"analyze a.tg {RUN}"],
    "failed": [f"analyze a.tg {RUN} --from 2013-10-08 !"],
    "comparison": [f"run {RUN} {ESTIMATE} --steps 9 -o b.tg", "analyze a.tg b.tg !"],
    "risk": [f"risk --market week.csv --positions positions.csv {ESTIMATE} --rate 0 --every 10m"],
    "surface": ["surface --market demo/market.tg demo/chain.tg -o slices.csv"],
    "survey": ["survey demo/market.tg --top 3"],
    "daily": ["query volatility --market week.csv -o daily.csv"],
}


def week() -> str:
    """A trade each minute from Monday, 7 October 2013, to Friday. The first few are wild."""
    rows = ["ts,symbol,price,size"]
    for day in range(7, 12):
        for minute in range(13 * 60 + 30, 20 * 60):
            price = 100 + (1 if len(rows) < 3 else 0.01 * day) * (minute % 2)
            rows.append(f"2013-10-{day:02}T{minute // 60}:{minute % 60:02}Z,A,{price},100")
    return "\n".join(rows)


def write_pages(tickgate: Path, folder: Path) -> dict[str, Path]:
    def run(line: str) -> None:
        words = [word for word in line.split() if word != "!"]
        done = subprocess.run([tickgate, *words], cwd=folder, capture_output=True, check=False)
        assert done.returncode == ("!" in line), f"{line}: {done.stderr.decode()}"

    tables = {"week.csv": week(), "book.csv": BOOK, "positions.csv": POSITIONS, "s.toml": SWEEP}
    for name, text in tables.items():
        (folder / name).write_text(text)
    run("demo --synthetic 3000 -o demo")
    run("sweep s.toml -o sweep")
    for name, (*before, last) in PAGES.items():
        for line in [*before, f"{last} --html {name}.html"]:
            run(line)
    own = {name: folder / name / "report.html" for name in ("demo", "sweep")}
    return own | {name: folder / f"{name}.html" for name in PAGES}


def figure(page: Page, title: str) -> Locator:
    return page.locator("figure", has=page.locator("figcaption", has_text=title)).first


def is_legible(page: Page, name: str, pictures: Path | None) -> None:
    page.evaluate("document.querySelectorAll('details').forEach(fold => { fold.open = true })")
    expect(page.locator("i")).to_have_count(0)
    expect(page.locator(".facts").first).to_contain_text("Inputs")
    look(page, name, pictures)
    assert "\n" in read_off(page.locator("figure:has(.plot)").last, 0.5)


def reads_a_run(page: Page) -> None:
    expect(page.locator(".banner").first).to_contain_text("but 1 contract was never priced")
    expect(page.locator(".good")).to_have_count(0)
    prices = figure(page, "Option prices")
    legend = ["100 American put", "100 European put", MARKUP, "warming"]
    expect(prices.locator(".legend span")).to_contain_text(legend)
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 900})
        assert x_labels(prices) == [f"Oct {day}" for day in range(7, 12)]
        # Tuesday's trades are at 100 and 100.08, and Friday's at 100 and 100.11.
        assert read_off(figure(page, "Spot"), 0.3).endswith("price: 100 to 100.08")
        tapped = read_off(figure(page, "Spot"), 0.9, by_touch=True)
        assert tapped.startswith("Oct 11 ") and tapped.endswith("100 to 100.11"), tapped
        assert MARKUP in read_off(figure(page, "Delta"), 0.5)
        assert not faults(page)
    # The wild start can be read off, but is above the scale.
    volatility = figure(page, "Volatility")
    warming = read_off(volatility, 0.003).split("warming: ")[1].split()[-1]
    assert float(warming.rstrip("%")) > 1.5 * float(y_labels(volatility)[-1].rstrip("%"))


def reads_days(page: Page, table: Path) -> None:
    days = [row["ts"][:10] for row in csv.DictReader(table.read_text().splitlines())]
    assert days == [f"2013-10-{day:02}" for day in range(7, 12)], days
    chart = page.locator("figure").first
    expect(chart.locator(".x-unit")).to_have_text("2013-10-07 to 2013-10-11")
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 900})
        assert x_labels(chart) == [f"Oct {day}" for day in range(7, 12)]
        assert read_off(chart, 0.1).startswith("Mon 2013-10-07")


def notices_damage(page: Page) -> None:
    """The checks can fail."""
    page.set_viewport_size({"width": WIDTHS[0], "height": 900})
    for damage, fault in {
        ".chart { font-size: 9px }": "too small",
        ".legend { color: #ccc }": "too faint",
        ".x-labels span { left: 50% !important }": "overlap",
        ".y-labels span { left: -60px }": "sticks out",
        ".y-unit { display: none }": "an axis has no unit",
        ".key { position: static }": "a table's key",
        "h1 { width: 200% }": "it takes",
        "body { background: #000 }": "it ignores the scheme",
    }.items():
        style = page.add_style_tag(content=damage)
        assert any(line.startswith(fault) for line in faults(page)), damage
        style.evaluate("style => style.remove()")


def main(program: str, pictures: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        pages = write_pages(Path(program).resolve(), Path(folder))
        browser = launch(playwright)
        page = browser.new_page(has_touch=True)
        watch = Watch(page)

        def opened(name: str) -> Page:
            page.goto(pages[name].as_uri())
            return page

        reads_a_run(opened("analyze"))
        notices_damage(opened("risk"))
        expect(opened("failed").locator(".banner", has_text="Note")).to_contain_text("is in UTC")
        expect(opened("demo").locator(".banner").first).to_contain_text("Made up")
        for name in pages:
            is_legible(opened(name), name, Path(pictures) if pictures else None)
        reads_days(opened("daily"), Path(folder) / "daily.csv")
        browser.close()
        watch.check()
    print(f"{len(pages)} kinds of page can be read")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
