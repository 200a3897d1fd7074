"""Functions of a kernel, entry by entry."""

from collections.abc import Iterator

import numpy as np

from protsvm.base.arrays import Floats
from protsvm.kernels.base import HUGE, Expression, Kernel, Raw
from protsvm.kernels.combined import Entries
from protsvm.kernels.parameters import call, number, whole


class _Poly(Expression):
    def __init__(self, part: Kernel, degree: int, c: float) -> None:
        super().__init__(part)
        self._degree, self._c = whole("degree", degree, 1, 100), number("c", c, -HUGE, HUGE)
        self.definite &= self._c >= 0

    def combine(self, parts: Iterator[Entries]) -> Floats:
        values = next(parts).values
        values += self._c
        values **= self._degree
        return values

    def __repr__(self) -> str:
        return call("poly", self.parts[0], degree=self._degree, c=self._c)


class _Rbf(Expression):
    def __init__(self, part: Kernel, gamma: float) -> None:
        super().__init__(part)
        self._gamma = number("gamma", gamma, 0, HUGE, above=True)

    def combine(self, parts: Iterator[Entries]) -> Floats:
        values, left, right = next(parts)
        values *= 2
        values -= left
        values -= right
        values *= self._gamma
        return np.exp(values, out=values)

    def __repr__(self) -> str:
        return call("rbf", self.parts[0], gamma=self._gamma)


class _Sigmoid(Expression):
    def __init__(self, part: Kernel, kappa: float, c: float) -> None:
        super().__init__(part)
        self._kappa = number("kappa", kappa, 0, HUGE, above=True)
        self._c = number("c", c, -HUGE, HUGE)
        self.normalizable = self.definite = False

    def combine(self, parts: Iterator[Entries]) -> Floats:
        values = next(parts).values
        values *= self._kappa
        values += self._c
        return np.tanh(values, out=values)

    def __repr__(self) -> str:
        return call("sigmoid", self.parts[0], kappa=self._kappa, c=self._c)


def raw(a: Kernel) -> Kernel:
    """A base kernel that is not normalised inside an expression."""
    return Raw(a)


def poly(a: Kernel, degree: int = 2, c: float = 1) -> Kernel:
    """(a + c) ** degree."""
    return _Poly(a, degree, c)


def rbf(a: Kernel, gamma: float = 1) -> Kernel:
    """exp(-gamma * (a(x, x) + a(y, y) - 2 * a(x, y)))."""
    return _Rbf(a, gamma)


def sigmoid(a: Kernel, kappa: float = 1, c: float = 0) -> Kernel:
    """tanh(kappa * a + c). It need not be positive semidefinite, and is never normalised."""
    return _Sigmoid(a, kappa, c)
