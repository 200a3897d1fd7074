"""Whether the threshold that ``evaluate`` advises from a training set holds on other queries."""

import json
from collections.abc import Iterator

import pandas as pd

from benchmarks.common import RESULTS, cli
from benchmarks.tasks import task


def run() -> Iterator[str]:
    own, folder, calls = task("superfamily"), RESULTS / "advice", RESULTS / "calls.tsv"
    model, fasta, queries = own.model(), own.query_file(), own.queries
    cli("evaluate", *own.training_words(), "-o", folder)
    summary = json.loads((folder / "summary.json").read_text())
    [figures] = summary["kernels"].values()
    for advice in figures["overall"]["advice"]:
        accepted = advice["accepted_error"]
        if accepted not in (0.01, 0.05):
            continue
        if advice["verdict"] != "advised":
            yield f"For {accepted:.0%} error, no threshold is advised: {advice['verdict']}"
            continue
        threshold, prior = advice["min_confidence"], summary["unknown_prior"]
        options = "--min-confidence", threshold, "--unknown-prior", prior
        cli("classify", model, fasta, *options, "-o", calls)
        called = pd.read_csv(calls, sep="\t").family
        right, made = (called == queries.label.to_numpy()).sum(), called.notna().sum()
        yield (
            f"For {accepted:.0%} error, {' '.join(map(str, options))} is advised, with a recall of "
            f"{advice['recall']:.3f}. On the queries: {made - right} of {made:,} calls wrong "
            f"({1 - right / made:.2%}), recall {right / (queries.role == 'test').sum():.3f}"
        )
