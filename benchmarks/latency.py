"""Short commands, as whole processes."""

import shutil
import time
from collections.abc import Iterator

from playwright.sync_api import sync_playwright

import protsvm
from benchmarks.common import (
    PROTSVM,
    RESULTS,
    cli,
    data,
    measure,
    public,
    superfamily_task,
    write_fasta,
)
from protsvm.sequences.sample import sample_path


def run() -> Iterator[str]:
    model = RESULTS / "sample.protsvm"
    cli("train", sample_path("train"), "-o", model)
    one = write_fasta("one.fa", [protsvm.load_sample("queries")[0][0].sequence])
    for name, words in (("--help", ["--help"]), ("classify one", ["classify", model, one, "-q"])):
        yield f"{name}: {sorted(measure(*PROTSVM, *words) for _ in range(9))[4]}"
    fasta, table = public("scop-1.53")
    kernels = "--kernel", "spectrum(3)", "--kernel", "mismatch(5,1)"
    cost = cli("evaluate", fasta, "--splits", table, *kernels, "-o", RESULTS / "scop-1.53")
    yield f"evaluate SCOP 1.53 with two kernels: {cost}"
    yield page()


def page() -> str:
    """The size of a report on 534 families, and the time that Chromium takes to show it."""
    task, folder = superfamily_task(), RESULTS / "superfamily"
    paths = [
        write_fasta(f"{name}.fa", rows.sequence, rows.id)
        for name, rows in (
            ("train", task[task.role == "train"]),
            ("test", task[task.role != "train"]),
        )
    ]
    labels = "--labels", data("superfamily-task/split.tsv"), "--label-column", "superfamily"
    kernels = "--kernel", "spectrum(3)", "--kernel", "spectrum(4)"
    cli("evaluate", paths[0], "--test", paths[1], *labels, *kernels, "-o", folder)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_context(offline=True).new_page()
        started = time.perf_counter()
        tab.goto((folder / "report.html").as_uri())
        tab.locator("tr.family").last.scroll_into_view_if_needed()
        seconds, rows = time.perf_counter() - started, tab.locator("tr.family").count()
    size = (folder / "report.html").stat().st_size / 1e6
    return f"a report on {rows} families and two kernels: {size:.2f} MB, open in {seconds:.2f} s"
