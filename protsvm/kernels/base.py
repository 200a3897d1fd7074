"""What every kernel is, and the operators that combine kernels."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np

from protsvm.arrays import Array, Floats, Ints
from protsvm.errors import ProtsvmError, UsageError
from protsvm.kernels.index import Index, Precision, Traits
from protsvm.sequences.encoded import SequenceInput, Sequences, encode


class Kernel(ABC):
    """A similarity between sequences. Make one with :func:`parse_kernel`.

    ``gram``, ``fit``, ``str()``, ``+`` and ``*`` are public. The rest serves protsvm itself.
    """

    __array_ufunc__ = None  # lets a NumPy number scale a kernel

    normalizable = True
    """False if the kernel holds a sigmoid, whose diagonal is no squared length."""
    definite = True
    """Whether every Gram matrix is positive semidefinite by construction."""
    closed = False
    """True if the kernel knows a fixed set of sequences and can score no others."""
    min_length = 1
    """The shortest run of known residues that the kernel can see."""

    def gram(
        self, X: SequenceInput, Y: SequenceInput | None = None, normalize: bool = True
    ) -> Floats:
        """The float64 matrix of each sequence in ``X`` against each in ``Y`` (by default ``X``).

        ``normalize`` divides k(x, y) by sqrt(k(x, x) k(y, y)).

        >>> from protsvm import spectrum
        >>> spectrum(3).gram(["AKQDYYYYEI"], ["AKQIAKQYEI"], normalize=False)
        array([[3.]])
        """
        return self.matrix(encode(X), None if Y is None else encode(Y), np.float64, normalize)

    def fit(self, X: SequenceInput) -> Self:
        """Learn the kernel's state, if it has any, from training sequences."""
        sequences = encode(X)
        if not len(sequences):
            raise ProtsvmError("a kernel cannot be fitted to no sequences")
        for base in self.bases():
            base.learn(sequences)
        return self

    def matrix(
        self, x: Sequences, y: Sequences | None, precision: Precision, normalize: bool = True
    ) -> Floats:
        """:meth:`gram` for encoded sequences."""
        normalize = normalize and self.normalizable
        if not len(x) or (y is not None and not len(y)):
            return np.zeros((len(x), len(x if y is None else y)), precision)
        if y is None:
            return self.index(x).square(precision, normalize)
        return self.index(y).compare(x, precision, normalize).values

    def fitted(self, sequences: Sequences) -> Self:
        """A copy with its state learned from ``sequences``."""
        twin = copy.deepcopy(self)
        for base in twin.bases():
            base.learn(sequences)
        return twin

    @abstractmethod
    def index(
        self,
        reference: Sequences,
        candidates: int | None = None,
        traits: Iterator[Traits] | None = None,
    ) -> Index:
        """Prepare ``reference``, which must not be empty.

        With ``candidates``, a prefilter may leave all but so many values of a row at zero.
        ``traits`` are those of an earlier index of the same reference.
        """

    @abstractmethod
    def bases(self) -> Iterator["BaseKernel"]:
        """The base kernels of the expression, from left to right."""

    @abstractmethod
    def __repr__(self) -> str:
        """The spec, with every default written out."""

    def __add__(self, other: "Kernel") -> "Kernel":
        if not isinstance(other, Kernel):
            return NotImplemented
        from protsvm.kernels.algebra import Sum

        return Sum(self, other)

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        from protsvm.kernels.algebra import Product, Scaled

        return Product(self, other) if isinstance(other, Kernel) else Scaled(self, other)

    __rmul__ = __mul__


class Memo:
    """A base kernel's table for a pool of distinct sequences. Copies of the kernel share it."""

    def __init__(self, pool: Sequences, table: Floats) -> None:
        self.table = table
        self._rows = {part: row for row, part in enumerate(pool.parts)}

    def find(self, sequences: Sequences) -> Ints | None:
        """The table's row for each sequence, or ``None`` unless all are there."""
        try:
            return np.array([self._rows[part] for part in sequences.parts], np.int64)
        except KeyError:
            return None

    def block(self, rows: Ints, columns: Ints, precision: Precision) -> Floats:
        """Part of a square table."""
        values = np.empty((len(rows), len(columns)), precision)
        for target, row in zip(values, rows, strict=True):
            target[:] = self.table[row].take(columns)
        return values

    def __deepcopy__(self, memo: object) -> Self:
        return self


class BaseKernel(Kernel):
    """A kernel that reads sequences itself."""

    memo: Memo | None = None
    """Values that do not depend on the fitted state, to be looked up and not computed again."""
    pairwise_table: ClassVar[bool] = True
    """Whether the memo's table is a Gram matrix. If not, it has a vector for each sequence."""
    storable: ClassVar[bool] = True
    overhead: ClassVar[float] = 0
    """The bytes that it needs for any number of sequences, roughly."""

    def bases(self) -> Iterator["BaseKernel"]:
        yield self

    def learn(self, sequences: Sequences) -> None:
        """Set the fitted state."""

    def state(self) -> dict[str, Array]:
        """The fitted state, for a model file."""
        return {}

    def restore(self, state: Mapping[str, Array]) -> None:
        """Take a state from a model file. Raises ``ValueError`` or ``KeyError`` for a bad one."""

    def table_name(self) -> str:
        """Kernels with the same name here can share a memo."""
        return repr(self)

    def table_rows(self, pool: Sequences, start: int, stop: int) -> Floats:
        """Rows ``start:stop`` of the memo's table, at least as far as the diagonal."""
        plain = copy.copy(self)
        plain.forget()
        head = plain.index(pool.take(range(stop)))
        if start == 0:
            return head.lower(np.float32)
        return head.rows(pool.take(range(start, stop)), np.float32).values

    def forget(self) -> None:
        """Drop the fitted state."""

    @abstractmethod
    def seconds(self, residues: int, count: int) -> float:
        """A rough time for the Gram matrix of ``count`` sequences, on one core."""


def whole(name: str, value: Any, low: int, high: int) -> int:
    """Check a kernel's integer parameter."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise UsageError(f"{name} must be a whole number from {low} to {high}")
    return int(value)


def number(name: str, value: Any, low: float, high: float, *, above: bool = False) -> float:
    """Check a kernel's real parameter. With ``above``, ``low`` itself is not allowed."""
    real = isinstance(value, Real) and not isinstance(value, bool)
    found = float(value) if real and abs(value) < 1e300 else math.nan
    if not low <= found <= high or (above and found == low):
        limits = f"above {low:g} and at most" if above else f"from {low:g} to"
        raise UsageError(f"{name} must be a number {limits} {high:g}")
    return found


def call(name: str, *arguments: object, **keywords: object) -> str:
    """A spec's text for a call."""
    words = [*map(_literal, arguments), *(f"{k}={_literal(v)}" for k, v in keywords.items())]
    return f"{name}({', '.join(words)})"


def _literal(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, str) and '"' not in value and "'" not in value:
        return f'"{repr(value)[1:-1]}"'
    return repr(value)
