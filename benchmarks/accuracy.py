"""Each task with the default settings: training, calls, calibration, and its own sequences."""

from collections.abc import Iterable, Iterator

import numpy as np

from benchmarks.common import RESULTS, cli, measure, write_fasta
from benchmarks.peers import diamond_words, hits_in
from benchmarks.simulate import shuffled
from benchmarks.tasks import Task, calls_of, task

TASKS = ("superfamily", "family", "gpcr", "fold", "all-folds", "amr", "pfam", "enzyme")
BESIDE_DENSE = ("gpcr", "family", "all-folds", "fold", "superfamily")
CASES = (*TASKS, "dense")


def run(cases: Iterable[str] = CASES) -> Iterator[str]:
    for name in cases:
        yield from _dense() if name == "dense" else _task(name)


def _task(name: str) -> Iterator[str]:
    own = task(name)
    cost = cli("train", *own.training_words(), "-o", own.model_file)
    yield f"{name}: train {cost}; the model has {own.model_file.stat().st_size / 1e6:.0f} MB"
    yield from _queries(own)
    yield _own_labels(own)
    if name == "superfamily":
        yield _shuffled(own)
    if name in ("family", "amr", "gpcr", "all-folds", "enzyme"):
        yield _best_hit(own)


def _dense() -> Iterator[str]:
    for own in map(task, BESIDE_DENSE):
        dense = RESULTS / "dense.protsvm"
        cost = cli("train", *own.training_words(), "--method", "dense", "-o", dense)
        calls = calls_of("classify", dense, own.query_file())[1]
        yield f"{own.name}: train {cost}; {own.ranked(calls.best_family, calls.confidence)}"


def _queries(own: Task) -> Iterator[str]:
    cost, calls = calls_of("classify", own.model_file, own.query_file())
    yield f"  classify {cost}; {own.ranked(calls.best_family, calls.confidence)}"
    yield f"  {own.called(calls)}"
    right = own.right(calls.best_family)[np.argsort(-calls.confidence.to_numpy(), kind="stable")]
    precise = right.cumsum() >= 0.95 * np.arange(1, len(right) + 1)
    yield f"  down to a precision of 0.95: {right.cumsum()[precise].max(initial=0):,} right"
    if own.hierarchy and not own.separator:
        pairs = zip(own.queries.label, calls.deepest, strict=True)
        under = np.array([f"{label}.".startswith(f"{node}.") for label, node in pairs])
        deep = calls.deepest.str.count("[.]") >= 2
        yield (
            f"  deepest: {np.sum(under & deep)} right at the third "
            f"level or below; {under.sum()} of all {np.sum(calls.deepest != '')} are right"
        )
    calls = calls_of("classify", own.model_file, own.query_file(), "--unknown-prior", "auto")[1]
    yield f"  --unknown-prior auto: {own.called(calls)}"


def _own_labels(own: Task) -> str:
    calls = calls_of("classify", own.model_file, write_fasta("own.fa", own.train.sequence))[1]
    pairs = zip(own.train.label, calls.families, strict=True)
    missing = sum(not {*truth.split(";")} <= {*called.split(";")} for truth, called in pairs)
    return f"  of the {len(calls):,} training sequences, {missing} do not get their own labels"


def _shuffled(own: Task) -> str:
    random = np.random.default_rng(0)
    texts = write_fasta("own.fa", (shuffled(each, random) for each in own.queries.sequence))
    calls = calls_of("classify", own.model_file, texts)[1]
    return (
        f"  shuffled queries: {np.mean(calls.evalue < 0.01):.2%} have an E-value under 0.01, "
        f"and {np.mean(calls.status == 'assigned'):.2%} are assigned"
    )


def _best_hit(own: Task) -> str:
    hits, targets = RESULTS / "hits.tsv", write_fasta("own.fa", own.train.sequence, own.train.id)
    measure(*diamond_words(targets, own.query_file(), hits))
    found = hits_in(hits).sort_values("bits", ascending=False, kind="stable")
    return f"  DIAMOND's best hit: {own.by_best_hit(found)}"
