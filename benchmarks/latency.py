"""Short commands, as whole processes."""

from collections.abc import Iterable, Iterator

import protsvm
from benchmarks.common import PROTSVM, RESULTS, Cost, cli, measure, write_fasta
from benchmarks.tasks import task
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
    joined, model = "".join(task("enzyme").queries.sequence), task("enzyme").model()
    for length in (350, 3500, 35_000):
        query = write_fasta("one.fa", [joined[:length]])
        for command in ("classify", "scan"):
            cost = median(command, model, query, "-q")
            yield f"{command} {length:,} residues with the enzyme model: {cost}"


CASES = {"sample": sample, "enzymes": enzymes}


def run(cases: Iterable[str] = CASES) -> Iterator[str]:
    for case in cases:
        yield from CASES[case]()
