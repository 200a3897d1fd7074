"""Short commands, as whole processes."""

from collections.abc import Iterable, Iterator

import protsvm
from benchmarks.common import (
    ENZYME_MODEL,
    PROTSVM,
    RESULTS,
    Cost,
    cli,
    data,
    measure,
    train_enzymes,
    write_fasta,
)
from protsvm.io.sample import sample_path


def median(*words: object) -> Cost:
    return sorted(measure(*PROTSVM, *words) for _ in range(5))[2]


def sample() -> Iterator[str]:
    model = RESULTS / "demo.protsvm"
    cli("train", sample_path("train"), "-o", model)
    one = write_fasta("one.fa", [protsvm.load_sample("queries")[0][0].sequence])
    for name, words in (("--help", ["--help"]), ("classify one", ["classify", model, one, "-q"])):
        yield f"{name}: {median(*words)}"


def enzymes() -> Iterator[str]:
    """One query of growing length, joined from the task's queries."""
    if not ENZYME_MODEL.exists():
        train_enzymes()
    joined = "".join(each.sequence for each in protsvm.read_fasta(data("enzyme-task/queries.fa")))
    for length in (350, 3500, 35_000):
        query = write_fasta("one.fa", [joined[:length]])
        for command in ("classify", "scan"):
            cost = cli(command, ENZYME_MODEL, query, "-o", RESULTS / "calls.tsv")
            yield f"{command} {length:,} residues with the enzyme model: {cost}"


CASES = {"sample": sample, "enzymes": enzymes}


def run(cases: Iterable[str] = CASES) -> Iterator[str]:
    for case in cases:
        yield from CASES[case]()
