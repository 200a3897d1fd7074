"""The neighbour graph: a kernel's values for the pairs of targets that a search finds."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from protsvm.base.archive import stored, stored_indices
from protsvm.base.arrays import Array, Bools, Floats, Ints
from protsvm.base.runtime import tracked_map

_BLOCK = 96


class Edges(NamedTuple):
    """Pairs of different sequences, each once and the lower first, with their values."""

    lower: Ints
    higher: Ints
    values: Floats

    @classmethod
    def join(cls, parts: Sequence[tuple[Ints, Ints, Floats]]) -> Self:
        """From pairs in any order, which may be repeated."""
        nothing = np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.float32)
        left, right, values = map(np.concatenate, zip(nothing, *parts, strict=True))
        lower, higher = np.minimum(left, right), np.maximum(left, right)
        first = np.unique(lower.astype(np.int64) << 32 | higher, return_index=True)[1]
        return cls(lower[first].astype(np.int32), higher[first].astype(np.int32), values[first])

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], size: int) -> Self:
        """Check and take the :meth:`arrays` of a graph on ``size`` sequences."""
        lower = stored_indices(arrays, "lower", np.int32, size)
        higher = stored_indices(arrays, "higher", np.int32, size)
        if len(higher) != len(lower) or (lower >= higher).any():
            raise ValueError("the ends of the graph's edges do not match")
        return cls(lower, higher, stored(arrays, "values", np.float32, len(lower)))

    def both_ways(self, kept: Bools) -> tuple[Ints, Ints, Floats]:
        """Some of the pairs from each of their ends."""
        lower, higher, values = (each[kept] for each in self)
        return np.append(lower, higher), np.append(higher, lower), np.tile(values, 2)

    def arrays(self) -> dict[str, Array]:
        """The content, for a file."""
        return self._asdict()


def find_edges(
    neighbours: Callable[[Ints], tuple[Ints, Floats]],
    sequences: Ints,
    part: int = 0,
    parts: int = 1,
) -> Edges:
    """Share ``part`` (from 0) of ``parts`` of a graph. The shares take about equally long.

    ``neighbours`` gives some of ``sequences`` a row of targets each, or -1, and their values.
    """
    blocks = [sequences[start : start + _BLOCK] for start in range(0, len(sequences), _BLOCK)]

    def edges(own: Ints) -> tuple[Ints, Ints, Floats]:
        targets, values = neighbours(own)
        rows, places = np.nonzero((targets >= 0) & (targets != own[:, None]))
        return own[rows].astype(np.int32), targets[rows, places], values[rows, places].astype("f4")

    return Edges.join(list(tracked_map(edges, blocks[part::parts], "Finding neighbours")))
