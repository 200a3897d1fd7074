"""Pfam's families beside hmmsearch, which has one profile for each, of FAMSA's alignment."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import protsvm
from benchmarks.common import RESULTS, Cost, data, measure, write_fasta
from benchmarks.peers import hits_in, hmmer_words, write_profiles
from benchmarks.shipped import pfam_families
from benchmarks.tasks import PROTEOME, Task, calls_of, task

DRAWS = (1, 1, 1, 2, 3, 5, 7, 10)
NAMED = (("PF00037",), ("PF00155",), ("PF00009", "PF00155", "PF01381"))


def hmmsearch(own: Task, queries: Path, *flags: str) -> tuple[Cost, pd.DataFrame]:
    profiles, out = write_profiles(own.train, RESULTS / f"{own.name}.hmm"), RESULTS / "hits.tsv"
    return measure(*hmmer_words("hmmsearch", profiles, queries, out, *flags)), hits_in(out)


def beside(own: Task, command: str, queries: Path) -> tuple[str, pd.DataFrame, pd.DataFrame]:
    """The two take turns three times, and the median times count."""
    runs = [(*calls_of(command, own.model(), queries), *hmmsearch(own, queries)) for _ in range(3)]
    ours, theirs = (sorted(run[side] for run in runs)[1] for side in (0, 2))
    times = (
        f"{command} {ours}; hmmsearch {theirs}: {theirs.seconds / ours.seconds:.1f} times as long"
    )
    return times, runs[0][1], runs[0][3]


def queries() -> Iterator[str]:
    own = task("pfam")
    times, calls, hits = beside(own, "classify", own.query_file())
    yield times
    yield f"  protsvm: {own.ranked(calls.best_family, calls.confidence)}"
    yield f"  hmmsearch: {own.by_best_hit(hits)}"


def proteome() -> Iterator[str]:
    """Pairs of protein and family, against the published ones of hmmscan with Pfam's profiles."""
    own, table = task("pfam"), pd.read_csv(data("pfam-task/ecoli.tsv"), sep="\t")
    table = table[table.family.isin(own.train.label)]
    published = set(zip(table.id, table.family, strict=True))
    times, calls, hits = beside(own, "scan", data("pfam-task/ecoli.fa"))
    calls, hits = calls[calls.family != ""], hits[hits.evalue <= 1e-3]
    yield times
    for name, ids, families in (
        ("protsvm", calls.id, calls.family),
        ("hmmsearch, E 1e-3", hits.id, hits.target),
    ):
        found = set(zip(ids, families, strict=True))
        shared = len(found & published)
        recall, precision = shared / len(published), shared / len(found)
        yield f"  {name}: {recall:.3f} of {len(published):,}, at a precision of {precision:.3f}"


def few(names: Sequence[str]) -> tuple[str, int]:
    """Families of pfam-59 against E. coli, and how many sure hits hmmsearch has."""
    rows = [(r.sequence, n) for n in names for r in protsvm.read_fasta(data(f"pfam-59/{n}.fa"))]
    train = pd.DataFrame(rows, columns=["sequence", "label"]).rename_axis("id").reset_index()
    own = Task("-".join(names), train, train[:0])
    own.model_file.unlink(missing_ok=True)
    records = protsvm.read_fasta(data(PROTEOME))
    proteins = write_fasta("ecoli.fa", (r.sequence for r in records), (r.id for r in records))
    cost, calls = calls_of("classify", own.model(), proteins)
    best, called = (
        hmmsearch(own, proteins, "--max")[1].groupby("id").evalue.min(),
        set(calls.id[calls.family != ""]),
    )
    found = [
        f"{len(called & set(best.index[best < e]))} of {np.sum(best < e)} at E < {e:g}"
        for e in (1e-8, 1e-3)
    ]
    return (
        f"{' '.join(names)}: classify, in {cost.seconds:.1f} s, calls {' and '.join(found)}, "
        f"and {len(called - set(best.index))} at E > 10"
    ), int(np.sum(best < 1e-8))


def named() -> Iterator[str]:
    for names in NAMED:
        yield few(names)[0]


def draws() -> Iterator[str]:
    """Families that the shipped weights never saw. A draw must have a sure hit in E. coli."""
    names, random = pfam_families(fitted=False), np.random.default_rng(0)
    for count in DRAWS:
        sure = 0
        while not sure:
            line, sure = few(sorted(random.choice(names, count, replace=False).tolist()))
        yield line


CASES = {"queries": queries, "proteome": proteome, "named": named, "draws": draws}


def run(cases: Iterable[str] = CASES) -> Iterator[str]:
    for case in cases:
        yield from CASES[case]()
