"""Names for the array types that cross module boundaries, and a helper for ragged rows."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Codes: TypeAlias = NDArray[np.uint8]
Float32s: TypeAlias = NDArray[np.float32]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]


def spans(starts: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """For ragged rows bounded by ``starts``: the entries of some rows, and their new bounds.

    >>> spans(np.array([0, 2, 3, 6]), np.array([2, 0]))
    (array([3, 4, 5, 0, 1]), array([0, 3, 5]))
    """
    sizes = starts[rows + 1] - starts[rows]
    bounds = np.append(0, np.cumsum(sizes)).astype(np.int64)
    return np.repeat(starts[rows] - bounds[:-1], sizes) + np.arange(bounds[-1]), bounds
