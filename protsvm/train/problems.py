"""Each family's two-class problem, on a whole Gram matrix or on a part of a neighbour graph.

In a *local* problem, the negatives are only the members' closest non-members. One point at the
origin, which may bear any weight, stands for all the unrelated sequences, whose centred kernel
values lie around zero. The same point is the only negative of a model with one family.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from protsvm.base.arrays import Bools, Floats, Ints
from protsvm.base.runtime import tracked_map
from protsvm.gram.sparse import Blocks, Rivals, symmetric
from protsvm.hits.graph import Edges
from protsvm.io.labels import Labels
from protsvm.score.tree import Tree
from protsvm.svm.mercer import ridge_for
from protsvm.svm.solver import Solution, Solver, SVMSet, gathered
from protsvm.svm.weights import signed_limits

LOCAL_RIDGE = 0.5

_RIVALS = 16
_ANY_WEIGHT = 1e12


class Costs(NamedTuple):
    """How a problem is weighted, and how closely it is solved."""

    C: float
    balanced: bool
    tolerance: float


class Problems(ABC):
    """The problems on points with some labels. ``ridge`` is added to the matrix's diagonal."""

    def __init__(self, labels: Labels, ridge: float) -> None:
        self._labels, self._tree, self.ridge = labels, Tree(labels), ridge

    @abstractmethod
    def _around(self, members: Ints) -> tuple[Ints, Solver, bool]:
        """The points of a family's matrix, its solver, and whether the origin follows them."""

    def learn(self, families: Sequence[int], seen: Bools, costs: Costs) -> SVMSet:
        """Train the SVMs of some families on the points that are ``seen``."""
        labels, count = self._labels, int(seen.sum())

        def one(family: int) -> Solution:
            members = labels.members(family)
            if not len(members := members[seen[members]]):
                return Solution(members, np.zeros(0), -1.0, True)
            points, solver, has_origin = self._around(members)
            positive, used = labels.holds(points, np.array(family)), seen[points]
            if relatives := self._tree.relatives(family):
                used &= positive | ~np.isin(
                    points, np.concatenate([*map(labels.members, relatives)])
                )
            # The origin stands for the sequences that are left out, so those count in the balance.
            total = max(count, 2 * len(members)) if has_origin else None
            limits = signed_limits(positive, costs.C * used, costs.balanced, total)
            found = solver.solve(np.append(limits, [-_ANY_WEIGHT] * has_origin), costs.tolerance)
            real = found.support < len(points)
            return found._replace(
                support=points[found.support[real]], coefficients=found.coefficients[real]
            )

        return gathered(list(tracked_map(one, families, "Training SVMs")))


class WholeProblems(Problems):
    """All the families share one matrix."""

    def __init__(self, gram: Floats, labels: Labels, definite: bool) -> None:
        super().__init__(labels, 0.0 if definite else ridge_for(gram))
        alone = bool(np.count_nonzero(~self._tree.inner) == 1)
        if alone:
            gram = np.pad(gram, (0, 1))
            gram[np.diag_indices(len(labels))] += self.ridge
        self._all = np.arange(len(labels)), Solver(gram, 0 if alone else self.ridge), alone

    def _around(self, members: Ints) -> tuple[Ints, Solver, bool]:
        return self._all


class LocalProblems(Problems):
    """Each family has the part of a neighbour graph that lies around its members."""

    def __init__(self, edges: Edges, labels: Labels, ridge: float = LOCAL_RIDGE) -> None:
        super().__init__(labels, ridge)
        self._blocks = Blocks(symmetric(edges, len(labels), 1 + ridge))
        self._rivals = Rivals(edges, labels.set_numbers, _RIVALS)

    def _around(self, members: Ints) -> tuple[Ints, Solver, bool]:
        chosen = np.union1d(members, self._rivals.of(members))
        return chosen, Solver(self._blocks.with_origin(chosen)), True
