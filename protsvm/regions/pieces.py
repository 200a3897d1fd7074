"""What is left of some proteins, as one region after another is taken out of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from protsvm.base.arrays import Array, Ints, bounds_of, ranges, ranks_within
from protsvm.io.encoded import Sequences


@dataclass(frozen=True)
class Pieces:
    """Each holds residues of one protein, in order but not always next to each other."""

    proteins: Ints
    sequences: Sequences
    places: Ints
    """Of each residue, in its protein."""

    @classmethod
    def of(cls, proteins: Sequences, most: int) -> Self:
        """Whole proteins, or equal parts of those that are longer than ``most``."""
        counts = np.maximum(-(-proteins.lengths // most), 1)
        owners = np.repeat(np.arange(len(proteins)), counts)
        starts = proteins.lengths[owners] * ranks_within(owners) // counts[owners]
        offsets = np.append(proteins.offsets[owners] + starts, proteins.offsets[-1])
        return cls(owners, Sequences(proteins.codes, offsets), ranges(starts, np.diff(offsets)))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Those of all the parts."""
        proteins, sequences, places = zip(
            *((p.proteins, p.sequences, p.places) for p in parts), strict=True
        )
        lengths = np.concatenate([each.lengths for each in sequences])
        codes = np.concatenate([each.codes for each in sequences])
        return cls(
            np.concatenate(proteins), Sequences(codes, bounds_of(lengths)), np.concatenate(places)
        )

    def __len__(self) -> int:
        return len(self.proteins)

    def place(self, rows: Ints, positions: Array) -> Ints:
        """Where some positions of some pieces lie in their proteins."""
        last = np.maximum(self.sequences.offsets[rows + 1] - 1, 0)
        found: Ints = self.places[np.minimum(self.sequences.offsets[rows] + positions, last)]
        return found

    def kept(self, rows: Ints, starts: Ints, stops: Ints) -> "Pieces":
        """Of each of ``rows``, the stretches that its row of ``starts`` and ``stops`` gives."""
        sizes, firsts = stops - starts, self.sequences.offsets[rows, None] + starts
        residues = ranges(firsts.ravel(), sizes.ravel())
        sequences = Sequences(self.sequences.codes[residues], bounds_of(sizes.sum(axis=1)))
        return Pieces(self.proteins[rows], sequences, self.places[residues])
