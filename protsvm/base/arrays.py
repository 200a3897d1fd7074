"""Names for the array types that cross module boundaries, and helpers for ragged rows."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Codes: TypeAlias = NDArray[np.uint8]
Float32s: TypeAlias = NDArray[np.float32]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Precision: TypeAlias = type[np.floating[Any]]


def spans(starts: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """For ragged rows bounded by ``starts``: the entries of some rows, and their new bounds.

    >>> spans(np.array([0, 2, 3, 6]), np.array([2, 0]))
    (array([3, 4, 5, 0, 1]), array([0, 3, 5]))
    """
    sizes = starts[rows + 1] - starts[rows]
    return ranges(starts[rows], sizes), bounds_of(sizes)


def bounds_of(sizes: Array) -> Ints:
    """The bounds of ragged rows of these sizes."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def ranges(firsts: Ints, sizes: Ints) -> Ints:
    """Runs of consecutive numbers, end to end.

    >>> ranges(np.array([7, 2]), np.array([2, 3]))
    array([7, 8, 2, 3, 4])
    """
    bounds = bounds_of(sizes)
    return np.repeat(firsts - bounds[:-1], sizes) + np.arange(bounds[-1])


def owners_of(starts: Ints) -> Ints:
    """For each entry of ragged rows, its row."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def ranks_within(groups: Ints) -> Ints:
    """For sorted group numbers, each entry's place in its group.

    >>> ranks_within(np.array([4, 4, 4, 7, 9, 9]))
    array([0, 1, 2, 0, 0, 1])
    """
    ranks: Ints = np.arange(len(groups)) - np.searchsorted(groups, groups)
    return ranks


def best_within(groups: Ints, merits: Array, count: int = 1) -> Ints:
    """The ``count`` entries of each group with the highest merits, in order of group and merit."""
    order = np.lexsort((-merits, groups))
    best: Ints = order[ranks_within(groups[order]) < count]
    return best


def highest_of(groups: Ints, values: Array, count: int, least: float = 0) -> Floats:
    """The highest value in each of ``count`` groups, or ``least``."""
    found = np.full(count, least, np.float64)
    np.maximum.at(found, groups, values.astype(np.float64))
    return found
