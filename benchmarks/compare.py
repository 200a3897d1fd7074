"""``compare`` on 1,000 simulated genomes by 5,000 families, and its page in Chromium."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from benchmarks.common import IMAGES, RESULTS, cli
from benchmarks.pages import opened

CASES = ("tables", "one-table", "picture")


def genomes(count: int, families: int, seed: int = 0) -> Iterator[pd.DataFrame]:
    """Tables of ``classify`` with all its columns, for genomes in 12 clades. Each row has a call.

    Half of the families are in every genome, a quarter belong to clades, and the rest are rare.
    The ids are random, as RefSeq's are, and so do not compress.
    """
    random = np.random.default_rng(seed)
    labels = np.array([f"PF{number:05}" for number in random.permutation(families)], object)
    kinds = random.choice(3, families, p=[0.5, 0.25, 0.25])
    clades = np.where(random.random((12, families)) < 0.6, 0.97, 0.01)
    chances = np.choose(kinds, [1, clades, random.beta(0.3, 3, families)])
    for number in range(count):
        present = np.flatnonzero(random.random(families) < chances[random.integers(12)])
        own = random.permutation(np.repeat(present, random.geometric(0.84, len(present))))
        size, best = len(own), labels[own]
        second, lengths = random.choice(best, size), 3 * random.integers(80, 600, size)
        ends = np.cumsum(lengths + random.integers(0, 200, size))
        yield pd.DataFrame(
            {
                "id": [f"WP_{each:09}.1" for each in random.integers(1e9, size=size)],
                "status": "assigned",
                "family": best,
                "confidence": (1 - 0.1 * random.random(size) ** 6).round(6),
                "best_family": best,
                "score": random.random(size).round(6),
                "runner_up": second,
                "source": f"genomes/GCF_{number:09}.1/genomic.fna",
                "nearest": "P12345",
                "best_family_name": "Domain " + best,
                "evalue": 1e-50,
                "bits": 250.5,
                "identity": 0.5,
                "coverage": 0.9,
                "nearest_coverage": 0.9,
                "families": np.where(random.random(size) < 0.03, best + ";" + second, best),
                "start": 1,
                "end": lengths // 3,
                "complete": 0.98,
                "match": random.choice(["", "exact", "partial"], size, p=[0.85, 0.1, 0.05]),
                "changed": random.choice(["", "E35A"], size, p=[0.98, 0.02]),
                "contig": [f"NZ_{number:06}{i // 100:03}.1" for i in range(size)],
                "gene_start": ends - lengths + 1,
                "gene_end": ends,
                "strand": random.choice(["+", "-"], size),
            }
        )


def run(cases: Sequence[str] = CASES) -> Iterator[str]:
    for case in cases:
        folder, rows = RESULTS / "compare" / case, 0
        folder.mkdir(parents=True, exist_ok=True)
        for number, table in enumerate(genomes(*(36, 300) if case == "picture" else (1000, 5000))):
            own = case == "tables" or not number
            path = folder / f"{number if own else 0}.tsv"
            table.to_csv(path, sep="\t", index=False, header=own, mode="w" if own else "a")
            rows += len(table)
        tables, page = sorted(folder.glob("*.tsv")), folder / "out" / "report.html"
        cost = cli("compare", *tables, "-o", page.parent)
        yield f"{rows:,} calls in {len(tables):,} files: {cost}"
        with opened(page, 900) as (tab, seconds):
            started = time.perf_counter()
            tab.locator("#some tbody button").first.click()
            family = tab.locator("#some tbody button").first.inner_text()
            tab.locator("#protein-list td", has_text=family).first.wait_for()
            found = time.perf_counter() - started
            if case == "picture":
                tab.screenshot(path=IMAGES / "compare.png")
        size = page.stat().st_size / 1e6
        yield f"its page: {size:.1f} MB; open in {seconds:.2f} s, a cell listed in {found:.2f} s"
