"""The report, in a real browser."""

import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest

from protsvm import plots
from protsvm.cli.app import main
from protsvm.reports.plots import new_axes, render

NAMES = ["<script>alert(1)</script>", "$x^$", "_hidden", "plain & simple"]


@pytest.fixture(scope="module")
def folder(small, small_fasta, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    rows = (f"{record.id}\t{NAMES[i // 12]}\n" for i, record in enumerate(small[0]))
    (folder / "labels.tsv").write_text("".join(rows))
    words = ["evaluate", small_fasta, "--labels", folder / "labels.tsv", "-q", "-o", folder]
    assert main([*map(str, words), "--kernel", "spectrum(4)", "--kernel", "mismatch(4,1)"]) == 0
    return folder


def test_sort_search_and_open_a_family(folder):
    api = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    trouble, requests = [], []
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(offline=True, viewport={"width": 400, "height": 800}).new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening: trouble.append(happening))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "report.html").as_uri())
        names = page.locator("tr.family button")
        assert sorted(names.all_inner_texts()) == sorted(NAMES)
        assert "stratified 5-fold" in page.locator(".protocol").inner_text()
        for reverse in (False, True):
            page.get_by_role("button", name="ROC50").first.click()
            values = [
                float(text) for text in page.locator("tr.family td:nth-child(5)").all_inner_texts()
            ]
            assert values == sorted(values, reverse=reverse)
            assert len(set(values)) > 1
        page.get_by_label("Search families").fill("ALERT")
        assert names.all_inner_texts() == NAMES[:1]
        names.click()
        assert page.locator("tr.curves polyline").count() == 4
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert trouble == []
    assert requests == [(folder / "report.html").as_uri()]


def texts(svg):
    return [
        element.text
        for element in ElementTree.fromstring(svg).iter()
        if element.tag.endswith("text")
    ]


def test_names_are_text_in_the_plots(folder):
    scores = pd.read_csv(folder / "scores.tsv", sep="\t")
    for name in NAMES:
        assert name in texts(render(plots.roc_curves(scores, name, ax=new_axes()), "svg"))
    points = [[i, i] for i in range(4)]
    assert set(NAMES) <= set(texts(render(plots.kernel_map(points, NAMES, ax=new_axes()), "svg")))
    assert set(NAMES) & set(texts((folder / "figures" / "scatter-1.svg").read_bytes()))
