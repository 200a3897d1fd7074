"""Kernels that the user supplies: a function, a weight for each sequence, or a finished matrix."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from protsvm.base.arrays import Floats, Precision
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.io.encoded import Sequences
from protsvm.kernels.algebra import raw
from protsvm.kernels.base import BaseKernel, Kernel
from protsvm.kernels.index import Index, Rows, Statistics
from protsvm.kernels.memo import Memo
from protsvm.kernels.parameters import call


def custom(function: Callable[[str, str], float]) -> Kernel:
    """Your own kernel: ``function(x, y)`` takes two sequences and gives their value.

    It must be symmetric. A model that uses it cannot be saved, since a model holds no code.

    >>> shared_letters = custom(lambda x, y: len(set(x) & set(y)))
    >>> shared_letters.gram(["ACD"], ["CDEF"], normalize=False)
    array([[2.]])
    """
    return _Function(function)


def weighted(a: Kernel, function: Callable[[str], float]) -> Kernel:
    """f(x) f(y) a(x, y), where f is ``function``.

    Normalising undoes a positive weight, so use this inside a sum or with ``normalize=False``.
    """
    return a * raw(_Weight(function))


class _External(BaseKernel):
    """A kernel of which protsvm knows only the values."""

    definite = False
    storable = False

    def values(self, x: Sequences, y: Sequences) -> Floats:
        raise NotImplementedError

    def own_values(self, x: Sequences) -> Floats:
        return np.array(
            [self.values(one, one)[0, 0] for one in (x.take([i]) for i in range(len(x)))]
        )

    def seconds(self, residues: int, count: int) -> float:
        return 1e-5 * count**2

    def index(self, reference: Sequences, statistics: Iterator[Statistics] | None = None) -> Index:
        return _ExternalIndex(self, reference)


class _ExternalIndex(Index):
    def __init__(self, kernel: _External, reference: Sequences) -> None:
        self.kernel, self.reference = kernel, reference
        self.normalizable = kernel.normalizable
        self.diagonal = kernel.own_values(reference).astype(np.float64)

    def rows(self, queries: Sequences, precision: Precision) -> Rows:
        values = self.kernel.values(queries, self.reference).astype(precision, copy=False)
        if not np.isfinite(values).all():
            raise ProtsvmError(f"{self.kernel} gave NaN or infinity")
        return Rows(values, self.kernel.own_values(queries).astype(np.float64))


class _Function(_External):
    def __init__(self, function: Callable[..., float]) -> None:
        if not callable(function):
            raise UsageError("expected a Python function")
        self.function = function

    def __repr__(self) -> str:
        return f"custom({getattr(self.function, '__name__', 'function')})"

    def values(self, x: Sequences, y: Sequences) -> Floats:
        columns = y.strings()
        return np.array([[self.function(a, b) for b in columns] for a in x.strings()], np.float64)


class _Weight(_Function):
    definite = True

    def values(self, x: Sequences, y: Sequences) -> Floats:
        left, right = ([float(self.function(text)) for text in each.strings()] for each in (x, y))
        return np.outer(left, right)


class Precomputed(_External):
    """A matrix computed elsewhere, with a row for each sequence of ``pool``. It is not scaled."""

    normalizable = False
    closed = True

    def __init__(self, name: str, pool: Sequences, matrix: Any) -> None:
        self._name = name
        self.memo = Memo(pool, matrix)

    def __repr__(self) -> str:
        return call("precomputed", self._name)

    def values(self, x: Sequences, y: Sequences) -> Floats:
        assert self.memo is not None
        rows, columns = self.memo.find(x), self.memo.find(y)
        assert rows is not None
        assert columns is not None
        return self.memo.block(rows, columns, np.float32)
