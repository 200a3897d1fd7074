"""The spectrum kernel in which similar k-mers match too.

Two k-mers match by the product of their residues' weights, so with W the 20 x 20 weights and
c(x) the k-mer counts, k(x, y) = c(x)' (W kron ... kron W) c(y). The counts are held in full, which
is cheap up to k = 3.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from protsvm.align.matrices import check_name, load_scores
from protsvm.base.archive import stored
from protsvm.base.arrays import Array, Floats, Ints, Precision
from protsvm.base.errors import UsageError
from protsvm.base.runtime import for_blocks
from protsvm.io.alphabet import UNKNOWN
from protsvm.io.encoded import Sequences
from protsvm.kernels.base import BaseKernel
from protsvm.kernels.index import COMPARING, Index, Rows, Statistics
from protsvm.kernels.parameters import call

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MAX_K = 3


class SubstitutionSpectrum(BaseKernel):
    """``spectrum(k, matrix=...)``."""

    def __init__(self, k: int, matrix: str) -> None:
        if k > _MAX_K:
            raise UsageError(f"with a matrix, k can be at most {_MAX_K}")
        self.min_length = k
        self._matrix = check_name(matrix)

    def __repr__(self) -> str:
        return call("spectrum", self.min_length, matrix=self._matrix)

    @cached_property
    def weights(self) -> Floats:
        """A semidefinite matrix as it is; log-odds in half bits as odds, with a unit diagonal."""
        weights = load_scores(self._matrix)
        if not _is_semidefinite(weights) and np.abs(weights).max() < 100:
            odds = 2 ** (weights / 2)
            weights = odds / np.sqrt(np.outer(odds.diagonal(), odds.diagonal()))
        if not _is_semidefinite(weights):
            raise UsageError(f'matrix "{self._matrix}" gives no positive semidefinite weights')
        return weights

    def state(self) -> dict[str, Array]:
        return {"weights": self.weights}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.weights = stored(state, "weights", np.float64, UNKNOWN, UNKNOWN)

    def seconds(self, residues: int, count: int) -> float:
        return 5e-10 * residues * count

    def index(self, reference: Sequences, statistics: Iterator[Statistics] | None = None) -> Index:
        return _SubstitutionIndex(self, reference, next(statistics) if statistics else None)

    def words(self, sequences: Sequences) -> tuple[Ints, Ints]:
        """The start of each window that counts, and its word as a number."""
        starts = np.arange(len(sequences.codes))
        starts = starts[
            starts + self.min_length <= np.repeat(sequences.offsets[1:], sequences.lengths)
        ]
        letters = sequences.codes[starts[:, None] + np.arange(self.min_length)]
        known = (letters < UNKNOWN).all(axis=1)
        return starts[known], letters[known] @ UNKNOWN ** np.arange(self.min_length)

    def blur(self, counts: Floats) -> Floats:
        """Multiply each row of counts by the Kronecker power of the weights."""
        cube = counts.reshape(-1, *[UNKNOWN] * self.min_length)
        for _ in range(self.min_length):
            cube = np.einsum("na...,ab->n...b", cube, self.weights)
        return cube.reshape(counts.shape)


def _is_semidefinite(matrix: Floats) -> bool:
    return bool(np.linalg.eigvalsh(matrix)[0] >= -1e-9 * np.abs(matrix).max())


class _SubstitutionIndex(Index):
    def __init__(
        self, kernel: SubstitutionSpectrum, reference: Sequences, statistics: Statistics | None
    ) -> None:
        self.kernel, self.reference = kernel, reference
        self._counts = self._count(reference)
        if statistics:
            self.diagonal = stored(statistics, "diagonal", np.float64, len(reference))
        else:
            self.diagonal = self._compare(reference, None)

    def rows(self, queries: Sequences, precision: Precision) -> Rows:
        values = np.empty((len(queries), len(self.reference)), precision)
        return Rows(values, self._compare(queries, values))

    def attribute(self, query: Sequences, weights: Floats) -> Floats:
        starts, words = self.kernel.words(query)
        parts = np.zeros((2, len(query.codes)))
        parts[1, starts] = self.kernel.blur((weights @ self._counts)[None])[0, words]
        for offset in range(self.kernel.min_length):
            parts[0, starts + offset] += parts[1, starts] / self.kernel.min_length
        return parts

    def _count(self, sequences: Sequences) -> "csr_array[np.float64]":
        from scipy.sparse import csr_array

        starts, words = self.kernel.words(sequences)
        owners = np.searchsorted(sequences.offsets, starts, side="right") - 1
        shape = (len(sequences), UNKNOWN**self.kernel.min_length)
        return csr_array((np.ones(len(words)), (owners, words)), shape=shape)

    def _compare(self, queries: Sequences, values: Floats | None) -> Floats:
        counts, diagonal = self._count(queries), np.empty(len(queries))

        def fill(start: int, stop: int) -> None:
            plain = counts[start:stop].toarray()
            blurred = self.kernel.blur(plain)
            diagonal[start:stop] = (plain * blurred).sum(axis=1)
            if values is not None:
                values[start:stop] = (self._counts @ blurred.T).T

        for_blocks(fill, len(queries), 32, COMPARING)
        return diagonal
