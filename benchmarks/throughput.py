"""classify with a 59-family mismatch model: sequences a second, and memory as the input grows."""

from collections.abc import Iterator

import numpy as np

import protsvm
from benchmarks.common import RESULTS, cli, data, write_fasta
from benchmarks.simulate import relatives


def run() -> Iterator[str]:
    files, model = sorted(data("pfam-59").glob("*.fa")), RESULTS / "pfam-59.protsvm"
    cost = cli("train", *files, "--labels-from-files", "--kernel", "mismatch(5,1)", "-o", model)
    yield f"train: {cost}"
    domains = [record.sequence for path in files for record in protsvm.read_fasta(path)]
    random = np.random.default_rng(0)
    queries = relatives([domains[i] for i in random.integers(len(domains), size=10**6)], random)
    yield f"simulated queries of {np.mean([len(each) for each in queries]):.0f} residues on average"
    for count, flags in ((100_000, []), (1_000_000, []), (20_000, ["--nearest"])):
        path = write_fasta("queries.fa", queries[:count])
        cost = cli("classify", model, path, *flags, "-o", RESULTS / "calls.tsv")
        yield f"classify {count:,} {' '.join(flags)}: {cost}, {count / cost.seconds:,.0f} a second"
