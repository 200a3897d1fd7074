"""The two pages in Chromium: the manual's pictures, and how large pages open and respond."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import pandas as pd
from playwright.sync_api import Page, sync_playwright

import protsvm
from benchmarks.common import IMAGES, RESULTS, cli, data, labelled, public, write_fasta
from benchmarks.tasks import task
from protsvm.io.sample import sample_path
from tests.publishers import GLYCOLYSIS, PROTEOME, publish_enzymes, serve

CASES = ("proteome", "evaluation", "proteins", "labels")


@contextmanager
def opened(path: Path, height: int = 800) -> Iterator[tuple[Page, float]]:
    """A page that is ready for use, and the seconds that this took."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(offline=True, viewport={"width": 1000, "height": height})
        started = time.perf_counter()
        tab.goto(path.as_uri())
        tab.wait_for_selector("body:not([aria-busy])")
        yield tab, time.perf_counter() - started


def response(path: Path, listing: str, query: str) -> str:
    """How long a page takes to open, and then to search a list and open its first row."""
    with opened(path) as (tab, seconds):
        started = time.perf_counter()
        tab.get_by_role("searchbox").fill(query)
        tab.locator(f"{listing} tbody button").first.click()
        tab.wait_for_selector(f"{listing} tr.detail")
        found = time.perf_counter() - started
    size = path.stat().st_size / 1e6
    return f"{size:.1f} MB; open in {seconds:.2f} s, a row found and opened in {found:.2f} s"


def proteome() -> Iterator[str]:
    """build, from a local server that holds the enzyme task in the publishers' formats.

    The task has no names. Six enzymes get their own, and the others a stand-in.
    """
    enzymes, model = task("enzyme").train, RESULTS / "built.protsvm"
    proteins = {row.id: (row.sequence, row.label.split(";")) for row in enzymes.itertuples()}
    names = {number: f"enzyme {number}" for _, own in proteins.values() for number in own}
    shutil.rmtree(RESULTS / "site", ignore_errors=True)
    with serve(RESULTS / "site") as site:
        publish_enzymes(site.folder, proteins, names | GLYCOLYSIS)
        cost = cli("build", "enzymes", "--mirror", site.url, "-o", model)
    yield f"build enzymes, of {len(proteins):,} proteins: {cost}"
    page, table = RESULTS / "ecoli.html", RESULTS / "ecoli.tsv"
    cost = cli("classify", model, data(PROTEOME), "-o", table, "--report", page)
    calls = pd.read_csv(table, sep="\t")
    named = calls[(calls.status == "assigned") & calls.best_family_name.notna()]
    yield (
        f"E. coli: {cost}; {len(named):,} of {len(calls):,} proteins get a named enzyme, "
        f"{(named.match == 'exact').sum():,} of them exact copies of a training sequence"
    )
    with opened(page, 720) as (tab, _):
        tab.screenshot(path=IMAGES / "run.png")


def evaluation() -> Iterator[str]:
    (fasta, table), folder = public("scop-1.53"), RESULTS / "scop-1.53"
    kernels = "--kernel", "spectrum(3)", "--kernel", "mismatch(5,1)"
    cost = cli("evaluate", fasta, "--splits", table, *kernels, "-o", folder)
    yield f"evaluate SCOP 1.53 with two kernels: {cost}"
    with opened(folder / "report.html", 960) as (tab, _):
        tab.screenshot(path=IMAGES / "report.png")


def proteins() -> Iterator[str]:
    """The sample's queries, over and over."""
    model, page, count = RESULTS / "sample.protsvm", RESULTS / "proteins.html", 100_000
    cli("train", sample_path("train"), "--kernel", "mismatch(5,1)", "-o", model)
    records = list(islice(cycle(protsvm.load_sample("queries")[0]), count))
    headers = (f"protein{i} {record.description}" for i, record in enumerate(records))
    fasta = write_fasta("proteins.fa", (record.sequence for record in records), headers)
    cli("classify", model, fasta, "-o", RESULTS / "calls.tsv", "--report", page)
    yield f"a run of {count:,} proteins: {response(page, '#protein-list', f'protein{count - 1}')}"


def labels() -> Iterator[str]:
    """Two folds of the enzyme task, thinned to the first three members of each label."""
    enzymes, folder = task("enzyme").train, RESULTS / "enzymes"
    pairs = enzymes.label.str.split(";").explode()
    chosen = enzymes.loc[pairs.groupby(pairs.to_numpy()).head(3).index.unique()]
    flags = "--label-separator", ";", "--hierarchy", ".", "--folds", 2
    cost = cli("evaluate", *labelled("thinned", chosen), *flags, "-o", folder)
    yield f"evaluate {len(chosen):,} enzymes with {pairs.nunique():,} labels: {cost}"
    yield f"its page: {response(folder / 'report.html', '#family-list', '2.7.1.')}"


def run(cases: Sequence[str] = CASES) -> Iterator[str]:
    for case in cases:
        yield from dict(zip(CASES, (proteome, evaluation, proteins, labels), strict=True))[case]()
