"""Linear SVMs on the columns of a target, which tell its family from close rivals."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from protsvm.base.archive import stored, stored_starts
from protsvm.base.arrays import Array, Codes, Floats, Ints, bounds_of, owners_of, spans
from protsvm.io.alphabet import UNKNOWN
from protsvm.io.encoded import Sequences

CLOSE = 0.7
"""The kernel value with a rival, from which a target gets an SVM."""
LEAST_IDENTITY = 0.4
"""With the target, below which a sequence's columns mean little."""


def on_columns(sequences: Sequences, rows: Ints, places: Ints) -> Codes:
    """The residue at each place of each sequence. Where the place is -1, it is the unknown one."""
    codes: Codes = np.where(places < 0, UNKNOWN, sequences.codes[sequences.offsets[rows] + places])
    return codes


class ColumnSVMs(NamedTuple):
    """Target ``i`` has the entries ``starts[i]:starts[i + 1]``, which may be none."""

    starts: Ints
    columns: Ints
    weights: Array
    """For each entry, those of each residue and of none. The rivals' residues have a mean of 0."""
    biases: Floats

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], lengths: Ints) -> Self:
        """Check and take from a file those of targets with these ``lengths``."""
        columns = stored(arrays, "columns", np.int32, None)
        starts = stored_starts(arrays, "starts", len(lengths), len(columns))
        if ((columns < 0) | (columns >= lengths[owners_of(starts)])).any():
            raise ValueError("a column lies outside its target")
        weights = stored(arrays, "weights", np.float16, len(columns), UNKNOWN + 1)
        return cls(starts, columns, weights, stored(arrays, "biases", np.float64, len(lengths)))

    def terms(
        self, queries: Sequences, rows: Ints, targets: Ints, lengths: Ints, places: Ints
    ) -> tuple[Ints, Ints, Floats]:
        """The pair, the place in the query or -1, and the weight of each term of their values.

        ``places`` are from ``Aligner.project``, for targets with these ``lengths``.
        """
        entries, bounds = spans(self.starts, targets)
        pairs = owners_of(bounds)
        own = places[bounds_of(lengths)[pairs] + self.columns[entries]]
        return (
            pairs,
            own,
            self.weights[entries, on_columns(queries, rows[pairs], own)].astype(float),
        )
