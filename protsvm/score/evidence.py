"""What the confidence sees of a query: its few candidate families, and the case for each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from protsvm.base.archive import stored
from protsvm.base.arrays import Array, Bools, Floats, Ints

LANGUAGE = np.dtype(
    [
        ("asked", np.bool_),
        # From the first stage's ranking:
        *((name, np.float32) for name in ("share", "unrelated", "novel")),
        # The family's best of each kind of match by the language model:
        *((name, np.float32) for name in ("scores", "excess", "likeness")),
    ]
)


class FamilyStatistics(NamedTuple):
    """Of the sequences that a set of SVMs has seen. Each array has an entry for each family."""

    sizes: Ints
    clusters: Ints
    """The groups of close sequences among the members."""
    inside: Floats
    """A member's mean kernel value with the nearest member of another cluster, or 0."""
    outside: Floats
    """A member's mean kernel value with the nearest non-member, or 0."""
    typical: Floats
    """The median kernel value of two members of different clusters, or 0."""
    member_score: Floats
    """A member's mean decision value, less what its own cluster adds to it."""

    @classmethod
    def of_sizes(cls, sizes: Ints) -> Self:
        """Where nothing else is known."""
        return cls(sizes, sizes, *np.zeros((4, len(sizes))))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], count: int) -> Self:
        """Check and take the fields of ``count`` families from a file."""
        types = (np.int64, np.int64, *[np.float64] * 4)
        found = cls(
            *(stored(arrays, *each, count) for each in zip(cls._fields, types, strict=True))
        )
        if min(found.sizes.min(initial=0), found.clusters.min(initial=0)) < 0:
            raise ValueError("a family's size is negative")
        return found


class Evidence(NamedTuple):
    """A row for each query, and a column for each of its candidates."""

    families: Ints
    sizes: Ints
    """This and the next five are :class:`FamilyStatistics`. A size of 0 bars a candidate."""
    clusters: Ints
    inside: Floats
    outside: Floats
    typical: Floats
    member_score: Floats
    scores: Floats
    """SVM decision values."""
    biases: Floats
    skew: Floats
    """How far the query's composition is from the training set's. It is the same in each column."""
    nearest: Ints
    """The member that the query matches best, or -1 if none was compared with it."""
    similarity: Floats
    """The normalised kernel value of that member."""
    strength: Floats
    """How strongly it matches. For an alignment, the score above the background."""
    chance: Floats
    """The part of the strength that composition explains."""
    significance: Floats
    """For an alignment: minus the logarithm of how often chance would match so well, roughly."""
    own_score: Floats
    """For an alignment: the query's score with itself. It is the same in each column."""
    length_ratio: Floats
    """The logarithm of the query's score with itself over that of the member."""
    vote: Floats
    """The family's share of the best hits, the stronger ones counting more."""
    language: Array
    """Records of ``LANGUAGE``, which are zero unless the query reached the language model."""
    overlap: Floats
    """Queries by candidates by candidates: how surely a member of one has the other label too."""

    @property
    def asked(self) -> Bools:
        """Whether each query reached the language model."""
        asked: Bools = self.language["asked"][:, 0]
        return asked

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The rows of all the parts."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Array) -> "Evidence":
        """Some of the rows."""
        columns: Sequence[Array] = self
        return Evidence(*(column[rows] for column in columns))

    def reordered(self, order: Ints) -> "Evidence":
        """The same, with the candidates of each row in another order."""
        rows = np.arange(len(order))[:, None]
        columns: Sequence[Array] = self[:-1]
        overlap = self.overlap[rows[:, :, None], order[:, :, None], order[:, None, :]]
        return Evidence._make([*(column[rows, order] for column in columns), overlap])

    def without(self, barred: Array) -> "Evidence":
        """The same, with the families marked in ``barred`` out of the running."""
        return self._replace(sizes=self.sizes * ~barred[self.families])
