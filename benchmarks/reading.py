"""How reading grows: a label table, a training set, queries with their rows, and an alignment."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.common import RESULTS, measure, timed, write_fasta
from protsvm.annotate.counts import Counts
from protsvm.io.alphabet import RESIDUES
from protsvm.io.fasta import stream_all
from protsvm.io.labels import Labels
from protsvm.io.tables import read_column
from protsvm.reports.tables import write_table

CASES = ("table", "set", "queries", "alignment")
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
    if "queries" in cases:
        yield _queries(100_000)
    if "alignment" in cases:
        path = _write_alignments(20_000, 75)
        cost = measure(sys.executable, "-c", READ_SET.replace("sys.argv[2]", ""), path)
        path.unlink()
        yield f"1,500,000 Stockholm rows of 160 residues and 20 gaps: {cost}"


def _queries(count: int) -> str:
    """What ``classify`` does apart from the model's work."""
    text = "".join(np.random.default_rng(0).choice(list(RESIDUES), count + 360))
    wrapped = ("\n".join(text[i + j : i + j + 60] for j in range(0, 360, 60)) for i in range(count))
    path = write_fasta("reading.fa", wrapped, (f"WP_{i:09} a protein" for i in range(count)))
    reading, records = timed(lambda: [record.id for record in stream_all([str(path)])], 3)
    labels = Labels.of(f"F{number}" for number in range(5000))
    columns = ["id", "status", "family", "source", "families", "nearest", *"abcdefgh"]
    numbers = np.random.default_rng(0).random((count, 8)).round(6).tolist()
    rows = [
        [name, "assigned", f"F{i % 5000}", "reading.fa", f"F{i % 5000}", name, *numbers[i]]
        for i, name in enumerate(records)
    ]
    writing = timed(lambda: write_table(RESULTS / "reading.calls.tsv", columns, rows), 3)[0]
    counting = timed(lambda: Counts(labels, columns, []).add(rows), 3)[0]
    return (
        f"{count:,} proteins: read in {reading:.2f} s; rows of {len(columns)} cells written in "
        f"{writing:.2f} s, and counted in {counting:.2f} s"
    )


def _write_alignments(families: int, members: int) -> Path:
    text = "".join(np.random.default_rng(0).choice(list(RESIDUES), members + 160))
    rows = ["....".join(text[i + j : i + j + 8] for j in range(0, 160, 8)) for i in range(members)]
    with open(RESULTS / "reading.sto", "w") as file:
        for family in range(families):
            file.write(f"# STOCKHOLM 1.0\n#=GF ID F{family}\n")
            own = "".join(RESIDUES[family // 20**place % 20] for place in range(4))
            file.writelines(f"p{family}_{i}/1-164 {own}{row}..\n" for i, row in enumerate(rows))
            file.write("//\n")
    return RESULTS / "reading.sto"


def _write_table(count: int) -> list[str]:
    ids = [f"WP_{number:09}" for number in range(count)]
    with TABLE.open("w") as file:
        file.write("id\tfamily\n")
        file.writelines(f"{name}\tF{number % 5000}\n" for number, name in enumerate(ids))
    return ids
