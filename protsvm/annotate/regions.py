"""The stretches of a protein that are worth classifying as domains."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from protsvm.align.pairwise import Alignment
from protsvm.annotate.scorer import Scorer
from protsvm.base.arrays import Floats, Ints
from protsvm.hits.hits import CandidateSearch
from protsvm.io.encoded import Sequences
from protsvm.kernels.embedding.residues import Span

_ALIGNED = 96  # candidates for the best hit of a stretch
_SHORTEST = 25
_CHUNK = 1500
_DECOYS = 24


class Region(NamedTuple):
    """Residues ``start:stop`` of one protein."""

    protein: int
    start: int
    stop: int


class _Hit(NamedTuple):
    score: float
    core: Region
    """Where the target aligns."""
    before: int
    after: int
    """The target's residues on either side of the alignment."""


def cut(proteins: Sequences, regions: list[Region]) -> Sequences:
    """The sequence of each region."""
    return Sequences.from_parts([proteins.parts[p][start:stop] for p, start, stop in regions])


class Found(NamedTuple):
    """The best hit of one of some stretches."""

    stretch: int
    target: int
    score: float
    alignment: Alignment | Span


class Finder(ABC):
    """Finds regions of at least ``shortest`` residues, in chunks of ``size`` that ``overlap``."""

    def __init__(self, reference: Sequences, shortest: int, size: int, overlap: int) -> None:
        self._reference, self._shortest = reference, shortest
        self._size, self._overlap = size, overlap

    @abstractmethod
    def best_hits(self, stretches: Sequences) -> Iterator[Found]:
        """Those that are worth following up."""

    def regions(self, proteins: Sequences) -> list[Region]:
        """Take the best hit of each protein, then the best on either side of it, and so on.

        A stretch is dropped when it has no hit to follow up. Each hit is widened to the
        length of its target, but not into a better hit. Long proteins go in overlapping chunks, so
        that the work grows only with their length.
        """
        shortest, size, overlap = self._shortest, self._size, self._overlap
        chunks = [
            Region(protein, start, min(start + size, length))
            for protein, length in enumerate(proteins.lengths.tolist())
            for start in range(0, max(1, length - overlap), size - overlap)
        ]
        hits: list[list[_Hit]] = [[] for _ in chunks]
        waiting = list(enumerate(chunks))
        while waiting:
            stretches = cut(proteins, [region for _, region in waiting])
            left = []
            for i, target, score, found in self.best_hits(stretches):
                chunk, (protein, start, stop) = waiting[i]
                if found.score:
                    core = Region(protein, start + found.start, start + found.stop)
                    after = len(self._reference[target]) - found.target_stop
                    hits[chunk].append(_Hit(score, core, found.target_start, after))
                    sides = Region(protein, start, core.start), Region(protein, core.stop, stop)
                    left += [(chunk, side) for side in sides if side.stop - side.start >= shortest]
            waiting = left
        widened = (
            _widen(hit, near, int(proteins.lengths[hit.core.protein]))
            for near in hits
            for hit in near
        )
        return sorted(set(widened))


class HitFinder(Finder):
    """Finds regions by their alignments with the training sequences."""

    def __init__(self, scorer: Scorer) -> None:
        assert scorer.index.aligning is not None
        self._aligning, reference = scorer.index.aligning, scorer.model.data.sequences
        lengths, count = reference.lengths, scorer.candidates
        shortest, overlap = min(_SHORTEST, int(lengths.min())), int(np.quantile(lengths, 0.99))
        super().__init__(reference, shortest, max(_CHUNK, 3 * overlap), overlap)
        screened = count < len(lengths)
        self._search = scorer.prefilter.search(min(_ALIGNED, count) if screened else 0, sparse=True)
        # A hit no better than a shuffled domain's is not followed up.
        random = np.random.default_rng(0)
        decoys = self._reference.take(random.integers(len(lengths), size=_DECOYS)).shuffled(random)
        scores = self._best_hits(scorer.prefilter.search(count, sparse=True), decoys)[1]
        self._floor = float(np.median(np.maximum(scores, 0)))

    def best_hits(self, stretches: Sequences) -> Iterator[Found]:
        """See :class:`Finder`."""
        targets, scores = self._best_hits(self._search, stretches)
        for i in np.flatnonzero(scores >= self._floor).tolist():
            found = self._aligning.aligner.trace(stretches[i], self._reference[targets[i]])
            yield Found(i, targets[i], scores[i], found)

    def _best_hits(self, search: CandidateSearch, queries: Sequences) -> tuple[Ints, Floats]:
        """Each query's best target, and its centred score."""
        targets, offsets = search.search(queries).targets, self._aligning.describe(queries)[1]
        scores = self._aligning.centred_scores(queries, offsets, targets)
        scores[targets < 0] = -np.inf
        best = np.arange(len(queries)), scores.argmax(axis=1)
        return targets[best], scores[best]


def _widen(hit: _Hit, neighbours: list[_Hit], length: int) -> Region:
    protein, start, stop = hit.core
    better = [each.core for each in neighbours if each.score > hit.score]
    low = max((core.stop for core in better if core.stop <= start), default=0)
    high = min((core.start for core in better if core.start >= stop), default=length)
    return Region(protein, max(low, start - hit.before), min(high, stop + hit.after))


def window_regions(training_lengths: Ints, proteins: Sequences) -> list[Region]:
    """Windows that span the training set's lengths, in steps of a fifth of a window."""
    low, high = np.quantile(training_lengths, [0.05, 0.95])
    sizes = np.geomspace(low, high, 1 + int(np.ceil(np.log(high / low) / np.log(1.5))))
    regions = set()
    for protein, length in enumerate(proteins.lengths.tolist()):
        for size in np.minimum(sizes.round().astype(int), length).tolist():
            starts = (*range(0, length - size, max(1, size // 5)), length - size)
            regions |= {Region(protein, start, start + size) for start in starts}
    return sorted(regions)
