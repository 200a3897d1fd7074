"""update against training from scratch, and export followed by train."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.common import PROTSVM, RESULTS, cli, labelled, measure
from benchmarks.tasks import calls_of, task

CASES = ("superfamily", "enzymes")


def superfamily() -> Iterator[str]:
    """Every 25th superfamily and every 20th sequence come later."""
    own = task("superfamily")
    train, queries = own.train, own.query_file()
    late = train.label.isin(sorted(set(train.label))[24::25]) | (np.arange(len(train)) % 20 == 19)
    part, updated, again = (RESULTS / f"{name}.protsvm" for name in ("part", "updated", "again"))
    cost = cli("train", *own.training_words(), "-o", own.model_file)
    calls = expected = calls_of("classify", own.model_file, queries)[1]
    yield f"superfamilies, from scratch: {cost}; {own.ranked(calls.best_family, calls.confidence)}"
    cli("train", *labelled("part", train[~late]), "-o", part)
    cost = cli("update", part, *labelled("late", train[late]), "-o", updated)
    calls = calls_of("classify", updated, queries)[1]
    figures = own.ranked(calls.best_family, calls.confidence)
    yield f"superfamilies, {late.sum():,} sequences by update: {cost}; {figures}"
    measure(*PROTSVM, "export", own.model_file, "-o", RESULTS / "exported", "--quiet")
    cli("train", RESULTS / "exported", "-o", again)
    same = calls_of("classify", again, queries)[1].equals(expected)
    yield f"superfamilies, export and train: {'the same' if same else 'OTHER'} calls"


def enzymes() -> Iterator[str]:
    """A hundred of the task's queries are added. Most are remote, and so cost the most."""
    own = task("enzyme")
    rows = own.queries[own.queries.role != "none"].sample(100, random_state=0)
    cost = cli("update", own.model(), *labelled("late", rows), "-o", RESULTS / "updated.protsvm")
    yield f"enzymes, 100 more: {cost}"


def run(cases: Sequence[str] = CASES) -> Iterator[str]:
    for case in cases:
        yield from {"superfamily": superfamily, "enzymes": enzymes}[case]()
