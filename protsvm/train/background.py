"""Diverse real proteins, to stand for the queries that are in no family."""

from functools import cache
from importlib.resources import files

import numpy as np

from protsvm.base.arrays import Floats
from protsvm.base.runtime import parallel_map
from protsvm.hits.prefilter import Prefilter, set_up_search
from protsvm.io.encoded import Sequences
from protsvm.io.fasta import read_fasta
from protsvm.kernels.local_alignment import alignment

SIGNIFICANT = 8.0
"""The significance from which a hit is taken to be a real one."""

_CANDIDATES = 64


@cache
def background_proteins() -> Sequences:
    """The bundled proteins, in a random order."""
    records = read_fasta(str(files(__package__) / "proteins" / "proteins.fa.xz"))
    return Sequences.from_clean(record.sequence for record in records)


def unrelated_to(sequences: Sequences) -> Sequences:
    """The bundled proteins, less those that have a significant hit among ``sequences``."""
    proteins, aligning = (
        background_proteins(),
        alignment().fitted(sequences).index(sequences).aligning,
    )
    assert aligning is not None
    setup = set_up_search("ungapped", None, sequences, None, aligning.aligner, aligning.background)
    search = Prefilter(setup, sequences, aligning.aligner).search(_CANDIDATES, sparse=True)

    def best(batch: Sequences) -> Floats:
        offsets, targets = aligning.describe(batch)[1], search.search(batch).targets
        scores: Floats = aligning.centred_scores(batch, offsets, targets).max(axis=1)
        return scores

    scores = np.concatenate(list(parallel_map(best, proteins.batches(64))))
    significance = aligning.decay * scores - np.log(len(sequences) + 1)
    return proteins.take(np.flatnonzero(significance < SIGNIFICANT))
