"""Sparse rows of a query's candidates, and the two steps that fill them."""

from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from protsvm.base.arrays import Bools, Floats, Ints
from protsvm.io.encoded import Sequences

Precision: TypeAlias = type[np.floating[Any]]


class Hits(NamedTuple):
    """A row for each query."""

    targets: Ints
    """Positions in the reference, in any order. -1 is an empty place."""
    merits: Ints | None = None
    """What a prefilter thought of each: about its ungapped score above chance."""
    promising: Ints | None = None
    """Set if each reference sequence has its own column: the targets that are worth aligning."""

    @property
    def complete(self) -> bool:
        """Whether column ``j`` is sequence ``j`` of the reference."""
        return self.promising is not None


class Rows(NamedTuple):
    """Kernel values, a row for each query, and each query's value against itself."""

    values: Floats
    diagonal: Floats
    offsets: Floats | None = None
    """For an alignment kernel: what was subtracted from each query's scores."""


class CandidateSearch(Protocol):
    """Finds the reference sequences that a query is to be compared with."""

    def search(self, queries: Sequences, allowed: Bools | None = None) -> Hits:
        """Only the ``allowed`` sequences exist, so a held-out one is searched as a query is."""


class PairScorer(Protocol):
    """A kernel on given pairs."""

    def values(self, queries: Sequences, hits: Hits, precision: Precision = np.float32) -> Rows:
        """The normalised value of each hit, and 0 in an empty place."""


def ranks_within(groups: Ints) -> Ints:
    """For sorted group numbers, each entry's place in its group.

    >>> ranks_within(np.array([4, 4, 4, 7, 9, 9]))
    array([0, 1, 2, 0, 0, 1])
    """
    ranks: Ints = np.arange(len(groups)) - np.searchsorted(groups, groups)
    return ranks
