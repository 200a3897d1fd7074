"""Time and memory of a default training on large sets, beside the planner's estimate."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

import protsvm
from benchmarks.common import PROTSVM, RESULTS, THREADS, cli, measure, public, write_fasta
from benchmarks.simulate import redundant_families, relatives, scrambled_families
from benchmarks.tasks import task
from protsvm.io.scop import at_level, scop_codes

CASES = ("scope", "remote", "100k", "1m", "pfam")
QUERIES = 1000
FAMILIES = 5000
PFAM = 30_000, 1_500_000 + QUERIES  # families and sequences


def labelled(case: str) -> tuple[str, list[str], list[str], int]:
    """A title, sequences and their labels, and how many at their end are queries."""
    if case == "pfam":
        real = task("pfam").train.groupby("label").sequence.apply(list)
        rows = scrambled_families(real, *PFAM, np.random.default_rng(0))
        return "simulated seeds", [row[0] for row in rows], [row[1] for row in rows], QUERIES
    records, random = protsvm.read_fasta(public("scope-2.06")[0]), np.random.default_rng(0)
    domains = [record.sequence for record in records]
    labels = [at_level(code, "superfamily") for code in scop_codes(records)]
    if case == "scope":
        return "domains of SCOPe 2.06", domains, labels, 0
    if case == "remote":
        parents = random.integers(len(domains), size=32_000 + QUERIES - len(domains))
        more = relatives([domains[i] for i in parents], random, 0.55, 0.7)
        title = "remote domains, SCOPe's and simulated ones"
        return title, domains + more, labels + [labels[i] for i in parents], QUERIES
    count = {"100k": 100_000, "1m": 1_000_000}[case] + QUERIES
    sequences, owners = redundant_families(domains, count, FAMILIES, random)
    return "simulated full-length sequences", sequences, [f"f{i}" for i in owners], QUERIES


def run(cases: Sequence[str] = CASES) -> Iterator[str]:
    model, calls, log = (RESULTS / name for name in ("scale.protsvm", "calls.tsv", "scale.log"))
    for case in cases:
        title, sequences, labels, queries = labelled(case)
        count = len(sequences) - queries
        headers = (f"s{i} {label}" for i, label in enumerate(labels[:count]))
        training = write_fasta("scale.fa", sequences[:count], headers)
        held_out = write_fasta("scale-queries.fa", sequences[count:])
        residues = sum(map(len, sequences[:count]))
        del sequences
        yield (
            f"{case}: {count:,} {title}, in {len(set(labels[:count])):,} families, "
            f"{residues / 1e6:.1f} million residues"
        )
        flags = "--label-pattern", r" (\S+)", "--threads", THREADS
        cost = measure(*PROTSVM, "train", training, *flags, "-o", model, log=log)
        yield "  planned: " + " ".join(re.findall(r"^Plan: (.*)", log.read_text(), re.MULTILINE))
        yield f"  measured: {cost}; the model has {model.stat().st_size / 1e6:.1f} MB"
        if queries:
            cost = cli("classify", model, held_out, "-o", calls)
            top = (pd.read_csv(calls, sep="\t").best_family == labels[count:]).mean()
            yield f"  classify {queries:,} held out: {cost}; top-1 {top:.3f}"
