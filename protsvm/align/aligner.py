"""The compiled alignment code, behind an interface of sequences."""

import math
import os

import numpy as np

from protsvm.align import _align
from protsvm.align.pairwise import Alignment
from protsvm.base.arrays import Codes, Float32s, Floats, Ints
from protsvm.base.errors import UsageError
from protsvm.base.runtime import stop_flag
from protsvm.io.encoded import Sequences

MAX_STEP = 20
"""Of beta times any one score or cost. It keeps a tile of the table within double precision."""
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


class Aligner:
    """A substitution matrix and gap costs, on the compiled code. It uses one thread.

    A pair's score is log(1 + the sum of exp(beta * score) over all its local alignments) / beta.
    With no ``beta``, it is that of the best alignment, under scores rounded to whole numbers.
    """

    def __init__(self, scores: Floats, open: float, extend: float, beta: float | None) -> None:
        scores = np.pad(scores, (0, 1), constant_values=_UNKNOWN_SCORE)
        self._summing, scale = beta is not None, beta or 0.5
        largest = scale * np.abs(scores).max()
        if largest > 3 * MAX_STEP:
            raise UsageError(f"beta times a score of the matrix must stay below {3 * MAX_STEP}")
        # A step to the next cell changes a sum by at most exp(step), and a tile must span less
        # than the range of a double.
        step = scale * (max(scores.max(), 0) + extend) + math.log(4)
        tile = int(np.clip((620 - scale * open - largest) / (2 * step) // 4 * 4, 4, 64))
        self._core = _align.Aligner(scores, open, extend, beta, tile, vector_path())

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
        for i, place in () if self._summing else np.argwhere(np.isinf(scores)):
            scores[i, place] = self.trace(queries[i], reference[targets[i, place]]).score
        return scores

    def against_themselves(self, sequences: Sequences) -> Floats:
        """Each sequence's plain score with itself."""
        if self._summing:
            return self.align(sequences, sequences, np.arange(len(sequences))[:, None])[:, 0]
        return self._core.own_best(sequences.codes, sequences.offsets)

    def against_all(self, queries: Sequences, reference: Sequences) -> Float32s:
        """Plain scores against a few sequences of about one length."""
        return self.align(queries, reference, each_row(np.arange(len(reference)), len(queries)))

    def screen(self, queries: Sequences, panel: _align.Panel, first: int | None = None) -> Codes:
        """Each query's best ungapped score against a panel, or against its ``first`` few."""
        count = panel.count if first is None else first
        return self._core.screen(queries.codes, queries.offsets, panel, count, stop_flag())

    def trace(self, query: Codes, target: Codes) -> Alignment:
        """The best local alignment of one pair, scored in whole numbers."""
        return Alignment(query, target, *self._core.trace(query, target, stop_flag()))


def panel_of(sequences: Sequences, order: Ints | None = None) -> _align.Panel:
    """Sequences laid out for the prefilter, in the order given."""
    order = np.arange(len(sequences)) if order is None else order
    return _align.Panel(sequences.codes, sequences.offsets, order.astype(np.int32))


def each_row(targets: Ints, count: int) -> Ints:
    """The same targets for each of ``count`` queries."""
    return np.broadcast_to(targets, (count, len(targets)))
