"""A neighbour graph as a sparse Gram matrix, in which all other pairs stand as zero."""

from typing import Any

import numpy as np

from protsvm.base.arrays import Ints, ranks_within, spans
from protsvm.gram import _blocks
from protsvm.hits.graph import Edges


def symmetric(edges: Edges, size: int, value: float = 1) -> Any:
    """The matrix as CSR. Its diagonal has ``value``."""
    from scipy.sparse import csr_array

    own = np.arange(size, dtype=np.int32)
    rows = np.concatenate([edges.lower, own, edges.higher])
    columns = np.concatenate([edges.higher, own, edges.lower])
    values = np.concatenate([edges.values, np.full(len(own), value, np.float32), edges.values])
    return csr_array((values, (rows, columns)), (size, size))


class Blocks:
    """Cuts small problems out of a sparse matrix."""

    def __init__(self, matrix: Any) -> None:
        self._arrays = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data

    def with_origin(self, chosen: Ints) -> Any:
        """The ``chosen`` rows and columns, and a last point that is zero with all, itself too."""
        from scipy.sparse import csr_array

        values, columns, starts = _blocks.block(*self._arrays, chosen.astype(np.int32))
        return csr_array((values, columns, starts.astype(np.int32)), (len(chosen) + 1,) * 2)


class Rivals:
    """Each sequence's closest ``count`` neighbours among those with other labels."""

    def __init__(self, edges: Edges, label_sets: Ints, count: int) -> None:
        kept = (label_sets[edges.lower] != label_sets[edges.higher]) & (edges.values > 0)
        falling = np.argsort(-edges.values[kept], kind="stable")
        pairs = np.column_stack([edges.lower[kept], edges.higher[kept]])[falling]
        order = np.argsort(pairs.ravel(), kind="stable")
        order = order[ranks_within(pairs.ravel()[order]) < count]
        self._starts = np.searchsorted(pairs.ravel()[order], np.arange(len(label_sets) + 1))
        self._rivals = pairs.ravel()[order ^ 1]

    def of(self, sequences: Ints) -> Ints:
        """The rivals of any of ``sequences``, in order."""
        return np.unique(self._rivals[spans(self._starts, sequences)[0]])
