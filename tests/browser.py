"""What the tests in a browser share: Chromium, and the checks that every page must pass."""

import shutil
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Locator, Page, Playwright

WIDTHS = (390, 1280)
SCHEMES: tuple[Literal["dark", "light"], ...] = ("dark", "light")
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic"]
LEGIBLE = Path(__file__).with_name("legible.js").read_text().replace("export ", "")


def launch(playwright: Playwright, *flags: str) -> Browser:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        raise SystemExit("chromium is not on PATH: install it")
    return playwright.chromium.launch(executable_path=chromium, args=[*CHROMIUM_FLAGS, *flags])


class Watch:
    """Takes down a page's script errors, its policy's refusals, and the hosts that it asks."""

    def __init__(self, page: Page) -> None:
        self.errors: list[str] = []
        self.console: list[str] = []
        self.hosts: set[str | None] = set()
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda message: self.console.append(message.text))
        page.on("request", lambda request: self.hosts.add(urlsplit(request.url).hostname))

    def check(self, *hosts: str) -> None:
        """It has asked no others. A file has no host."""
        assert not self.errors, self.errors
        assert not [line for line in self.console if "Content Security Policy" in line], (
            self.console
        )
        assert self.hosts <= {None, *hosts}, self.hosts


def faults(page: Page, is_dark: bool = False) -> list[str]:
    """What cannot be read, as the page is now."""
    return list(page.evaluate(f"isDark => {{ {LEGIBLE} return faults(isDark); }}", is_dark))


def look(page: Page, name: str, pictures: Path | None = None) -> None:
    """The page must be legible on a phone and on a desk, in both schemes. It ends on a light desk."""
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 900})
        for scheme in SCHEMES:
            page.emulate_media(color_scheme=scheme)
            if pictures:
                page.screenshot(path=pictures / f"{name}-{width}-{scheme}.png", full_page=True)
            found = faults(page, scheme == "dark")
            assert not found, f"{name} at {width} px, {scheme}:\n" + "\n".join(found[:20])


def x_labels(figure: Locator) -> list[str]:
    return figure.locator(".x-labels span:visible").all_inner_texts()


def y_labels(figure: Locator) -> list[str]:
    return figure.locator(".y-labels span").all_inner_texts()


def read_off(figure: Locator, share: float, by_touch: bool = False) -> str:
    """What a chart shows at a `share` of its width."""
    plot = figure.locator(".plot")
    box = plot.bounding_box()
    assert box is not None
    # A pointer that rests on the chart would come before a tap.
    figure.page.mouse.move(0, 0)
    point = plot.tap if by_touch else plot.hover
    point(position={"x": share * box["width"], "y": box["height"] / 2})
    return figure.locator(".values span:visible").inner_text()
