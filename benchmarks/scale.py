"""Training time and memory on simulated families of 100, with the default kernel, within 8 GB."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import protsvm
from benchmarks.common import RESULTS, cli, public, write_fasta
from benchmarks.simulate import relatives
from protsvm.model.storage import read_model
from protsvm.sequences.scop import at_level, scop_codes


def run() -> Iterator[str]:
    records, random = protsvm.read_fasta(public("scope-2.06")[0]), np.random.default_rng(0)
    labels = [at_level(code, "superfamily") for code in scop_codes(records)]
    real = pd.Series([record.sequence for record in records], labels)
    largest = random.permutation(real.index.value_counts().index[:1000])
    model, calls = RESULTS / "simulated.protsvm", RESULTS / "calls.tsv"
    for families in (10, 100, 1000):
        paths = []
        for name, size in (("simulated", 100), ("simulated-queries", 2)):
            owners = np.repeat(largest[:families], size)
            parents = [str(p) for f in largest[:families] for p in random.choice(real[[f]], size)]
            ids = (f"simulated{i} {owner}.1" for i, owner in enumerate(owners))
            paths.append(write_fasta(f"{name}.fa", relatives(parents, random), ids))
        cost = cli("train", paths[0], "--level", "superfamily", "--max-memory", "8G", "-o", model)
        used = cli("classify", model, paths[1], "-o", calls)
        top = (pd.read_csv(calls, sep="\t").best_family == owners).mean()
        yield (
            f"{100 * families:,} simulated sequences in {families:,} families, "
            f"{read_model(model).facts['method']}: train {cost}; model "
            f"{model.stat().st_size / 1e6:.1f} MB; classify {len(owners):,}: {used}, "
            f"top-1 {top:.3f}"
        )
