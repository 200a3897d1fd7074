"""Make the weights in protsvm/score/ that a model's confidence is drawn towards.

    python -m benchmarks.shipped            # shipped.json
    python -m benchmarks.shipped language   # language.json, for --sensitive; after the other

They are fitted to the cross-validation of training sets of many kinds, in which no query of any
benchmark appears: SCOPe domains that neither of its tasks tests, enzymes from the enzyme task's
training set that are not E. coli's, and every other family of pfam-59. ``gpcr`` is not used.
"""

import json
import random
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

import protsvm
from benchmarks.common import ROOT, data, public
from benchmarks.tasks import task
from protsvm.io.encoded import encode
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.io.scop import at_level, scop_codes

NAMED_FAMILIES = ("PF00009", "PF00155", "PF00202", "PF01381")  # of python -m benchmarks confidence
MOST_WEIGHT = 600  # of one training set, so that the large ones do not drown the others
Entries = list[tuple[str, str]]  # sequence, label


def pfam_families(fitted: bool) -> list[str]:
    """The families of pfam-59 that the weights are fitted to, or else those that they are not."""
    names = sorted({path.stem for path in data("pfam-59").glob("*.fa")} - set(NAMED_FAMILIES))
    return names[not fitted :: 2]


def some_labels(entries: Entries, count: int, fewest: int, most: int, seed: int) -> Entries:
    """Up to ``most`` members each, of ``count`` labels that have at least ``fewest``."""
    chance, members = random.Random(seed), pd.DataFrame(entries).groupby(1)[0].apply(list)
    large = [label for label, own in members.items() if len(own) >= fewest]
    return [
        (sequence, str(label))
        for label in chance.sample(large, min(count, len(large)))
        for sequence in chance.sample(members[label], min(most, len(members[label])))
    ]


def training_sets(features: str) -> Iterator[tuple[Entries, str | None, str]]:
    """The sequences and labels, the hierarchy and the method of each."""
    splits = (pd.read_csv(data(f"{n}-task/split.tsv"), sep="\t") for n in ("superfamily", "family"))
    tested = {name for split in splits for name in split.id[split.role != "train"]}
    records = [r for r in protsvm.read_fasta(public("scope-2.06")[0]) if r.id not in tested]
    coded = list(zip((r.sequence for r in records), scop_codes(records), strict=True))
    superfamilies = [(text, str(at_level(code, "superfamily"))) for text, code in coded]
    families = [(text, str(code)) for text, code in coded if at_level(code, "family")]
    yield some_labels(superfamilies, 250, 3, 20, 0), None, "local"
    yield some_labels(families, 500, 2, 12, 1), ".", "local"
    for seed, count in enumerate((5, 8, 30, 60)):
        yield some_labels(superfamilies, count, 6, 25, seed), None, "dense"
        yield some_labels(families, count, 4, 25, seed), None, "dense"
    pfam = [
        (record.sequence, name)
        for name in pfam_families(fitted=True)
        for record in protsvm.read_fasta(data(f"pfam-59/{name}.fa"))
    ]
    for seed, count in enumerate((1, 1, 1, 2, 3, 4, 6, 27)):
        yield some_labels(pfam, count, 1, 100 if count < 10 else 40, seed), None, "dense"
    coli = {r.sequence for r in protsvm.read_fasta(data("ecoli/UP000000625_83333.fasta"))}
    numbers = pd.read_csv(data("enzyme-task/train.tsv.xz"), sep="\t", index_col=0).ec.to_dict()
    records = protsvm.read_fasta(data("enzyme-task/train.fa.xz"))
    enzymes = [(r.sequence, numbers[r.id]) for r in records if r.sequence not in coli]
    if features == "alignment":  # they would take long to embed
        yield some_labels(enzymes, 1500, 1, 30, 0), ".", "local"
        seeds = task("pfam").train
        yield some_labels(list(zip(seeds.sequence, seeds.label)), 250, 1, 60, 0), None, "local"
        genes = task("amr").train
        yield some_labels(list(zip(genes.sequence, genes.label)), 900, 1, 60, 0), None, "local"
    for seed, prefix in enumerate(("1.14.", "3.2.1.", "2.4.1.")):  # close families
        close = [entry for entry in enzymes if entry[1].startswith(prefix)]
        yield some_labels(close, 40, 3, 7, seed), None, "dense"


