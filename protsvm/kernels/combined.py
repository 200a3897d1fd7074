"""The index of an expression: the indexes of its parts, and a rule that combines their values."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from protsvm.base.arrays import Floats, Ints, Precision
from protsvm.io.encoded import Sequences
from protsvm.kernels.index import Index, Rows, Statistics


class Entries(NamedTuple):
    """k(x, y), with k(x, x) and k(y, y) in shapes that broadcast against it."""

    values: Floats
    left: Floats
    right: Floats


class Rule(Protocol):
    """How an expression's values follow from those of its parts."""

    normalizable: bool

    def combine(self, parts: Iterator[Entries]) -> Floats:
        """The expression's values. It may overwrite the values of the parts."""

    def slope(self, left: float, right: Floats) -> Floats | float | None:
        """The factor on each part's values if the expression is linear in them, else ``None``."""


class CombinedIndex(Index):
    """An expression bound to a reference set."""

    def __init__(self, kernel: Rule, parts: list[Index]) -> None:
        self.kernel, self.parts, self.reference = kernel, parts, parts[0].reference
        self.normalizable = kernel.normalizable
        self.diagonal = self._diagonal([part.diagonal for part in parts])

    def rows(self, queries: Sequences, precision: Precision) -> Rows:
        return self._joined(part.rows(queries, precision) for part in self.parts)

    def screened(self, queries: Sequences, promising: Ints, precision: Precision) -> Rows:
        return self._joined(part.screened(queries, promising, precision) for part in self.parts)

    def lower(self, precision: Precision) -> Floats:
        return self._combine(
            Entries(part.lower(precision), part.diagonal[:, None], part.diagonal)
            for part in self.parts
        )

    def statistics(self) -> Iterator[Statistics]:
        for part in self.parts:
            yield from part.statistics()

    def attribute(self, query: Sequences, weights: Floats) -> Floats | None:
        total = np.zeros((2, len(query.codes)))
        for part in self.parts:
            slope = self.kernel.slope(part.rows(query, np.float64).diagonal[0], part.diagonal)
            if slope is None or (share := part.attribute(query, weights * slope)) is None:
                return None
            total += share
        return total

    def _joined(self, found: Iterator[Rows]) -> Rows:
        diagonals = []

        def entries(part: Index, rows: Rows) -> Entries:
            diagonals.append(rows.diagonal)
            return Entries(rows.values, rows.diagonal[:, None], part.diagonal)

        return Rows(self._combine(map(entries, self.parts, found)), self._diagonal(diagonals))

    def _diagonal(self, diagonals: Sequence[Floats]) -> Floats:
        return self._combine(Entries(each.copy(), each, each) for each in diagonals)

    def _combine(self, parts: Iterator[Entries]) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):  # the diagonal is checked for overflow
            return self.kernel.combine(parts)
