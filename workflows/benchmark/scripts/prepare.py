"""Write a data set in the one form that the other jobs read.

Sequences are renamed by number, since each peer has its own ideas about ids. For a Liao & Noble
set, train.fa holds all the sequences as they are, and labels.tsv is the table.
"""

import csv
import hashlib
import os
import random
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

import protsvm
from protsvm.base.files import read_lines
from protsvm.io.datasets import fetch
from protsvm.io.scop import at_level, scop_codes

Entry = tuple[str, str, str]  # sequence, label, role


def by_scop_headers(records: list[protsvm.Record], level: str) -> Iterator[Entry]:
    """In order of the SHA-256 of the id, every fifth of a family of five or more is a test.

    The domain of a family of one is unknown. Families of two to four are not used.
    """
    families = defaultdict(list)
    for record, code in zip(records, scop_codes(records), strict=True):
        if label := at_level(code, level):
            families[label].append(record)
    for label, members in families.items():
        members.sort(key=lambda record: hashlib.sha256(record.id.encode()).hexdigest())
        if len(members) == 1:
            yield members[0].sequence, label, "unknown"
        for rank, record in enumerate(members if len(members) >= 5 else (), 1):
            yield record.sequence, label, "train" if rank % 5 else "test"


def by_table(fasta: Path, table: Path) -> Iterator[Entry]:
    """The table has an id, a label and, unless all are for training, a role."""
    sequences = {record.id: record.sequence for record in protsvm.read_fasta(fasta)}
    for name, label, *role in islice(csv.reader(read_lines(table), delimiter="\t"), 1, None):
        yield sequences[name], label, role[0] if role else "train"


def entries(dataset: dict[str, Any], paths: dict[str, Path]) -> Iterator[Entry]:
    if "sample" in dataset:
        for part, role in (("train", "train"), ("queries", "test")):
            for record, label in zip(*protsvm.load_sample(part), strict=True):
                yield record.sequence, label, role if label else "unknown"
    elif "scop_level" in dataset:
        yield from by_scop_headers(protsvm.read_fasta(paths["sequences"]), dataset["scop_level"])
    elif "split" in dataset:
        yield from by_table(paths["sequences"], paths["split"])
    else:
        yield from by_table(paths["sequences"], paths["labels"])
        yield from by_table(paths["queries"], paths["truth"])


def mutated_copies(sequences: list[str], count: int) -> Iterator[str]:
    """The sequences again and again, each time with another 2% of their residues replaced."""
    random, letters = np.random.default_rng(0), np.frombuffer("".join(sequences).encode(), "S1")
    for sequence in islice(cycle(sequences), count):
        copy = np.frombuffer(sequence.encode(), "S1").copy()
        places = random.integers(len(copy), size=len(copy) // 50)
        copy[places] = letters[random.integers(len(letters), size=len(places))]
        yield copy.tobytes().decode()


def write_fasta(path: str, sequences: Iterable[str]) -> None:
    Path(path).write_text("".join(f">s{i}\n{text}\n" for i, text in enumerate(sequences)))


def main(dataset: dict[str, Any], many: int, output: Any) -> None:
    root = fetch(dataset["public"]) if "public" in dataset else Path()
    keys = {"sequences", "split", "membership", "labels", "queries", "truth"} & set(dataset)
    paths = {key: root / os.path.expandvars(dataset[key]) for key in keys}
    for path in output:
        Path(path).touch()
    if "outsiders" in dataset:
        shutil.copyfile(os.path.expandvars(dataset["outsiders"]), output.outsiders)
    if "membership" in dataset:
        shutil.copyfile(paths["sequences"], output.train)
        shutil.copyfile(paths["membership"], output.labels)
        return
    found = list(entries(dataset, paths))
    train = [entry for entry in found if entry[2] == "train"]
    queries = [entry for entry in found if entry[2] != "train"]
    for part, fasta, table in (
        (train, output.train, output.labels),
        (queries, output.queries, output.truth),
    ):
        write_fasta(fasta, (sequence for sequence, _, _ in part))
        with open(table, "w", newline="") as file:
            rows = ((f"s{i}", label, role) for i, (_, label, role) in enumerate(part))
            csv.writer(file, delimiter="\t").writerows([("id", "label", "role"), *rows])
    chance = random.Random(0)
    write_fasta(output.shuffled, ("".join(chance.sample(s, len(s))) for s, _, _ in queries))
    write_fasta(output.many, mutated_copies([sequence for sequence, _, _ in queries], many))


main(snakemake.params.dataset, snakemake.params.many, snakemake.output)  # noqa: F821
