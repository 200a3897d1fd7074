"""What chance gives an alignment, and so how significant a hit is.

A sequence's *offset* is its share of the median score of unrelated pairs. It grows with the length,
and with the share of residues that score highly. A hit's *strength* is its score less both offsets.
Chance makes a strength rarer by ``decay`` nats with each unit (Gumbel's law).
"""

import math
from collections.abc import Mapping
from itertools import cycle
from typing import NamedTuple, Self

import numpy as np

from protsvm.align.aligner import Aligner
from protsvm.base.archive import stored
from protsvm.base.arrays import Array, Floats
from protsvm.io.alphabet import UNKNOWN
from protsvm.io.encoded import Sequences

LENGTH = 160
"""Of a background sequence."""

_BACKGROUND, _SAMPLES = 32, 160
_VARIETY = 60  # of the samples' compositions; the lower, the more they differ
_USUAL = np.array([8, 1, 5, 7, 4, 7, 2, 6, 6, 10, 2, 4, 5, 4, 5, 7, 5, 7, 1, 3])  # percentages


def background_of(composition: Floats) -> Sequences:
    """Random sequences with these shares of the residues."""
    letters = np.random.default_rng(0).choice(UNKNOWN, (_BACKGROUND, LENGTH), p=composition)
    return Sequences.from_parts([row.tobytes() for row in letters.astype(np.uint8)])


class Null(NamedTuple):
    """The null model of one aligner."""

    slopes: Floats
    """Of the offset: with the share of each residue, and last with the logarithm of the length."""
    decay: float

    @classmethod
    def fit(cls, aligner: Aligner, composition: Floats) -> Self:
        """From random sequences of many lengths, like the targets or like any protein."""
        random, background = np.random.default_rng(1), background_of(composition)
        centres = cycle([composition, composition, _USUAL / _USUAL.sum()])
        parts = [
            random.choice(UNKNOWN, int(length), p=random.dirichlet(_VARIETY * next(centres) + 0.3))
            for length in np.geomspace(25, 600, _SAMPLES)
        ]
        samples = Sequences.from_parts([each.astype(np.uint8).tobytes() for each in parts])
        scores = aligner.against_all(samples, background).astype(np.float64)
        usual = aligner.against_all(background.reversed(), background).astype(np.float64)
        usual = usual[~np.eye(_BACKGROUND, dtype=bool)]
        offsets = np.median(scores, axis=1) - np.median(usual) / 2
        slopes = np.linalg.lstsq(_traits(samples), offsets)[0].round(3)
        return cls(slopes, round(math.pi / math.sqrt(6) / max(float(usual.std()), 1e-6), 4))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """Check and take its :meth:`arrays`."""
        slopes = stored(arrays, "slopes", np.float64, UNKNOWN + 1)
        return cls(slopes, float(stored(arrays, "decay", np.float64, 1)[0]))

    def arrays(self) -> dict[str, Array]:
        """The content, for a file."""
        return {"slopes": self.slopes, "decay": np.array([self.decay])}

    def describe(self, aligner: Aligner, sequences: Sequences) -> "Described":
        """Each sequence's offset and own strength."""
        parts = [np.zeros(0)]
        for some in sequences.batches(8192) if len(sequences) > 8192 else [sequences]:
            parts.append((_traits(some) * self.slopes).sum(axis=1))
        offsets = np.concatenate(parts).clip(0)
        return Described(offsets, np.maximum(aligner.along_themselves(sequences) - 2 * offsets, 20))


class Described(NamedTuple):
    """Of each of some sequences."""

    offsets: Floats
    own: Floats
    """Its strength with itself."""


def _traits(sequences: Sequences) -> Floats:
    counts = sequences.composition() + 0.25
    known = counts.sum(axis=1, keepdims=True)
    return np.hstack([counts / known, np.log(known)])
