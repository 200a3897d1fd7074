"""Mercer's condition: a kernel's Gram matrices have no negative eigenvalue."""

from typing import Any, NamedTuple

import numpy as np

from protsvm.base.errors import ProtsvmError

_EXACT_UP_TO = 1000


class MercerCheck(NamedTuple):
    """The result of :func:`check_mercer`."""

    smallest_eigenvalue: float
    positive_semidefinite: bool
    """Whether that eigenvalue is zero or more, to within rounding."""


def check_mercer(K: Any) -> MercerCheck:
    """Find the smallest eigenvalue of a Gram matrix.

    It is exact up to 1,000 rows. Above that it is a Lanczos estimate, to about 1%.

    >>> check_mercer([[1.0, 2.0], [2.0, 1.0]])
    MercerCheck(smallest_eigenvalue=-1.0, positive_semidefinite=False)
    """
    return _lowest_eigenvalue(checked_gram(K), centred=False)


def checked_gram(K: Any) -> Any:
    """A caller's Gram matrix as an array, if it is square, finite and symmetric."""
    matrix = np.asarray(K)
    if matrix.dtype != np.float32:
        matrix = matrix.astype(np.float64, copy=False)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ProtsvmError(f"a Gram matrix must be square, and this one has shape {matrix.shape}")
    largest = max(matrix.max(), -matrix.min())
    if not largest < np.finfo(np.float32).max:
        raise ProtsvmError("the Gram matrix holds NaN, infinity or values too large to use")
    probe = np.random.default_rng(0).standard_normal(len(matrix)).astype(matrix.dtype)
    if np.abs(matrix @ probe - probe @ matrix).max() > 1e-4 * largest * np.sqrt(len(matrix)):
        raise ProtsvmError("the Gram matrix is not symmetric")
    return matrix


def ridge_for(matrix: Any) -> float:
    """What must be added to the diagonal of a symmetric matrix to make an SVM's problem convex.

    An SVM's coefficients sum to zero, so only the centred matrix has to be semidefinite. That
    often takes a tenth as much, and a large ridge blurs the kernel.
    """
    lowest, semidefinite = _lowest_eigenvalue(matrix, centred=True)
    return 0.0 if semidefinite else -lowest


def _lowest_eigenvalue(matrix: Any, centred: bool) -> MercerCheck:
    from scipy.sparse.linalg import LinearOperator, eigsh

    size = matrix.shape[0]
    scale = float(np.abs(matrix.diagonal()).max()) or 1.0

    def centre(values: Any) -> Any:
        return values - values.mean(axis=0) if centred else values

    if size <= _EXACT_UP_TO:
        lowest = float(np.linalg.eigvalsh(centre(centre(matrix.astype(np.float64)).T))[0])
    else:
        # The tolerance is relative, so the spectrum is moved to keep its low end away from zero.
        def product(vector: Any) -> Any:
            return centre(matrix @ centre(vector).astype(matrix.dtype)) + 10 * scale * vector

        moved = LinearOperator((size, size), product, dtype=np.float64)
        start = np.random.default_rng(0).standard_normal(size)
        values = eigsh(moved, 1, which="SA", v0=start, ncv=40, tol=1e-3, return_eigenvectors=False)
        lowest = float(values[0]) - 10 * scale
    return MercerCheck(lowest, bool(lowest >= -1e-6 * scale * np.sqrt(size)))
