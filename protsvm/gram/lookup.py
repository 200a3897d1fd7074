"""The values of training sequences, read from their Gram matrix in place of the kernel."""

from dataclasses import dataclass

import numpy as np

from protsvm.base.arrays import Floats, Ints
from protsvm.hits.hits import Hits, Precision, Rows
from protsvm.io.encoded import Sequences
from protsvm.kernels.index import Index


@dataclass(frozen=True)
class StoredPairs:
    """A :class:`PairScorer` for the one batch of queries that stands at ``positions``."""

    gram: Floats
    index: Index
    positions: Ints

    def values(self, queries: Sequences, hits: Hits, precision: Precision = np.float32) -> Rows:
        """See :class:`PairScorer`."""
        values = np.take_along_axis(self.gram[self.positions], hits.targets, axis=1)
        values = np.ascontiguousarray(values * (hits.targets >= 0), precision)
        offsets = self.index.aligning.offsets[self.positions] if self.index.aligning else None
        return Rows(values, self.index.diagonal[self.positions], offsets)
