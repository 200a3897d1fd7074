"""Labels as paths in a tree."""

from functools import cached_property

import numpy as np

from protsvm.base.arrays import Bools, Ints
from protsvm.io.labels import Labels


class Tree:
    """The nodes that labels lie under. Without a tree there are none."""

    def __init__(self, labels: Labels) -> None:
        families = labels.families
        paths = [labels.path(family) if labels.has_tree else () for family in families]
        self.depths = np.array([len(path) for path in paths])
        numbers: dict[tuple[str, ...], int] = {}
        self.lineages = np.full((len(paths), self.depths.max()), -1)
        """For each family and depth: its node there, or -1 below its own."""
        for row, path in zip(self.lineages, paths, strict=True):
            row[: len(path)] = [
                numbers.setdefault(path[: d + 1], len(numbers)) for d in range(len(path))
            ]
        self.names = [path[-1] for path in numbers]
        parents = {path[:-1] for path in numbers if len(path) > 1}
        self.inner: Bools = np.array([path in parents for path in paths])
        """The labels that have others below them. They name a node, and are never a call."""
        early = [path[-1:] != (f,) for path, f in zip(paths, families, strict=True)]
        self.open_depths: Ints = np.maximum(self.depths - ~(self.inner | early), 0)
        """For each family: the depth of its lowest node that can hold a novel family."""

    def relatives(self, family: int) -> list[int]:
        """The other labels on one path with this one. Their members are no evidence against it."""
        if not self.names:
            return []
        lineage = self.lineages[family, : self.depths[family]].tolist()
        found = [each for node in lineage for each in self._at_node.get(node, ())]
        if self.inner[family]:
            found += np.flatnonzero(self.lineages[:, len(lineage) - 1] == lineage[-1]).tolist()
        return sorted(set(found) - {family})

    def nested(self, first: Ints, second: Ints) -> Bools:
        """Whether one of two labels lies under the other. The arrays broadcast."""
        ours, theirs = self.depths[first], self.depths[second]
        found: Bools = (self.shared_depths(first, second) == np.minimum(ours, theirs)) & (
            ours != theirs
        )
        return found

    def shared_depths(self, first: Ints, second: Ints) -> Ints:
        """How many nodes the paths of two labels have in common. The arrays broadcast."""
        ours = self.lineages[first]
        shared: Ints = ((ours == self.lineages[second]) & (ours >= 0)).sum(axis=-1)
        return shared

    @cached_property
    def _at_node(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for family, depth in enumerate(self.depths.tolist()):
            found.setdefault(int(self.lineages[family, depth - 1]), []).append(family)
        return found
