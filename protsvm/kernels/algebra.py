"""Kernels made from kernels, entry by entry.

Inside an expression each base kernel is cosine-normalised, unless it is wrapped in ``raw``.
Nothing in between is, so that weights keep their meaning.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from protsvm.arrays import Floats, Ints
from protsvm.errors import UsageError
from protsvm.kernels.base import BaseKernel, Kernel, call, number, whole
from protsvm.kernels.index import Index, Match, Precision, Rows, Traits, inverse_root
from protsvm.sequences.encoded import Sequences

MAX_BASES = 32
_HUGE = 1e30


class Entries(NamedTuple):
    """k(x, y), with k(x, x) and k(y, y) in shapes that broadcast against it."""

    values: Floats
    left: Floats
    right: Floats


class Expression(Kernel):
    """A function of the values of its parts."""

    def __init__(self, *parts: Kernel) -> None:
        if not all(isinstance(part, Kernel) for part in parts):
            raise UsageError("expected a kernel, such as spectrum(3)")
        self.parts = [self._operand(part) for part in parts]
        if sum(1 for _ in self.bases()) > MAX_BASES:
            raise UsageError(f"a kernel can have at most {MAX_BASES} base kernels")
        self.normalizable = all(part.normalizable for part in parts)
        self.definite = all(part.definite for part in parts)
        self.min_length = max(part.min_length for part in parts)

    def _operand(self, part: Kernel) -> Kernel:
        return _Normalised(part) if isinstance(part, BaseKernel) else part

    @abstractmethod
    def combine(self, parts: Iterator[Entries]) -> Floats:
        """This kernel's values. It may overwrite the values of the parts."""

    def slope(self, left: float, right: Floats) -> Floats | float | None:
        """The factor on each part's values if this kernel is linear in them, else ``None``."""
        return None

    def bases(self) -> Iterator[BaseKernel]:
        for part in self.parts:
            yield from part.bases()

    def index(
        self,
        reference: Sequences,
        candidates: int | None = None,
        traits: Iterator[Traits] | None = None,
    ) -> Index:
        return _ExpressionIndex(self, [p.index(reference, candidates, traits) for p in self.parts])


class _ExpressionIndex(Index):
    def __init__(self, kernel: Expression, parts: list[Index]) -> None:
        self.kernel, self.parts, self.reference = kernel, parts, parts[0].reference
        self.diagonal = self._diagonal([part.diagonal for part in parts])

    def rows(self, queries: Sequences, precision: Precision) -> Rows:
        diagonals = []

        def entries(part: Index) -> Entries:
            values, diagonal = part.rows(queries, precision)
            diagonals.append(diagonal)
            return Entries(values, diagonal[:, None], part.diagonal)

        return Rows(self._combine(map(entries, self.parts)), self._diagonal(diagonals))

    def lower(self, precision: Precision) -> Floats:
        return self._combine(
            Entries(part.lower(precision), part.diagonal[:, None], part.diagonal)
            for part in self.parts
        )

    def traits(self) -> Iterator[Traits]:
        for part in self.parts:
            yield from part.traits()

    def bases(self) -> Iterator[Index]:
        for part in self.parts:
            yield from part.bases()

    def match(self, queries: Sequences, targets: Ints, rows: Rows | None) -> Match | None:
        found = (part.match(queries, targets, None) for part in self.parts)
        return next((each for each in found if each is not None), None)

    def attribute(self, query: Sequences, weights: Floats) -> Floats | None:
        total = np.zeros((2, len(query.codes)))
        for part in self.parts:
            slope = self.kernel.slope(part.rows(query, np.float64).diagonal[0], part.diagonal)
            if slope is None or (share := part.attribute(query, weights * slope)) is None:
                return None
            total += share
        return total

    def _diagonal(self, diagonals: Sequence[Floats]) -> Floats:
        return self._combine(Entries(each.copy(), each, each) for each in diagonals)

    def _combine(self, parts: Iterator[Entries]) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):  # the diagonal is checked for overflow
            return self.kernel.combine(parts)


class _Raw(Expression):
    def _operand(self, part: Kernel) -> Kernel:
        if not isinstance(part, BaseKernel):
            raise UsageError("raw() takes a base kernel, such as spectrum(3), not an expression")
        return part

    def combine(self, parts: Iterator[Entries]) -> Floats:
        return next(parts).values

    def slope(self, left: float, right: Floats) -> Floats | float:
        return 1.0

    def __repr__(self) -> str:
        return call("raw", self.parts[0])


class _Normalised(_Raw):
    def combine(self, parts: Iterator[Entries]) -> Floats:
        values, left, right = next(parts)
        values *= inverse_root(left)
        values *= inverse_root(right)
        return values

    def slope(self, left: float, right: Floats) -> Floats:
        return inverse_root(np.array([left])) * inverse_root(right)

    def __repr__(self) -> str:
        return repr(self.parts[0])


class Sum(Expression):
    """``a + b``."""

    def combine(self, parts: Iterator[Entries]) -> Floats:
        values = next(parts).values
        values += next(parts).values
        return values

    def slope(self, left: float, right: Floats) -> float:
        return 1.0

    def __repr__(self) -> str:
        return f"{self.parts[0]} + {_grouped(self.parts[1], Sum)}"


class Product(Expression):
    """``a * b``."""

    def combine(self, parts: Iterator[Entries]) -> Floats:
        values = next(parts).values
        values *= next(parts).values
        return values

    def __repr__(self) -> str:
        return f"{_grouped(self.parts[0], Sum)} * {_grouped(self.parts[1], Sum, Product, Scaled)}"


class Scaled(Expression):
    """``0.3 * a``."""

    def __init__(self, part: Kernel, weight: float) -> None:
        super().__init__(part)
        self._weight = number("a kernel's weight", weight, 0, _HUGE, above=True)

    def combine(self, parts: Iterator[Entries]) -> Floats:
        values = next(parts).values
        values *= self._weight
        return values

    def slope(self, left: float, right: Floats) -> float:
        return self._weight

    def __repr__(self) -> str:
        return f"{self._weight!r} * {_grouped(self.parts[0], Sum, Product, Scaled)}"


def _grouped(kernel: Kernel, *kinds: type) -> str:
    return f"({kernel})" if isinstance(kernel, kinds) else repr(kernel)


class _Poly(Expression):
    def __init__(self, part: Kernel, degree: int, c: float) -> None:
        super().__init__(part)
        self._degree, self._c = whole("degree", degree, 1, 100), number("c", c, -_HUGE, _HUGE)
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
        self._gamma = number("gamma", gamma, 0, _HUGE, above=True)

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
        self._kappa = number("kappa", kappa, 0, _HUGE, above=True)
        self._c = number("c", c, -_HUGE, _HUGE)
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
    return _Raw(a)


def poly(a: Kernel, degree: int = 2, c: float = 1) -> Kernel:
    """(a + c) ** degree."""
    return _Poly(a, degree, c)


def rbf(a: Kernel, gamma: float = 1) -> Kernel:
    """exp(-gamma * (a(x, x) + a(y, y) - 2 * a(x, y)))."""
    return _Rbf(a, gamma)


def sigmoid(a: Kernel, kappa: float = 1, c: float = 0) -> Kernel:
    """tanh(kappa * a + c). It need not be positive semidefinite, and is never normalised."""
    return _Sigmoid(a, kappa, c)
