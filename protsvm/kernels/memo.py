"""Kernel values that are looked up, not computed again."""

from typing import Self

import numpy as np

from protsvm.base.arrays import Floats, Ints, Precision
from protsvm.io.encoded import Sequences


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
