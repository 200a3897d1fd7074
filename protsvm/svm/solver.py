"""Many two-class SVMs on one Gram matrix."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from protsvm.base.archive import stored, stored_indices, stored_starts
from protsvm.base.arrays import Array, Floats, Ints
from protsvm.base.errors import UsageError
from protsvm.base.runtime import stop_flag, tracked_map, warn
from protsvm.svm import _apply, _smo

TOLERANCE = 1e-3
MAX_STEPS = 10_000_000
MAX_C = 1e9

_Problem = TypeVar("_Problem")


@dataclass(frozen=True)
class SVMSet:
    """Trained SVMs. Number ``i`` has entries ``starts[i]:starts[i + 1]`` of the next two arrays."""

    starts: Ints
    support: Ints
    coefficients: Floats
    """y * alpha for each support vector."""
    biases: Floats

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """All the SVMs of ``parts``, in order."""
        sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
        return cls(
            np.cumsum(sizes, dtype=np.int64),
            np.concatenate([part.support for part in parts]),
            np.concatenate([part.coefficients for part in parts]),
            np.concatenate([part.biases for part in parts]),
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], count: int, size: int) -> Self:
        """Check and take the :meth:`arrays` of ``count`` SVMs on ``size`` sequences."""
        support = stored_indices(arrays, "support", np.int32, size)
        return cls(
            stored_starts(arrays, "starts", count, len(support)),
            support,
            stored(arrays, "coefficients", np.float64, len(support)),
            stored(arrays, "biases", np.float64, count),
        )

    def arrays(self) -> dict[str, Array]:
        """The content, for a file."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.biases)

    def part(self, start: int, stop: int) -> "SVMSet":
        """SVMs ``start:stop``."""
        entries = slice(self.starts[start], self.starts[stop])
        return SVMSet(
            self.starts[start : stop + 1] - self.starts[start],
            self.support[entries],
            self.coefficients[entries],
            self.biases[start:stop],
        )

    def weights(self, svm: int, size: int) -> Floats:
        """One SVM's coefficient for each of the ``size`` training sequences."""
        one, dense = self.part(svm, svm + 1), np.zeros(size)
        dense[one.support] = one.coefficients
        return dense

    def decide(self, rows: Floats) -> Floats:
        """Decision values, a column for each SVM, from kernel rows against the training set."""
        rows = np.ascontiguousarray(rows, np.float32)
        return _apply.decision_values(
            rows, self.starts, self.support, self.coefficients, self.biases
        )

    def by_column(self, size: int) -> tuple[Ints, Ints, Floats]:
        """For each of ``size`` training sequences: bounds, its SVMs, and its coefficients there."""
        return _apply.by_column(self.starts, self.support, self.coefficients, size)


class Solution(NamedTuple):
    """One SVM."""

    support: Ints
    coefficients: Floats
    bias: float
    converged: bool
    steps: int = 0


class Solver:
    """Solves problems on one symmetric float32 matrix, dense or CSR. Threads may share it."""

    def __init__(self, gram: Any, ridge: float = 0) -> None:
        self._matrix, self._local = _smo.Gram(gram, ridge), threading.local()
        self._capacity = min(max(gram.shape[0] // 128, 64), 1024)

    def solve(self, limits: Floats, tolerance: float, max_steps: int = MAX_STEPS) -> Solution:
        """``limits`` is +C for each positive, -C for each negative and 0 for the rest."""
        if not hasattr(self._local, "room"):
            self._local.room = _smo.Solver(self._matrix, self._capacity)
        dense, bias, converged, steps = self._local.room.solve(
            limits, tolerance, max_steps, stop_flag()
        )
        support = np.flatnonzero(dense).astype(np.int32)
        return Solution(support, dense[support], bias, converged, steps)


def check_c(C: float) -> float:
    """Check the cost of a margin violation."""
    if not 0 < C <= MAX_C:
        raise UsageError(f"C must be above 0 and at most {MAX_C:g}, not {C}")
    return float(C)


def solve(
    gram: Any,
    problems: Sequence[_Problem],
    limits: Callable[[_Problem], Floats],
    *,
    ridge: float = 0,
    tolerance: float = TOLERANCE,
    max_steps: int = MAX_STEPS,
) -> SVMSet:
    """Train an SVM for each problem.

    ``gram`` is a symmetric float32 matrix, dense or CSR, and ``ridge`` is added to its diagonal.
    ``limits(problem)`` is +C for each positive, -C for each negative and 0 for the rest.
    """
    solver = Solver(gram, ridge)
    found = tracked_map(
        lambda problem: solver.solve(limits(problem), tolerance, max_steps),
        problems,
        "Training SVMs",
    )
    return gathered(list(found))


def gathered(solutions: Sequence[Solution]) -> SVMSet:
    """The solutions as one set, with a warning if some did not converge."""
    if stuck := sum(not each.converged for each in solutions):
        warn(
            f"the solver did not converge for {stuck} of {len(solutions)} SVMs, so their scores "
            "are approximate. Lower C, or normalise the kernel."
        )
    return SVMSet(
        np.cumsum([0, *(len(each.support) for each in solutions)], dtype=np.int64),
        np.concatenate([each.support for each in solutions]).astype(np.int32),
        np.concatenate([each.coefficients for each in solutions]),
        np.array([each.bias for each in solutions]),
    )
