"""How reading grows: a label table alone, and a whole training set."""

import sys
import warnings
from collections.abc import Iterable, Iterator

import numpy as np

from benchmarks.common import RESULTS, measure, timed, write_fasta
from protsvm.io.alphabet import RESIDUES
from protsvm.io.tables import read_column

CASES = ("table", "set")
TABLE = RESULTS / "reading.tsv"
READ_SET = """
import sys
from protsvm.io.labelled import LabelSource
LabelSource(sys.argv[2]).read([sys.argv[1]], 1, False)
"""


def run(cases: Iterable[str] = CASES) -> Iterator[str]:
    if "table" in cases:
        for count in (500_000, 1_000_000, 2_000_000):
            ids = _write_table(count)
            for kind, own in (("exact", ids), ("by version", [f"{name}.1" for name in ids])):
                with warnings.catch_warnings(action="ignore"):
                    seconds, labels = timed(lambda own=own: read_column(TABLE, own))
                assert all(labels)
                yield f"a table of {count:,} rows, matched {kind}: {seconds:.1f} s"
    if "set" in cases:
        text = "".join(np.random.default_rng(0).choice(list(RESIDUES), 1_000_400))
        for count in (250_000, 1_000_000):
            sequences = (text[start : start + 380] for start in range(count))
            path = write_fasta("reading.fa", sequences, _write_table(count))
            cost = measure(sys.executable, "-c", READ_SET, path, TABLE)
            path.unlink()
            yield f"{count:,} sequences of 380 residues, with their labels: {cost}"


def _write_table(count: int) -> list[str]:
    ids = [f"WP_{number:09}" for number in range(count)]
    with TABLE.open("w") as file:
        file.write("id\tfamily\n")
        file.writelines(f"{name}\tF{number % 5000}\n" for number, name in enumerate(ids))
    return ids
