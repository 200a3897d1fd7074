"""A reference set, prepared once, against which many queries are scored."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from protsvm.base.arrays import Array, Floats, Ints, Precision
from protsvm.base.errors import ProtsvmError
from protsvm.base.runtime import for_blocks
from protsvm.io.encoded import Sequences
from protsvm.kernels import _matrix

Statistics: TypeAlias = dict[str, Array]
"""What a base kernel works out about each sequence by itself: arrays with a row for each."""

COMPARING = "Comparing sequences"


class Rows(NamedTuple):
    """Kernel values, a row for each query, and each query's value against itself."""

    values: Floats
    diagonal: Floats


class Counting(Protocol):
    """What a k-mer kernel, bound to a reference set, can do without a kernel row."""

    def chance(
        self, queries: Sequences, diagonal: Floats, targets: Ints, weights: Floats
    ) -> Floats:
        """The weighted sum of normalised values to expect if all the sequences were shuffled."""

    def fold(self, weights: Floats) -> Callable[[Sequences], Rows] | None:
        """A quick way to the normalised values times ``weights``, if there is room for one."""


class Index(ABC):
    """A kernel bound to a reference set. Its values are raw; :meth:`compare` normalises them."""

    reference: Sequences
    diagonal: Floats
    """Each reference sequence against itself."""
    normalizable = True
    """As the kernel is."""

    @abstractmethod
    def rows(self, queries: Sequences, precision: Precision) -> Rows:
        """The queries against the reference."""

    def lower(self, precision: Precision) -> Floats:
        """The reference against itself. Entries above the diagonal may be anything finite."""
        return self.rows(self.reference, precision).values

    def statistics(self) -> Iterator[Statistics]:
        """For each base kernel, what a model stores so as not to work it out again."""
        yield {"diagonal": self.diagonal}

    def screened(self, queries: Sequences, promising: Ints, precision: Precision) -> Rows:
        """:meth:`rows`, but an alignment is zero outside each query's ``promising`` targets."""
        return self.rows(queries, precision)

    @property
    def counting(self) -> Counting | None:
        """This index, if it is that of a k-mer kernel alone."""
        return None

    def attribute(self, query: Sequences, weights: Floats) -> Floats | None:
        """Split a weighted sum of one query's values by residue (row 0) and by window (row 1).

        ``None`` if the kernel is no sum over windows.
        """
        return None

    @cached_property
    def scales(self) -> Floats:
        """The reference's factors of cosine normalisation."""
        return inverse_root(self.diagonal)

    def compare(
        self,
        queries: Sequences,
        precision: Precision,
        normalize: bool,
        promising: Ints | None = None,
    ) -> Rows:
        """The queries against the reference. ``promising`` is as for :meth:`screened`."""
        values, diagonal = rows = (
            self.rows(queries, precision)
            if promising is None
            else self.screened(queries, promising, precision)
        )
        _require_finite(diagonal, self.diagonal, precision=precision)
        if normalize:
            left, right = inverse_root(diagonal), inverse_root(self.diagonal)

            def scale(start: int, stop: int) -> None:
                _matrix.scale(values[start:stop], left[start:stop], right)

            for_blocks(scale, len(values), 256, "Normalising")
        return rows

    def square(self, precision: Precision, normalize: bool) -> Floats:
        """The reference against itself, exactly symmetric."""
        _require_finite(self.diagonal, precision=precision)
        values = self.lower(precision)
        mirror(values, inverse_root(self.diagonal) if normalize else np.ones(len(values)))
        return values


def mirror(values: Floats, factors: Floats) -> None:
    """Scale the lower triangle's rows and columns by ``factors``, and copy it into the upper."""
    for_blocks(
        lambda start, stop: _matrix.mirror(values, factors, start, stop),
        len(values),
        128,
        "Normalising",
    )


def inverse_root(diagonal: Floats) -> Floats:
    """The factors of cosine normalisation. A sequence that the kernel cannot see gets 0."""
    return np.divide(1, np.sqrt(np.abs(diagonal)), out=np.zeros(diagonal.shape), where=diagonal > 0)


def _require_finite(*diagonals: Floats, precision: Precision) -> None:
    if not all((np.abs(each) < np.finfo(precision).max).all() for each in diagonals):
        raise ProtsvmError(
            "the kernel's values overflow. Lower the degree or the weights, or leave out raw()."
        )
