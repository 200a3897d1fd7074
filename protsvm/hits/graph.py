"""The neighbour graph: a kernel's values for the pairs of representatives that a search finds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np

from protsvm.base.archive import stored, stored_indices
from protsvm.base.arrays import Array, Floats, Ints
from protsvm.base.runtime import parallel_map, task


class NeighbourRule(Protocol):
    """Says which pairs a graph has, a block of rows at a time."""

    def blocks(self) -> Iterator[tuple[range, float]]:
        """Blocks of rows, and the work of each."""

    def candidates(self, rows: range) -> tuple[Ints, Ints]:
        """The sequences of a block, and a row of targets for each. -1 is an empty place."""

    def around(self, sequences: Ints) -> Ints:
        """A row of targets for each of some sequences, whatever their blocks."""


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

    def arrays(self) -> dict[str, Array]:
        """The content, for a file."""
        return self._asdict()


def find_edges(
    rule: NeighbourRule, values: Callable[[Ints, Ints], Floats], part: int = 0, parts: int = 1
) -> Edges:
    """Share ``part`` (from 0) of ``parts`` of a graph. The shares take about equally long.

    ``values(sequences, targets)`` is the kernel between each sequence and its row of targets.
    """
    blocks = list(rule.blocks())[part::parts]

    def edges(block: tuple[range, float]) -> tuple[Ints, Ints, Floats]:
        own, targets = rule.candidates(block[0])
        rows, places = np.nonzero(targets >= 0)
        return own[rows], targets[rows, places], values(own, targets)[rows, places]

    found = []
    with task("Finding neighbours", sum(work for _, work in blocks)) as advance:
        for (_, work), each in zip(blocks, parallel_map(edges, blocks), strict=True):
            found.append(each)
            advance(work)
    return Edges.join(found)
