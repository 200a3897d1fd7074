"""Diverse real proteins, to stand for the queries that are in no family."""

from functools import cache
from importlib.resources import files

import numpy as np

from protsvm.align.aligner import standard_aligner
from protsvm.base.arrays import Bools
from protsvm.hits.library import Depth, Library
from protsvm.io.encoded import Sequences
from protsvm.io.fasta import read_fasta
from protsvm.score.evidence import SIGNIFICANT


@cache
def background_proteins() -> Sequences:
    """The bundled proteins, in a random order."""
    records = read_fasta(str(files(__package__) / "proteins" / "proteins.fa.xz"))
    return Sequences.from_clean(record.sequence for record in records)


def related_to(sequences: Sequences, proteins: Sequences) -> Bools:
    """Whether each protein has a significant hit among ``sequences``."""
    library = Library.of(sequences, standard_aligner(), sequences.residue_shares(), np.arange(0))
    hits = library.seeded(proteins, np.ones(len(library), bool), Depth(32, 0))
    best = (hits.spread(hits.located.score) - library.described.offsets[hits.targets]).max(axis=1)
    nats = library.null.decay * (best - library.describe(proteins).offsets)
    related: Bools = nats >= np.log(len(library)) + SIGNIFICANT
    return related
