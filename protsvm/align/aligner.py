"""The compiled alignment code, behind an interface of sequences."""

import math
import os
from functools import cache
from typing import NamedTuple

import numpy as np

from protsvm.align import _align
from protsvm.align.matrices import blosum62
from protsvm.base.arrays import Array, Bools, Codes, Float32s, Floats, Ints
from protsvm.base.errors import UsageError
from protsvm.base.runtime import stop_flag
from protsvm.io.encoded import Sequences

MAX_STEP = 20
"""Of beta times any one score or cost. It keeps a tile of the table within double precision."""
PROFILE_ROW = 32
WHOLE = 2**20
"""A band that reaches this far to either side holds any table."""
_UNKNOWN_SCORE = -1


def vector_path() -> str:
    """The instruction set in use: the fastest here, or the one that ``PROTSVM_SIMD`` names."""
    path = os.environ.get("PROTSVM_SIMD") or _align.PATHS[0]
    if path not in _align.PATHS:
        raise UsageError(f'PROTSVM_SIMD is "{path}"; this machine has {", ".join(_align.PATHS)}')
    return path


def relative_speed() -> float:
    """Of the vector path in use, roughly. AVX-512 is 1."""
    return {"avx512": 1, "avx2": 0.6, "neon": 0.4, "portable": 0.07}[vector_path()]


class Profiles(NamedTuple):
    """Profile ``i`` has the rows ``offsets[i]:offsets[i + 1]``, one for each of its columns."""

    codes: Codes
    """Each row is ``PROFILE_ROW`` signed bytes: a score for each letter, and then -128."""
    offsets: Ints

    @property
    def lengths(self) -> Ints:
        """The columns of each."""
        return np.diff(self.offsets)


class Located(NamedTuple):
    """Best local alignments. Starts count from 0, and a stop lies after the last residue."""

    score: Ints
    start: Ints
    stop: Ints
    target_start: Ints
    target_stop: Ints
    columns: Ints
    identical: Ints
    marked: Ints
    """The pairs that differ at a marked residue of the target."""
    insert_start: Ints
    """Of the stretch of the query that the target most lacks."""
    insert_stop: Ints

    @property
    def diagonals(self) -> Ints:
        """The lower and the higher of those on which each starts and stops."""
        return np.sort([self.start - self.target_start, self.stop - self.target_stop], axis=0)

    def take(self, rows: Array | slice) -> "Located":
        """Some of them."""
        return Located(*(column[rows] for column in self))

    def where(self, chosen: Array, others: "Located") -> "Located":
        """The same, with ``others`` in the ``chosen`` places."""
        table = np.array(self)
        table[:, chosen] = others
        return Located(*table)


class Aligner:
    """A substitution matrix and gap costs, on the compiled code. It uses one thread.

    A pair's score is log(1 + the sum of exp(beta * score) over all its local alignments) / beta.
    With no ``beta``, it is that of the best alignment, under scores rounded to whole numbers.
    """

    def __init__(
        self,
        scores: Floats,
        open: float,
        extend: float,
        beta: float | None,
        path: str | None = None,
    ) -> None:
        self.standard = (open, extend, beta) == (11, 1, None) and np.array_equal(scores, blosum62())
        """Whether it scores as :func:`standard_aligner` does."""
        scores = np.pad(scores, (0, 1), constant_values=_UNKNOWN_SCORE)
        self._summing, scale = beta is not None, beta or 0.5
        largest = scale * np.abs(scores).max()
        if largest > 3 * MAX_STEP:
            raise UsageError(f"beta times a score of the matrix must stay below {3 * MAX_STEP}")
        # A step to the next cell changes a sum by at most exp(step), and a tile must span less
        # than the range of a double.
        step = scale * (max(scores.max(), 0) + extend) + math.log(4)
        tile = int(np.clip((620 - scale * open - largest) / (2 * step) // 4 * 4, 4, 64))
        self._core = _align.Aligner(scores, open, extend, beta, tile, path or vector_path())

    def align(self, queries: Sequences, reference: Sequences, targets: Ints) -> Float32s:
        """Plain scores of query ``i`` against ``targets[i]``; a negative target scores 0."""
        scores = self._core.align(
            queries.codes,
            queries.offsets,
            reference.codes,
            reference.offsets,
            targets.astype(np.int32, copy=False),
            stop_flag(),
        )
        if (overflown := np.isinf(scores) & (not self._summing)).any():
            rows = np.nonzero(overflown)[0]
            scores[overflown] = self.locate(queries, reference, rows, targets[overflown]).score
        return scores

    def align_any(self, queries: Sequences, reference: Sequences, targets: Ints) -> Float32s:
        """:meth:`align` for targets in any order."""
        order = np.argsort(reference.lengths[targets].astype(np.int32), axis=1)
        scores = np.empty(targets.shape, np.float32)
        found = self.align(queries, reference, np.take_along_axis(targets, order, axis=1))
        np.put_along_axis(scores, order, found, axis=1)
        return scores

    def along_themselves(self, sequences: Sequences) -> Floats:
        """Each sequence's score with itself, without gaps."""
        return self._core.own_best(sequences.codes, sequences.offsets)

    def against_themselves(self, sequences: Sequences) -> Floats:
        """Each sequence's plain score with itself."""
        if self._summing:
            return self.align(sequences, sequences, np.arange(len(sequences))[:, None])[:, 0]
        return self.along_themselves(sequences)

    def against_all(self, queries: Sequences, reference: Sequences) -> Float32s:
        """Plain scores against a few sequences of about one length."""
        return self.align(queries, reference, each_row(np.arange(len(reference)), len(queries)))

    def screen(self, queries: Sequences, panel: _align.Panel, first: int | None = None) -> Codes:
        """Each query's best ungapped score against a panel, or against its ``first`` few."""
        count = panel.count if first is None else first
        return self._core.screen(queries.codes, queries.offsets, panel, count, stop_flag())

    def locate(
        self,
        queries: Sequences,
        reference: Sequences | Profiles,
        rows: Ints,
        targets: Ints,
        band: tuple[Ints | int, Ints | int] = (-WHOLE, WHOLE),
        marks: Bools | None = None,
        places: Ints | None = None,
    ) -> Located:
        """Align query ``rows[i]`` with ``targets[i]``, scoring in whole numbers.

        ``band`` bounds the diagonals, which are a place in the query less one in the target.
        ``marks`` has a flag for each residue of the reference.
        """
        pairs = np.empty((len(rows), 4), np.int32)
        pairs[:, 0], pairs[:, 1], pairs[:, 2], pairs[:, 3] = rows, targets, *band
        found = self._core.locate(
            queries.codes,
            queries.offsets,
            reference.codes,
            reference.offsets,
            isinstance(reference, Profiles),
            pairs,
            np.zeros(0, np.uint8) if marks is None else marks.view(np.uint8),
            np.zeros(0, np.int32) if places is None else places,
            stop_flag(),
        )
        return Located(*np.ascontiguousarray(found.T))

    def project(
        self,
        queries: Sequences,
        reference: Sequences,
        rows: Ints,
        targets: Ints,
        band: tuple[Ints | int, Ints | int] = (-WHOLE, WHOLE),
    ) -> tuple[Located, Ints]:
        """:meth:`locate`, and for each residue of each target in turn its partner's place or -1."""
        places = np.full(reference.lengths[targets].sum(), -1, np.int32)
        return self.locate(queries, reference, rows, targets, band, None, places), places


def standard_aligner() -> Aligner:
    """BLOSUM62, with gaps that cost 11 for the first residue and 1 for each further one."""
    return blosum_aligner(11, vector_path())


@cache
def blosum_aligner(open: int, path: str) -> Aligner:
    """BLOSUM62 with another cost of opening a gap, made once for each vector path."""
    return Aligner(blosum62(), open, 1, None, path)


def panel_of(targets: Sequences | Profiles, order: Ints | None = None) -> _align.Panel:
    """Targets laid out for the prefilter, in the order given."""
    order = np.arange(len(targets.lengths)) if order is None else order
    profiles = isinstance(targets, Profiles)
    return _align.Panel(targets.codes, targets.offsets, profiles, order.astype(np.int32))


def each_row(targets: Ints, count: int) -> Ints:
    """The same targets for each of ``count`` queries."""
    return np.broadcast_to(targets, (count, len(targets)))
