"""The kernel of ``--sensitive``: a local alignment of residue vectors, and a Gaussian on points.

A pair of residues scores the cosine of their vectors, less 0.08, plus 0.04 of BLOSUM62. The best
alignment's score, less what chance gives two domains of those lengths, is normalised by the score
of a perfect match. Pairs that are not compared stand as zero.
"""

from collections.abc import Mapping
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np

from protsvm.align.matrices import blosum62
from protsvm.base.archive import stored_indices
from protsvm.base.arrays import Array, Bools, Codes, Float32s, Floats, Ints, spans
from protsvm.base.runtime import stop_flag
from protsvm.io.alphabet import UNKNOWN
from protsvm.io.encoded import Sequences
from protsvm.kernels.embedding import _steps, inference, summary
from protsvm.kernels.embedding.summary import Summaries

CANDIDATES = 64

_UNIT = summary.RADIUS**2  # the dot product of two equal vectors
_GAP_COSTS = 1.2 * _UNIT, 0.08 * _UNIT
_PERFECT = 1.12  # a residue's usual score with itself
_POINT_SHARE, _POINT_SHARPNESS = 0.2, 6
_POINT_STEPS = 1024  # whole numbers make the products of points exact, in any order of summing
_RESIDUES_PER_SECOND = {"int8": 4500, "float32": 1800, "gpu": 20_000}


class Matches(NamedTuple):
    """Of each query with a row of targets. An empty place has zeros."""

    values: Float32s
    """The kernel's."""
    scores: Floats
    """Of the alignment."""
    excess: Floats
    """The score over what chance gives."""
    likeness: Floats
    """The cosine of the points."""


class Span(NamedTuple):
    """Where a pair aligns. Starts count from 0, and a stop is the place after the last residue."""

    score: float
    start: int
    stop: int
    target_start: int
    target_stop: int


def seconds_for(residues: int) -> float:
    """To embed so many on one core, roughly."""
    return residues / _RESIDUES_PER_SECOND[inference.arithmetic()]


class Embedded:
    """Sequences with their summaries."""

    def __init__(self, sequences: Sequences, summaries: Summaries) -> None:
        self.sequences, self.summaries = sequences, summaries
        self.points = np.rint(summaries.points.astype(np.float32) * _POINT_STEPS)

    def residues(self, i: int) -> tuple[Array, Codes]:
        """One sequence's vectors and codes."""
        start, stop = self.sequences.offsets[i : i + 2]
        return self.summaries.vectors[start:stop], self.sequences[i]

    def take(self, rows: Ints) -> "Embedded":
        """Some of the sequences."""
        points, vectors = self.summaries
        entries = spans(self.sequences.offsets, rows)[0]
        return Embedded(self.sequences.take(rows), Summaries(points[rows], vectors[entries]))

    def reused_for(self, sequences: Sequences) -> "Embedded":
        """Other sequences, of which only those that are neither here nor cached are embedded."""
        rows = np.array([self._rows.get(part, -1) for part in sequences.parts], np.int64)
        points = np.empty((len(sequences), summary.POINT_SIZE), np.float16)
        vectors = np.empty((len(sequences.codes), _steps.RESIDUE_BYTES), np.int8)
        held, held_residues = rows >= 0, np.repeat(rows >= 0, sequences.lengths)
        points[held], vectors[held_residues] = self.take(rows[held]).summaries
        others = sequences.take(np.flatnonzero(~held))
        points[~held], vectors[~held_residues] = summary.summarise(others, keep=True)
        return Embedded(sequences, Summaries(points, vectors))

    @cached_property
    def _rows(self) -> dict[bytes, int]:
        return {part: row for row, part in enumerate(self.sequences.parts)}


class ResidueIndex:
    """A reference of which the ``embedded`` sequences have ``summaries``. The others give zero."""

    def __init__(self, reference: Sequences, embedded: Ints, summaries: Summaries) -> None:
        self.reference, self.embedded, self.summaries = reference, embedded, summaries
        self._places = np.full(len(reference) + 1, -1)  # the last serves an empty place
        self._places[embedded] = np.arange(len(embedded))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], reference: Sequences) -> Self:
        """Check and take its :meth:`arrays`."""
        embedded = stored_indices(arrays, "embedded", np.int32, len(reference))
        return cls(reference, embedded, Summaries.from_arrays(arrays, reference.lengths[embedded]))

    def arrays(self) -> dict[str, Array]:
        """The content, for a file."""
        return {"embedded": self.embedded.astype(np.int32), **self.summaries._asdict()}

    def embed(self, queries: Sequences, *, training: bool = False) -> Embedded:
        """In ``training``, nothing is embedded twice. Other queries are not kept."""
        if training:
            return self.known.reused_for(queries)
        return Embedded(queries, summary.summarise(queries, keep=False))

    def own(self, sequences: Ints) -> Embedded:
        """Some of the reference's embedded sequences."""
        return self.known.take(self._places[sequences])

    def closest(self, queries: Embedded, count: int, allowed: Bools | None = None) -> Ints:
        """For each query, the ``count`` sequences with the nearest points, in any order."""
        with inference.one_blas_thread():
            products = queries.points @ self.known.points.T
        if allowed is not None:
            products[:, ~allowed[self.embedded]] = -np.inf
        count = min(count, len(self.embedded))
        best = np.argpartition(products, -count, axis=1)[:, -count:]
        found = np.isfinite(np.take_along_axis(products, best, axis=1))
        return np.where(found, self.embedded[best], -1).astype(np.int32)

    def match(self, queries: Embedded, targets: Ints) -> Matches:
        """Compare each query with its row of ``targets``, where -1 is an empty place."""
        known, path, places = self.known, inference.steps(), self._places[targets]
        offsets, lengths = known.sequences.offsets, known.sequences.lengths
        present = (places >= 0) & (queries.sequences.lengths[:, None] > 0)
        scores, likeness = np.zeros((2, *targets.shape))
        for i in np.flatnonzero(present.any(axis=1)).tolist():
            columns = np.flatnonzero(present[i])
            columns = columns[np.argsort(lengths[places[i, columns]])]
            row = places[i, columns]
            likeness[i, columns] = known.points[row] @ queries.points[i] / _POINT_STEPS**2
            scores[i, columns] = path.align(
                _letters(),
                *_GAP_COSTS,
                *queries.residues(i),
                known.summaries.vectors,
                known.sequences.codes,
                offsets[row],
                offsets[row + 1],
                stop_flag(),
            )
        scores /= _UNIT
        size = np.sqrt(np.maximum(queries.sequences.lengths[:, None], 1) * lengths[places])
        chance = 3.4 + 0.067 * size
        aligned = np.clip((scores - chance) / (_PERFECT * size), 0, 1)
        near = np.exp(_POINT_SHARPNESS * np.minimum(likeness - 1, 0))
        values = ((1 - _POINT_SHARE) * aligned + _POINT_SHARE * near) * present
        return Matches(values.astype(np.float32), scores, scores / chance, likeness)

    def trace(self, queries: Embedded, query: int, target: int) -> Span:
        """Where one query aligns with one embedded sequence."""
        theirs = self.known.residues(self._places[target])
        found = _steps.span(_letters(), *_GAP_COSTS, *queries.residues(query), *theirs, stop_flag())
        return Span(found[0] / _UNIT, *found[1:])

    @cached_property
    def known(self) -> Embedded:
        """The embedded sequences."""
        return Embedded(self.reference.take(self.embedded), self.summaries)


@cache
def _letters() -> Float32s:
    """What a pair of amino acids adds to the dot product, in the layout of ``simd/steps.h``."""
    scores = np.pad(blosum62(), ((0, 1), (0, 32 - UNKNOWN)), constant_values=-1)
    table: Float32s = np.rint(_UNIT * (0.04 * scores - 0.08)).astype(np.float32)
    return table
