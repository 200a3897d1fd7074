"""How close the targets are to their own families and to others, by the neighbour graph."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from protsvm.base.archive import stored
from protsvm.base.arrays import Array, Bools, Floats, Ints, highest_of
from protsvm.hits.graph import Edges
from protsvm.io.labels import Labels
from protsvm.score.tree import Tree


class Closeness(NamedTuple):
    """In normalised kernel values."""

    inside: Floats
    """For each family: the mean value of a member with the nearest of another cluster, or 0."""
    outside: Floats
    """For each target: its value with the nearest that has a rival label, or 0."""

    @classmethod
    def of(cls, labels: Labels, tree: Tree, clusters: Ints, edges: Edges, seen: Bools) -> Self:
        """Among the targets that are ``seen``. ``clusters`` has a number for each."""
        ours, theirs, values = edges.both_ways(
            seen[edges.lower] & seen[edges.higher] & (edges.values > 0.03)
        )
        kin = labels.related(ours, theirs)
        apart = kin & (clusters[ours] != clusters[theirs])
        own = highest_of(ours[apart], values[apart], len(labels))[labels.owners]
        inside = np.bincount(labels.codes, own) / np.bincount(
            labels.codes, seen[labels.owners]
        ).clip(1)
        rival = ~kin & ~tree.nested(labels.first[ours], labels.first[theirs])
        return cls(inside, highest_of(ours[rival], values[rival], len(labels)))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], families: int, targets: int) -> Self:
        """Check and take the fields from a file."""
        sizes = zip(cls._fields, (families, targets), strict=True)
        return cls(*(stored(arrays, name, np.float64, size) for name, size in sizes))
