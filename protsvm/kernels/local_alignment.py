"""The local alignment kernel (Saigo, Vert, Ueda and Akutsu, 2004).

Its plain value is log(1 + the sum of exp(beta * score) over all local alignments) / beta.

Unrelated sequences score higher the longer they are. A fitted kernel takes that away: it stores
a background of scrambled training sequences, and subtracts from each value the two sequences'
median scores against it. Unrelated pairs then lie around zero, so a pair that the prefilter skips
can stand as zero.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from protsvm.align.aligner import MAX_STEP, Aligner, each_row, relative_speed
from protsvm.align.matrices import check_name, load_scores
from protsvm.base.archive import stored
from protsvm.base.arrays import Array, Codes, Floats, Ints, Precision
from protsvm.base.runtime import for_blocks
from protsvm.hits.null import background_of
from protsvm.io.alphabet import UNKNOWN
from protsvm.io.encoded import Sequences
from protsvm.kernels.base import BaseKernel, Kernel
from protsvm.kernels.index import COMPARING, Index, Rows, Statistics
from protsvm.kernels.parameters import call, number


class _Usual(float):
    """A beta that nobody has chosen."""


_BETA = _Usual(0.5)
_CELLS_PER_SECOND = 8e9


def alignment(
    matrix: str = "BLOSUM62",
    gap_open: float = 11,
    gap_extend: float = 1,
    beta: float | None = _BETA,
) -> Kernel:
    """The local alignment kernel.

    A gap costs ``gap_open`` for its first residue and ``gap_extend`` for each further one.
    As ``beta`` grows, the value approaches the Smith-Waterman score. ``None`` gives that score
    itself, with the matrix and the costs rounded to whole numbers. A large model takes that too,
    unless ``beta`` is given.
    """
    return AlignmentKernel(matrix, gap_open, gap_extend, beta)


class AlignmentKernel(BaseKernel):
    """``alignment(...)``."""

    definite = False
    centred = True

    def __init__(self, matrix: str, gap_open: float, gap_extend: float, beta: float | None) -> None:
        self._matrix = check_name(matrix)
        self._chosen = not isinstance(beta, _Usual)
        self._beta = None if beta is None else number("beta", beta, 0.01, 10)
        scale = self._beta or _BETA
        self._open = number("gap_open", gap_open, 0, 10 * MAX_STEP / scale)
        self._extend = number("gap_extend", gap_extend, 0, MAX_STEP / scale)
        self.background: Sequences | None = None
        self.centre = 0.0
        """The median score between two background sequences."""

    def __repr__(self) -> str:
        return call(
            "alignment",
            matrix=self._matrix,
            gap_open=self._open,
            gap_extend=self._extend,
            beta=self._beta,
        )

    @cached_property
    def scores(self) -> Floats:
        """The substitution scores of the 20 residues."""
        return load_scores(self._matrix)

    def aligner(self) -> Aligner:
        """The compiled code, set up for this kernel."""
        return Aligner(self.scores, self._open, self._extend, self._beta)

    def quickened(self) -> Kernel:
        # Sums over the alignments of close pairs need doubles, and take six times as long.
        if self._chosen or (self.scores % 1).any() or self._open % 1 or self._extend % 1:
            return self
        return AlignmentKernel(self._matrix, self._open, self._extend, None)

    def learn(self, sequences: Sequences) -> None:
        background = background_of(sequences.residue_shares())
        self._set_background(background.codes.reshape(len(background), -1))

    def forget(self) -> None:
        self.background = None

    def state(self) -> dict[str, Array]:
        assert self.background is not None
        letters = self.background.codes.reshape(len(self.background), -1)
        return {"scores": self.scores, "background": letters}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.scores = stored(state, "scores", np.float64, UNKNOWN, UNKNOWN)
        letters = stored(state, "background", np.uint8, None, None)
        if not 2 <= min(letters.shape) <= max(letters.shape) <= 1000 or letters.max() > UNKNOWN:
            raise ValueError("the alignment background is not a set of sequences")
        self._set_background(letters)

    def _set_background(self, letters: Codes) -> None:
        self.background = background = Sequences.from_parts([row.tobytes() for row in letters])
        scores = self.aligner().against_all(background, background)
        self.centre = float(np.median(scores[~np.eye(len(scores), dtype=bool)]))

    def seconds(self, residues: int, count: int) -> float:
        return residues**2 / 2 / _CELLS_PER_SECOND / relative_speed() / (1 if self._beta else 2)

    def index(
        self, reference: Sequences, statistics: Iterator[Statistics] | None = None
    ) -> "AlignmentIndex":
        return AlignmentIndex(self, reference, next(statistics) if statistics else None)


class AlignmentIndex(Index):
    """Targets are aligned in order of length, so that the lanes of a vector end together."""

    def __init__(
        self, kernel: AlignmentKernel, reference: Sequences, statistics: Statistics | None
    ) -> None:
        self.kernel, self.reference = kernel, reference
        self.aligner = kernel.aligner()
        self._columns = kernel.memo.find(reference) if kernel.memo else None
        self.offsets: Floats
        """What is subtracted from the scores of each reference sequence."""
        if statistics:
            self.diagonal = stored(statistics, "diagonal", np.float64, len(reference))
            self.offsets = stored(statistics, "offsets", np.float64, len(reference))
        else:
            self.diagonal, self.offsets = self.describe(reference)

    def statistics(self) -> Iterator[Statistics]:
        yield {"diagonal": self.diagonal, "offsets": self.offsets}

    def rows(self, queries: Sequences, precision: Precision) -> Rows:
        values = np.empty((len(queries), len(self.reference)), precision)
        diagonal, offsets = self.describe(queries)

        def fill(start: int, stop: int) -> None:
            block, order = queries.take(range(start, stop)), self._order
            scores = self._plain(block, each_row(order, len(block)))
            values[start:stop, order] = scores - (offsets[start:stop, None] + self.offsets[order])

        for_blocks(fill, len(queries), 32, COMPARING)
        return Rows(values, diagonal)

    def lower(self, precision: Precision) -> Floats:
        count, order = len(self.reference), self._order
        values = np.zeros((count, count), precision)

        def fill(start: int, stop: int) -> None:
            earlier = order[order < stop]
            targets = np.where(earlier <= np.arange(start, stop)[:, None], earlier, -1)
            block = self.reference.take(range(start, stop))
            values[start:stop, earlier] = self._plain(block, targets)
            values[start:stop, :stop] -= self.offsets[start:stop, None] + self.offsets[:stop]

        for_blocks(fill, count, 32, COMPARING)
        return values

    def screened(self, queries: Sequences, promising: Ints, precision: Precision) -> Rows:
        diagonal, offsets = self.describe(queries)
        order = np.argsort(self.reference.lengths[promising], axis=1)
        targets = np.take_along_axis(promising, order, axis=1)
        scores = self._plain(queries, targets) - (offsets[:, None] + self.offsets[targets])
        values = np.zeros((len(queries), len(self.reference) + 1), precision)
        np.put_along_axis(values, targets, scores, axis=1)  # -1 goes to the spare column
        return Rows(values[:, :-1].copy(), diagonal)

    def describe(self, sequences: Sequences) -> tuple[Floats, Floats]:
        """Each sequence's value against itself, and what is subtracted from its scores."""
        diagonal, offsets = np.empty(len(sequences)), np.zeros(len(sequences))
        memo, background = self.kernel.memo, self.kernel.background

        def fill(start: int, stop: int) -> None:
            block = sequences.take(range(start, stop))
            if background is not None:
                scores = np.median(self.aligner.against_all(block, background), axis=1)
                offsets[start:stop] = scores.astype(np.float64) - self.kernel.centre / 2
            if memo and (found := memo.find(block)) is not None:
                own = memo.table.diagonal()[found]
            else:
                own = self.aligner.against_themselves(block)
            diagonal[start:stop] = own - 2 * offsets[start:stop]

        for_blocks(fill, len(sequences), 128, "Measuring the background")
        return diagonal, offsets

    def _plain(self, queries: Sequences, targets: Ints) -> Floats:
        memo = self.kernel.memo
        if not memo or self._columns is None or (found := memo.find(queries)) is None:
            return self.aligner.align(queries, self.reference, targets)
        return np.take_along_axis(memo.table[found], self._columns[targets], axis=1)

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.reference.lengths, kind="stable").astype(np.int32)
