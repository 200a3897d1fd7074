"""Bit scores and E-values of best local alignments (Karlin and Altschul, 1990).

They are for BLOSUM62, with gaps that cost 11 for the first residue and 1 for each further one.
BLAST calls that "existence 10, extension 1", and the constants are its own for those costs.
Two sequences of like, biased composition score more by chance. Lambda is lowered for such a pair,
in the proportion in which its ungapped lambda is lower (Schäffer and others, 2001).
"""

import math
from functools import cache

import numpy as np

from protsvm.align.matrices import blosum62
from protsvm.base.arrays import Array, Floats, Ints

LAMBDA, _K, _ALPHA, _BETA = 0.243, 0.024, 2.5, -44.0
_UNGAPPED_LAMBDA = 0.3176
_RATIOS = np.linspace(0.2, 1, 161)


@cache
def _score_values() -> tuple[Floats, Floats]:
    """For each pair of residues a 1 under its score, and each score's odds at each ratio."""
    values = np.unique(blosum62())
    places = (blosum62().reshape(-1, 1) == values).astype(float)
    return places, np.rint(2**20 * np.expm1(_UNGAPPED_LAMBDA * values[:, None] * _RATIOS))


def nats_of(scores: Array, ours: Ints, theirs: Ints) -> Floats:
    """Minus the logarithm of the E-value of single pairs with these lengths, roughly."""
    nats: Floats = LAMBDA * scores - np.log(_K * np.maximum(ours * theirs, 1))
    return nats


def bit_scores(scores: Array, ours: Ints, theirs: Ints) -> Floats:
    """From plain scores, and the residue counts of the two sequences of each pair."""
    places, odds = _score_values()
    pairs = (ours[:, :, None].astype(float) * theirs[:, None, :]).reshape(len(scores), len(places))
    # Whole numbers, so the order of the sums does not matter.
    under = ((pairs @ places) @ odds < 0).sum(axis=1)
    ratios = _RATIOS[np.minimum(under, len(_RATIOS) - 1)]
    bits: Floats = (LAMBDA * ratios * scores - math.log(_K)) / math.log(2)
    return bits


def evalues(bits: Floats, lengths: Ints, residues: int, count: int) -> Floats:
    """The hits of so many bits that chance would give, among ``count`` sequences.

    An alignment cannot start too near an end, so each sequence is shortened by the length of a
    chance alignment, as in BLAST (Altschul and others, 2001).
    """
    low, high = np.zeros(len(lengths)), np.minimum(lengths, residues / count)
    for _ in range(20):
        middle = (low + high) / 2
        space = (lengths - middle) * (residues - count * middle)
        expected = _ALPHA / LAMBDA * np.log(_K * np.maximum(space, 1)) + _BETA
        longer = (expected >= middle) & (_K * space >= np.maximum(lengths, residues))
        low, high = np.where(longer, middle, low), np.where(longer, high, middle)
    cut = np.floor(low + 1e-3)
    found: Floats = (lengths - cut) * (residues - count * cut) * np.exp2(-bits)
    return found
