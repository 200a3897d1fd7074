"""Regions for ``scan`` that only the language model finds, between the domains that are sure."""

from collections.abc import Iterator

import numpy as np

from protsvm.annotate.regions import Finder, Found, Region, cut
from protsvm.io.encoded import Sequences
from protsvm.kernels.embedding.residues import CANDIDATES, ResidueIndex

_SHORTEST = 40
_LEAST_EXCESS = 1.25  # of a hit that is followed up


class RemoteFinder(Finder):
    """Finds regions by aligning residue vectors.

    The point of several domains is near none of them, so a chunk is about two domains long.
    """

    def __init__(self, index: ResidueIndex) -> None:
        usual = max(int(np.median(index.reference.lengths[index.embedded])), _SHORTEST)
        super().__init__(index.reference, _SHORTEST, 2 * usual, 2 * usual // 3)
        self._index = index

    def between(self, proteins: Sequences, taken: list[Region]) -> list[Region]:
        """The regions that lie outside the ``taken`` ones."""
        free = [np.ones(length + 2, bool) for length in proteins.lengths.tolist()]
        for protein, start, stop in taken:
            free[protein][start + 1 : stop + 1] = False
        gaps = []
        for protein, own in enumerate(free):
            own[[0, -1]] = False
            bounds = np.flatnonzero(np.diff(own)).reshape(-1, 2).tolist()
            gaps += [Region(protein, a, b) for a, b in bounds if b - a >= _SHORTEST]
        return [
            Region(gaps[gap].protein, gaps[gap].start + start, gaps[gap].start + stop)
            for gap, start, stop in self.regions(cut(proteins, gaps))
        ]

    def best_hits(self, stretches: Sequences) -> Iterator[Found]:
        """See :class:`Finder`."""
        embedded = self._index.embed(stretches)
        targets = self._index.closest(embedded, CANDIDATES)
        for i, excess in enumerate(self._index.match(embedded, targets).excess):
            if excess.max() >= _LEAST_EXCESS:
                target = int(targets[i, excess.argmax()])
                yield Found(i, target, float(excess.max()), self._index.trace(embedded, i, target))
