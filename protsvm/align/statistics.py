"""Bit scores and E-values of best local alignments (Karlin and Altschul, 1990).

They are for BLOSUM62, with gaps that cost 11 for the first residue and 1 for each further one.
Two sequences of like, biased composition score more by chance. Lambda is lowered for such a pair,
in the proportion in which its ungapped lambda is lower (Schäffer and others, 2001).
"""

import math
from functools import cache

import numpy as np

from protsvm.align.aligner import Aligner
from protsvm.align.matrices import blosum62
from protsvm.base.arrays import Floats, Ints

# NCBI's estimates for these costs, which BLAST calls "existence 10, extension 1".
_LAMBDA, _K = 0.243, 0.024
_UNGAPPED_LAMBDA = 0.3176
_LOWEST_RATIO = 0.2


@cache
def _score_values() -> tuple[Floats, Floats]:
    """The distinct scores, and for each pair of residues a 1 under its own."""
    values = np.unique(blosum62())
    return values, (blosum62().reshape(-1, 1) == values).astype(float)


def standard_aligner() -> Aligner:
    """The aligner whose scores these statistics describe."""
    return Aligner(blosum62(), 11, 1, None)


def bit_scores(scores: Floats, ours: Ints, theirs: Ints) -> Floats:
    """From plain scores, and the residue counts of the two sequences of each pair."""
    values, places = _score_values()
    pairs = (ours[:, :, None] * theirs[:, None, :]).reshape(len(scores), len(places))
    counts = pairs @ places  # whole numbers, so the order of the sum does not matter
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    low, high = np.full(len(scores), _LOWEST_RATIO), np.ones(len(scores))
    for _ in range(16):
        middle = (low + high) / 2
        under = (shares * np.exp(_UNGAPPED_LAMBDA * middle[:, None] * values)).sum(axis=1) < 1
        low, high = np.where(under, middle, low), np.where(under, high, middle)
    bits: Floats = (_LAMBDA * high * scores - math.log(_K)) / math.log(2)
    return bits


def evalues(bits: Floats, query_lengths: Ints, residues: int) -> Floats:
    """The hits of so many bits that chance would give, in a search of so many ``residues``."""
    expected: Floats = query_lengths * float(residues) * np.exp2(-bits)
    return expected
