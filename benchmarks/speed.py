"""Searches beside DIAMOND and phmmer. The two sides take turns, and the median times count."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from unittest import mock

import numpy as np

import protsvm
from benchmarks.common import RESULTS, data, measure, write_fasta
from benchmarks.genomes import KLEBORATE
from benchmarks.peers import diamond_words, hits_in, hmmer_words
from benchmarks.simulate import relatives
from benchmarks.tasks import PROTEOME, Task, calls_of, task

MANY = 100_000
TURNS = 3


def filled(name: str, real: Iterable[str]) -> Path:
    """Distinct proteins: real ones, and copies with 10 to 40% of the residues changed."""
    texts, random = list(dict.fromkeys(real)), np.random.default_rng(0)
    parents = random.integers(len(texts), size=MANY)
    texts = list(dict.fromkeys(texts + relatives([texts[i] for i in parents], random, 0.1, 0.4)))
    return write_fasta(name, (texts[i] for i in random.permutation(MANY)))


def beside(own: Task, queries: Path, peer: str, words: list[object]) -> Iterator[str]:
    costs: dict[str, list] = {peer: [], "classify": [], "on the AVX2 path": []}
    for _ in range(TURNS):
        costs[peer].append(measure(*words))
        costs["classify"].append(calls_of("classify", own.model(), queries)[0])
        with mock.patch.dict(os.environ, PROTSVM_SIMD="avx2"):
            costs["on the AVX2 path"].append(calls_of("classify", own.model(), queries)[0])
    middle = {name: sorted(each)[TURNS // 2] for name, each in costs.items()}
    for name, cost in middle.items():
        yield f"  {name}: {cost}; speed {middle[peer].seconds / cost.seconds:.1f}"


def enzymes(title: str, queries: Path) -> Iterator[str]:
    own, index = task("enzyme"), RESULTS / "enzyme.dmnd"
    measure("diamond", "makedb", "--in", own.training_words()[0], "-d", index, "--quiet")
    yield f"{title}, {queries.stat().st_size / 1e6:.0f} MB of FASTA, against the enzymes"
    yield from beside(own, queries, "DIAMOND", diamond_words(index, queries, RESULTS / "hits.tsv"))


def proteomes() -> Iterator[str]:
    genomes = [
        r.sequence for r in protsvm.read_proteins(data(PROTEOME), *sorted(KLEBORATE.glob("*.xz")))
    ]
    pfam = [*task("pfam").train.sequence, *task("pfam").queries.sequence]
    yield from enzymes("100,000 from proteomes and pfam-task", filled("many.fa", genomes + pfam))
    yield from enzymes("100,000 from proteomes alone", filled("many.fa", genomes))


def enzyme_queries() -> Iterator[str]:
    own = task("enzyme")
    yield from enzymes("The task's 4,000 queries", own.query_file())
    yield from enzymes("100,000 from those", filled("many.fa", own.queries.sequence))


def superfamily() -> Iterator[str]:
    own, hits = task("superfamily"), RESULTS / "hits.tsv"
    words = hmmer_words("phmmer", own.training_words()[0], own.query_file(), hits)
    yield from beside(own, own.query_file(), "phmmer", words)
    yield f"  phmmer: {own.by_best_hit(hits_in(hits))}"


CASES = {"proteomes": proteomes, "enzymes": enzyme_queries, "superfamily": superfamily}


def run(cases: Iterable[str] = CASES) -> Iterator[str]:
    for case in cases:
        yield from CASES[case]()
