import base64
import csv
import gzip
import re
import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest


class Tab:
    """A page in a browser, and what it has saved, logged and asked for."""

    def __init__(self, browser, path, width):
        size = {"width": width, "height": 800}
        self.page = browser.new_context(offline=True, viewport=size).new_page()
        self.page.set_default_timeout(60_000)
        self.trouble, address = [], path.resolve().as_uri()
        for event in ("console", "pageerror", "dialog"):
            self.page.on(event, lambda happening: self.trouble.append(str(happening)))
        self.page.on("request", lambda r: r.url == address or self.trouble.append(r.url))
        self.page.goto(address)
        self.page.wait_for_selector("body:not([aria-busy])")

    def text(self, selector):
        return " ".join(self.page.locator(selector).inner_text().split())

    def rows(self, selector):
        """The first line of each cell, in the visible rows of the first table there."""
        return self.page.locator(selector).first.evaluate(
            """(place) => [...place.querySelector("table > tbody").rows]
                .filter((row) => row.checkVisibility() && row.className !== "detail")
                .map((row) => [...row.cells].map((c) => c.innerText.trim().split("\\n")[0]))"""
        )

    def save(self, button):
        with self.page.expect_download() as download:
            button.press("Enter")
        return download.value.path()

    def table(self, selector):
        """What the last Save TSV button there saves."""
        path = self.save(self.page.locator(selector).get_by_role("button", name="Save TSV").last)
        return pd.read_csv(path, sep="\t", dtype=str, na_filter=False, quoting=csv.QUOTE_NONE)

    def figures(self, selector):
        """Each SVG that can be saved there, parsed."""
        buttons = self.page.locator(selector).get_by_role("button", name="Save SVG").all()
        return [ElementTree.parse(self.save(button)).getroot() for button in buttons]

    def fits(self):
        return self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture
def unpacked():
    """All the text of a page, with its compressed data."""

    def read(path):
        packed = r"H4sI[\w+/=]+"  # how gzip starts, in base 64
        return re.sub(
            packed, lambda m: gzip.decompress(base64.b64decode(m[0])).decode(), path.read_text()
        )

    return read


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Open a page offline. The test fails if it logs anything, or asks for anything."""
    tabs = []
    yield lambda path, width=1100: tabs.append(Tab(browser, path, width)) or tabs[-1]
    for tab in tabs:
        tab.page.context.close()
        assert tab.trouble == []
