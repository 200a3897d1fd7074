"""What every kernel is, and the operators that combine kernels.

Inside an expression each base kernel is cosine-normalised, unless it is wrapped in ``raw``.
Nothing in between is, so that weights keep their meaning.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import ClassVar, Self

import numpy as np

from protsvm.align.aligner import Aligner
from protsvm.base.arrays import Array, Floats, Precision
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.io.encoded import SequenceInput, Sequences, encode
from protsvm.kernels.combined import CombinedIndex, Entries
from protsvm.kernels.index import Index, Statistics, inverse_root
from protsvm.kernels.memo import Memo
from protsvm.kernels.parameters import call, number

MAX_BASES = 32
HUGE = 1e30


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
    centred = False
    """True if unrelated pairs lie around zero, so that a pair that is skipped can stand as zero."""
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

    def simplified(self) -> "Kernel":
        """The same kernel once normalised, without the wrapping that normalising undoes."""
        return self

    def aligner(self) -> Aligner | None:
        """The compiled code of the first alignment in it."""
        return None

    def quickened(self) -> "Kernel":
        """A form for sets in which most pairs that are compared are close."""
        return self

    @abstractmethod
    def index(self, reference: Sequences, statistics: Iterator[Statistics] | None = None) -> Index:
        """Prepare ``reference``, which must not be empty.

        ``statistics`` are those of an earlier index of the same reference.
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
        return Sum(self, other)

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        return Product(self, other) if isinstance(other, Kernel) else Scaled(self, other)

    __rmul__ = __mul__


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

    def aligner(self) -> Aligner | None:
        return next(filter(None, (part.aligner() for part in self.parts)), None)

    def index(self, reference: Sequences, statistics: Iterator[Statistics] | None = None) -> Index:
        return CombinedIndex(self, [p.index(reference, statistics) for p in self.parts])


class Raw(Expression):
    """``raw(a)``."""

    def _operand(self, part: Kernel) -> Kernel:
        if not isinstance(part, BaseKernel):
            raise UsageError("raw() takes a base kernel, such as spectrum(3), not an expression")
        return part

    def combine(self, parts: Iterator[Entries]) -> Floats:
        return next(parts).values

    def slope(self, left: float, right: Floats) -> Floats | float:
        return 1.0

    def simplified(self) -> Kernel:
        return self.parts[0]

    def __repr__(self) -> str:
        return call("raw", self.parts[0])


class _Normalised(Raw):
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
        self._weight = number("a kernel's weight", weight, 0, HUGE, above=True)

    def combine(self, parts: Iterator[Entries]) -> Floats:
        values = next(parts).values
        values *= self._weight
        return values

    def slope(self, left: float, right: Floats) -> float:
        return self._weight

    def simplified(self) -> Kernel:
        return self.parts[0].simplified() if self.normalizable else self

    def __repr__(self) -> str:
        return f"{self._weight!r} * {_grouped(self.parts[0], Sum, Product, Scaled)}"


def _grouped(kernel: Kernel, *kinds: type) -> str:
    return f"({kernel})" if isinstance(kernel, kinds) else repr(kernel)
