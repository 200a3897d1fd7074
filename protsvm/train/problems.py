"""Each family's two-class problem, on a whole Gram matrix or on a part of a neighbour graph.

In a *local* problem, the negatives are only the members' closest non-members. One point at the
origin, which may bear any weight, stands for all the unrelated sequences, whose centred kernel
values lie around zero. The same point is the only negative of a model with one family.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from protsvm.base.archive import prefixed, section
from protsvm.base.arrays import Array, Bools, Floats, Ints
from protsvm.base.runtime import parallel_map, task
from protsvm.gram.sparse import Blocks, Rivals, symmetric
from protsvm.hits.graph import Edges
from protsvm.score.evidence import FamilyStatistics
from protsvm.svm.mercer import ridge_for
from protsvm.svm.solver import Solution, Solver, SVMSet, gathered
from protsvm.svm.weights import signed_limits
from protsvm.train.training_set import TrainingSet

_RIVALS = 16
LOCAL_RIDGE = 0.5  # from 0 to 0.8, cross-validation hardly differs
_MOST_MEASURED = 48  # members of a family, for its statistics
_ANY_WEIGHT = 1e12


class Learned(NamedTuple):
    """The SVMs of some families, and the statistics of those families."""

    svms: SVMSet
    families: FamilyStatistics

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The families of all the parts, in order."""
        svms, families = zip(*parts, strict=True)
        columns = map(np.concatenate, zip(*families, strict=True))
        return cls(SVMSet.join(svms), FamilyStatistics(*columns))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], count: int, size: int) -> Self:
        """Check and take the :meth:`arrays` of ``count`` families among ``size`` sequences."""
        svms = SVMSet.from_arrays(section(arrays, "svm"), count, size)
        return cls(svms, FamilyStatistics.from_arrays(section(arrays, "families"), count))

    def arrays(self) -> dict[str, Array]:
        """The content, for a file."""
        return prefixed(self.svms.arrays(), "svm") | prefixed(self.families._asdict(), "families")


class Costs(NamedTuple):
    """How a problem is weighted, and how closely it is solved."""

    C: float
    balanced: bool
    tolerance: float


class _Problem(NamedTuple):
    sequences: Ints
    """Those of the matrix's rows. It may have one more row, for the origin."""
    gram: Any
    solver: Solver


class Problems(Protocol):
    """A source of problems."""

    ridge: float
    """What is added to the diagonal of an indefinite matrix."""

    def around(self, members: Ints) -> _Problem:
        """The matrix for a family of which the SVM sees these members."""


class WholeProblems:
    """All the families share one matrix."""

    def __init__(self, gram: Floats, definite: bool, one_family: bool) -> None:
        size = len(gram)
        self.ridge = 0.0 if definite else ridge_for(gram)
        if one_family:
            gram = np.pad(gram, (0, 1))
            gram[np.diag_indices(size)] += self.ridge
        self._all = _Problem(np.arange(size), gram, Solver(gram, 0 if one_family else self.ridge))

    def around(self, members: Ints) -> _Problem:
        """See :class:`Problems`."""
        return self._all


class LocalProblems:
    """Each family has the part of a neighbour graph that lies around its representatives."""

    def __init__(self, edges: Edges, training_set: TrainingSet, ridge: float = LOCAL_RIDGE) -> None:
        size, chosen = len(training_set.data), training_set.clusters.representatives
        matrix = symmetric(edges, size, chosen)
        self.ridge = ridge
        matrix.data[matrix.indices == np.repeat(np.arange(size), np.diff(matrix.indptr))] += (
            self.ridge
        )
        self._blocks = Blocks(matrix)
        self.rivals = Rivals(edges, training_set.data.labels.set_numbers, _RIVALS)
        self._representative_of = training_set.clusters.representative_of

    def around(self, members: Ints) -> _Problem:
        """See :class:`Problems`."""
        own = members[self._representative_of[members] == members]
        chosen = np.union1d(own, self.rivals.of(own))
        gram = self._blocks.with_origin(chosen)
        return _Problem(chosen, gram, Solver(gram))


def learn(
    problems: Problems,
    training_set: TrainingSet,
    families: Sequence[int],
    seen: Bools,
    costs: Costs,
) -> Learned:
    """Train the SVMs of some families on the sequences that are ``seen``."""
    labels, cluster_of = training_set.data.labels, training_set.clusters.representative_of
    seen_clusters = int(seen[training_set.clusters.representatives].sum())

    def one(family: int) -> tuple[Solution, tuple[float, ...]]:
        members = labels.members(family)
        members = members[seen[members]]
        if not len(members):
            return Solution(members, np.zeros(0), -1.0, True), (0, 0, 0.0, 0.0, 0.0, 0.0)
        sequences, gram, solver = problems.around(members)
        positive, used = np.isin(sequences, members), seen[sequences]
        if relatives := training_set.tree.relatives(family):
            used &= positive | ~np.isin(
                sequences, np.concatenate([*map(labels.members, relatives)])
            )
        has_origin = gram.shape[0] > len(sequences)
        # The origin stands for the sequences that are left out, so those count in the balance.
        total = max(seen_clusters, 2 * int(positive.sum())) if has_origin else None
        limits = signed_limits(positive, costs.C * used, costs.balanced, total)
        found = solver.solve(np.append(limits, [-_ANY_WEIGHT] * has_origin), costs.tolerance)
        real = found.support < len(sequences)
        found = found._replace(
            support=sequences[found.support[real]], coefficients=found.coefficients[real]
        )
        closeness = _closeness(gram, positive, used, cluster_of[sequences])
        clusters = len(np.unique(cluster_of[members]))
        # On the margin, a member scores 1, of which its cluster's coefficients give this much.
        itself = np.maximum(found.coefficients, 0).sum() * (1 + problems.ridge) / clusters
        return found, (len(members), clusters, *closeness, 1 - itself)

    results = []
    with task("Training SVMs", len(families)) as advance:
        for result in parallel_map(one, families):
            results.append(result)
            advance(1)
    solutions, statistics = zip(*results, strict=True)
    return Learned(
        gathered(solutions), FamilyStatistics(*map(np.array, zip(*statistics, strict=True)))
    )


def _closeness(gram: Any, positive: Bools, used: Bools, clusters: Ints) -> tuple[float, ...]:
    """How near one member of each cluster is to other clusters of the family, and to the rest."""
    members = np.flatnonzero(positive)
    members = members[np.unique(clusters[members], return_index=True)[1]]
    members = members[:: len(members) // _MOST_MEASURED + 1]
    if not len(members):
        return 0.0, 0.0, 0.0
    rows = gram[members] if isinstance(gram, np.ndarray) else gram[members].toarray()
    rows = rows[:, : len(clusters)]
    own, apart = rows[:, positive], clusters[members, None] != clusters[positive]
    inside = own.max(axis=1, initial=0, where=apart)
    outside = rows.max(axis=1, initial=0, where=used & ~positive)
    typical = float(np.median(own[apart])) if apart.any() else 0.0
    return float(inside.mean()), float(outside.mean()), typical
