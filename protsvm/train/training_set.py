"""A training set in a fixed order, with its clusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protsvm.base.arrays import Floats, Ints, bounds_of
from protsvm.base.errors import ProtsvmError
from protsvm.hits.clusters import Clusters, find_clusters
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.score.tree import Tree


def content_order(ids: Sequence[str], parts: Sequence[bytes], labels: Labels) -> Ints:
    """The order in which a model holds these sequences."""
    keys = list(zip(labels.set_numbers.tolist(), parts, ids, strict=True))
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)


@dataclass(frozen=True)
class TrainingSet:
    """What every kernel's training shares."""

    data: Labelled
    clusters: Clusters
    related: Ints | None = None
    """The user's groups, as a number for each sequence."""

    @classmethod
    def of(cls, data: Labelled, related: Ints | None = None) -> "TrainingSet":
        """Sort the sequences by their content, so that the order of a file changes nothing."""
        if not len(data):
            raise ProtsvmError("training needs at least one labelled sequence, and there is none")
        order = content_order(data.ids, data.sequences.parts, data.labels)
        data = data.take(order)
        clusters = find_clusters(data.sequences, data.labels.set_numbers)
        return cls(data, clusters, None if related is None else related[order])

    @cached_property
    def tree(self) -> Tree:
        """The nodes above the labels."""
        return Tree(self.data.labels)

    @cached_property
    def representatives_by_family(self) -> tuple[Ints, Ints]:
        """The bounds of each family's representatives, and those."""
        labels = self.data.labels
        entries = np.flatnonzero(self.clusters.representative_of[labels.owners] == labels.owners)
        codes = labels.codes[entries]
        return bounds_of(np.bincount(codes)), labels.owners[
            entries[np.argsort(codes, kind="stable")]
        ]

    @cached_property
    def composition(self) -> Floats:
        """The share of each residue."""
        return self.data.sequences.residue_shares()
