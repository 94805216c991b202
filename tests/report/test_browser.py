"""Every command's page in a real browser: wide, narrow and on paper."""

import shutil

import polars as pl
import pytest

import cutline
from tests.support import ROOT

BOOK, LATER = (ROOT / "examples" / name for name in ("loan_book.csv", "next_quarter.csv"))
A4_WIDTH = 680
"""In pixels, within the margins."""

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    flags = {
        "time": "issued",
        "by": "region",
        "cost_false_accept": "amount",
        "cost_false_reject": 900,
    }
    rule = cutline.fit(BOOK, "outcome", accept="repaid", report=folder / "fit.html", **flags)
    cutline.certify(rule, LATER, report=folder / "certify.html")
    cutline.cutoff(rule, LATER, max_false_accept=0.2, report=folder / "cutoff.html")
    cutline.monitor(rule, LATER, report=folder / "monitor.html")
    scores = pl.read_csv(BOOK).select("outcome", pl.col("debt_ratio").alias("a_very_long_name" * 6))
    cutline.threshold(
        scores,
        scores.columns[1],
        "outcome",
        "repaid",
        0.2,
        lower=True,
        report=folder / "threshold.html",
    )
    return folder


@pytest.mark.parametrize("command", ["fit", "certify", "cutoff", "threshold", "monitor"])
def test_the_page_loads_nothing_and_fits_its_width(browser, pages, command):
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address := (pages / f"{command}.html").as_uri())
    assert [url for url in asked if not url.startswith("data:")] == [address]
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") >= 3
    for media, width in (("screen", 1200), ("screen", 360), ("print", A4_WIDTH)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    heights = page.eval_on_selector_all(".when", "cells => cells.map(cell => cell.offsetHeight)")
    assert max(heights) < 30, "a line of the card wraps on paper"
    assert 1 < page.pdf(prefer_css_page_size=True).count(b"/Type /Page\n") <= 5
