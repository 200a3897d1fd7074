"""Candidates by their best ungapped score, which is worked out for every target."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from protsvm.align.aligner import Aligner, panel_of
from protsvm.base.arrays import Bools, Codes, Ints
from protsvm.hits import _choose
from protsvm.hits.clusters import shared_words
from protsvm.hits.hits import Hits
from protsvm.io.encoded import Sequences

CHANCE_NEIGHBOURS = 400
_MOST_NEIGHBOURS = 1500
_RELATED, _OVERWHELMING = 25, 45  # ungapped scores, above the background
_SATURATED, _BARRED = 255, 511
_SATURATED_ROOM = 4  # times the candidates asked for


class UngappedIndex:
    """Some sequences of a reference, in order of length and laid out for the vector code.

    ``background_scores`` has each reference sequence's median score against random sequences.
    """

    def __init__(
        self, aligner: Aligner, reference: Sequences, targets: Ints, background_scores: Codes
    ) -> None:
        self.aligner, self.reference = aligner, reference
        self.order = _by_length(reference, targets)
        self.panel = panel_of(reference, self.order)
        self.background_scores = background_scores[self.order].astype(np.int16)

    def neighbours(self, background: Sequences) -> "UngappedNeighbours":
        """The rule for the pairs of a neighbour graph."""
        chance = self.aligner.screen(background, self.panel) - self.background_scores
        own = np.median(self.aligner.screen(background, panel_of(background)))
        share = CHANCE_NEIGHBOURS / len(self.order)
        margin = np.quantile(chance, 1 - share) - own if share < 1 else -np.inf
        return UngappedNeighbours(self, float(margin))


def background_scores(
    aligner: Aligner, reference: Sequences, targets: Ints, background: Sequences
) -> Codes:
    """Each target's median ungapped score against ``background``, and 0 for other sequences."""
    order, scores = _by_length(reference, targets), np.zeros(len(reference), np.uint8)
    scores[order] = np.median(aligner.screen(background, panel_of(reference, order)), axis=0)
    return scores


def _by_length(reference: Sequences, targets: Ints) -> Ints:
    return targets[np.argsort(reference.lengths[targets], kind="stable")].astype(np.int32)


@dataclass(frozen=True)
class UngappedSearch:
    """The ``count`` targets that most exceed their background score.

    Weak similarities matter little beside an overwhelming hit. Such a query keeps its likely
    relatives, and only a fifth of the other candidates.
    """

    index: UngappedIndex
    count: int

    def search(self, queries: Sequences, allowed: Bools | None = None) -> Hits:
        """See :class:`CandidateSearch`."""
        index, count = self.index, min(self.count, len(self.index.order))
        scores, background = index.aligner.screen(queries, index.panel), index.background_scores
        if allowed is not None:
            background = np.where(allowed[index.order], background, _BARRED)
        picked = _choose.choose(scores, background, count)
        merits = np.take_along_axis(scores, picked, axis=1) - background[picked]
        kept = background[picked] != _BARRED
        if count < len(index.order):
            fewer = np.minimum((merits >= _RELATED).sum(axis=1) + count // 5, count - 1)
            cut = np.sort(merits, axis=1)[np.arange(len(queries)), count - 1 - fewer]
            kept &= (merits >= cut[:, None]) | (merits.max(axis=1, keepdims=True) < _OVERWHELMING)
        hits = Hits(np.where(kept, index.order[picked], -1), merits)
        saturated = (scores == _SATURATED) & (background != _BARRED)
        missed = saturated.sum(axis=1) > np.take_along_axis(saturated, picked, axis=1).sum(axis=1)
        return self._with_saturated(queries, hits, saturated, missed) if missed.any() else hits

    def _with_saturated(
        self, queries: Sequences, hits: Hits, saturated: Bools, missed: Bools
    ) -> Hits:
        """Scores that saturate tell nothing apart, so such targets all pass, as far as is bearable.

        Beyond that, those pass that share most words with the query.
        """
        rows, places = np.nonzero(saturated & missed[:, None])
        found, starts = self.index.order[places], np.searchsorted(rows, np.arange(len(queries) + 1))
        shared = shared_words(queries, self.index.reference, found, starts)
        most = min(_SATURATED_ROOM * self.count, np.diff(starts).max())
        room = (0, 0), (0, max(0, most - hits.targets.shape[1]))
        assert hits.merits is not None
        targets, merits = np.pad(hits.targets, room, constant_values=-1), np.pad(hits.merits, room)
        for row in np.flatnonzero(missed):
            best = starts[row] + np.argsort(-shared[starts[row] : starts[row + 1]], kind="stable")
            best = best[:most]
            targets[row] = -1
            targets[row, : len(best)] = found[best]
            merits[row, : len(best)] = _SATURATED + np.minimum(shared[best], 10_000)
        return Hits(targets, merits)


@dataclass(frozen=True)
class UngappedNeighbours:
    """A pair passes when its score exceeds the two sequences' background scores by a margin.

    The margin lets a random sequence keep ``CHANCE_NEIGHBOURS`` others, and relatives come on top.
    The rule is symmetric, so each pair is screened once, in the row of its longer sequence.
    """

    index: UngappedIndex
    margin: float

    def blocks(self) -> Iterator[tuple[range, float]]:
        """Blocks of rows, and the work of each."""
        lengths = self.index.reference.lengths[self.index.order]
        before = np.cumsum(lengths)
        for start in range(0, len(lengths), 48):
            rows = range(start, min(start + 48, len(lengths)))
            yield rows, float(lengths[rows].sum()) * float(before[rows[-1]])

    def candidates(self, rows: range) -> tuple[Ints, Ints]:
        """The sequences of a block, and the targets of each."""
        own, places = self.index.order[rows], np.array(rows)
        picked = self._passing(places, rows.stop)
        return own, np.where(
            (picked >= 0) & (picked < places[:, None]), self.index.order[picked], -1
        )

    def around(self, sequences: Ints) -> Ints:
        """The targets of each of some targets, the longer ones too."""
        order = self.index.order
        by_position = np.argsort(order)
        places = by_position[np.searchsorted(order, sequences, sorter=by_position)]
        picked = self._passing(places, len(order))
        return np.where((picked >= 0) & (picked != places[:, None]), order[picked], -1)

    def _passing(self, places: Ints, stop: int) -> Ints:
        """For some places in the order, those before ``stop`` that pass with each, or -1."""
        index, background = self.index, self.index.background_scores
        scores = index.aligner.screen(index.reference.take(index.order[places]), index.panel, stop)
        picked = _choose.choose(scores, background, min(_MOST_NEIGHBOURS, stop))
        excess = np.take_along_axis(scores, picked, axis=1) - background[picked]
        return np.where(excess - background[places, None] >= self.margin, picked, -1)
