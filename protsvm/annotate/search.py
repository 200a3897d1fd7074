"""A piece of a protein to its best region, and the hits in that.

Seeds come first. A piece that they do not settle also meets the screened targets and the profiles.
The best hit of any kind, widened to its target's length, is the region.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from protsvm.align.aligner import Located, standard_aligner
from protsvm.base.arrays import Array, Bools, Floats, Ints, best_within, ranks_within
from protsvm.hits.library import Depth
from protsvm.io.encoded import Sequences
from protsvm.model.trained import Targets
from protsvm.regions.cores import reach

SETTLED = 13.0
"""The significance of a seeded hit, from which no other search is made."""
WORTH_A_REGION = 1.5
"""The significance from which a hit marks out a region, and the rest is searched again."""

_ALONE, _BEFORE_OTHERS = Depth(16, 0.45, 36), Depth(48, 0.1, 20)
_MOST_SCREENED, _FEWEST_SCREENED, _SCREENED_SHARE = 352, 48, 0.25
_PROFILES, _PROPOSED, _MEMBERS_EACH = 12, 6, 5
_SLACK = 40  # residues outside a region, with which its scores are those of the whole piece


class Candidates(NamedTuple):
    """A row of targets for each query, in which -1 is an empty place."""

    targets: Ints
    scores: Floats
    """The kernel's plain ones, or NaN until they are worked out."""
    hints: Floats
    """The significance that other evidence has given the target's family."""

    @classmethod
    def of(
        cls, targets: Ints, scores: Array | float = np.nan, hints: Array | float = -np.inf
    ) -> "Candidates":
        """With the same value in every place, where there is no table."""
        zeros = np.zeros(targets.shape)
        return cls(targets.astype(np.int32), zeros + scores, zeros + hints)

    def beside(self, others: "Candidates") -> "Candidates":
        """With more places in each row."""
        return Candidates._make(map(np.hstack, zip(self, others, strict=True)))


class Regions(NamedTuple):
    """One for each of some pieces."""

    pieces: Ints
    starts: Ints
    """In the piece."""
    sequences: Sequences
    candidates: Candidates
    located: Ints
    """For the first candidates: the fields of a ``Located`` in the piece, or zeros."""
    leaders: Located
    """The best hit, in the piece. Its score is 0 if it is too weak to mark out a region."""


class Searcher:
    """Searches the targets that are ``allowed``. Threads may share it."""

    def __init__(self, targets: Targets, allowed: Bools) -> None:
        self._targets, self.library, self._allowed = targets, targets.library, allowed
        self._deeper = bool(len(self.library.screened) or targets.profiles)
        self.tries = float(np.log(len(self.library)))
        """The logarithm of the chances that a search gives a false hit."""

    def regions(self, pieces: Sequences) -> list[Regions]:
        """Those of the pieces that seeds settle, and those of the others."""
        library, depth = self.library, _BEFORE_OTHERS if self._deeper else _ALONE
        hits = library.seeded(pieces, self._allowed, depth, self._targets.invariant)
        located = np.zeros((*hits.targets.shape, len(Located._fields)), np.int32)
        located[hits.targets >= 0] = np.transpose(hits.located)
        seeded = Candidates.of(hits.targets, located[:, :, 0])
        significance = self.significance(library.describe(pieces).offsets, seeded)
        settled = (significance.max(axis=1) >= SETTLED) | (not self._deeper)
        found = []
        if len(rows := np.flatnonzero(settled)):
            own = Candidates._make(each[rows] for each in seeded)
            found.append(self._settled(pieces, rows, own, located[rows], significance[rows]))
        if len(rows := np.flatnonzero(~settled)):
            found.append(self._unsettled(pieces, rows, hits.targets[rows]))
        return found

    def significance(self, offsets: Floats, candidates: Candidates) -> Floats:
        """Of each place, for queries with these offsets."""
        nats = self.library.null.decay * self.strengths(offsets, candidates) - self.tries
        return np.where(candidates.targets < 0, -np.inf, nats)

    def strengths(self, offsets: Floats, candidates: Candidates) -> Floats:
        """The scores above chance."""
        theirs = self.library.described.offsets[candidates.targets]
        return candidates.scores - offsets[:, None] - theirs

    def scored(self, queries: Sequences, candidates: Candidates) -> Candidates:
        """With every score worked out."""
        missing = np.isnan(candidates.scores)
        if len(rows := np.flatnonzero((missing & (candidates.targets >= 0)).any(axis=1))):
            wanted = np.where(missing, candidates.targets, -1)[rows]
            found = self.library.aligner.align_any(
                queries.take(rows), self.library.sequences, wanted
            )
            candidates.scores[rows] = np.where(missing[rows], found, candidates.scores[rows])
        return candidates._replace(scores=np.nan_to_num(candidates.scores))

    def members_of(self, families: Ints, hints: Floats | float) -> Candidates:
        """A few targets of each of a row of families, where -1 is none."""
        targets = self._some_members[families].reshape(len(families), -1)
        return Candidates.of(targets, hints=(hints + 0 * families).repeat(_MEMBERS_EACH, axis=1))

    def _settled(
        self, pieces: Sequences, rows: Ints, seeded: Candidates, located: Ints, significance: Floats
    ) -> Regions:
        best = np.arange(len(rows)), significance.argmax(axis=1)
        leaders = Located(*(located[best] * (significance[best] >= WORTH_A_REGION)[:, None]).T)
        lengths = self.library.sequences.lengths[seeded.targets[best]]
        starts, stops = _widened(leaders, lengths, pieces.lengths[rows])
        first, stop = located[:, :, 1], located[:, :, 2]
        inside = np.minimum(stop, stops[:, None]) - np.maximum(first, starts[:, None])
        seeded.targets[2 * inside < stop - first] = -1
        if not self.library.aligner.standard:
            seeded.scores[:] = np.nan
        cut = pieces.cut(rows, starts, stops)
        return Regions(rows, starts, cut, self.scored(cut, seeded), located, leaders)

    def _unsettled(self, pieces: Sequences, rows: Ints, seeded: Ints) -> Regions:
        library, queries, every = self.library, pieces.take(rows), np.arange(len(rows))
        candidates = Candidates.of(seeded[:, : _ALONE.most * (not library.screens_all)])
        if size := len(library.screened):
            count = int(np.clip(_SCREENED_SHARE * size, _FEWEST_SCREENED, _MOST_SCREENED))
            screened = library.screen.best(queries, count, self._allowed)[0]
            candidates = candidates.beside(Candidates.of(screened))
        if profiles := self._targets.profiles:
            chosen = profiles.screen.best(queries, _PROFILES)[0]
            found, nats = profiles.locate(queries, every.repeat(chosen.shape[1]), chosen.ravel())
            nats -= np.log(len(profiles))
            top = best_within(every.repeat(chosen.shape[1]), nats, _PROPOSED).reshape(len(rows), -1)
            proposed = self.members_of(profiles.families[chosen.ravel()[top]], nats[top])
            candidates = candidates.beside(proposed)
        candidates = self.scored(queries, candidates)
        significance = self.significance(library.describe(queries).offsets, candidates)
        best, targets = significance.max(axis=1), candidates.targets[every, significance.argmax(1)]
        leaders = standard_aligner().locate(queries, library.sequences, every, targets.clip(0))
        lengths = library.sequences.lengths[targets]
        if profiles:
            ahead = nats[top[:, 0]] > best
            best[ahead], leaders = (
                nats[top[ahead, 0]],
                leaders.where(ahead, found.take(top[ahead, 0])),
            )
            lengths[ahead] = profiles.rows.lengths[chosen.ravel()[top[ahead, 0]]]
        leaders.score[best < WORTH_A_REGION] = 0
        starts, stops = _widened(leaders, lengths, queries.lengths)
        narrowed = stops - starts < queries.lengths - _SLACK
        starts, stops = starts * narrowed, np.where(narrowed, stops, queries.lengths)
        candidates.scores[narrowed] = np.nan
        cut, unknown = (
            queries.cut(every, starts, stops),
            np.zeros((len(rows), 0, len(leaders)), np.int32),
        )
        return Regions(rows, starts, cut, self.scored(cut, candidates), unknown, leaders)

    @cached_property
    def _some_members(self) -> Ints:
        labels = self._targets.cores.labels
        entries = np.flatnonzero(self._allowed[labels.owners])
        entries = entries[np.argsort(labels.codes[entries], kind="stable")]
        ranks = ranks_within(labels.codes[entries])
        entries, ranks = entries[ranks < _MEMBERS_EACH], ranks[ranks < _MEMBERS_EACH]
        table = np.full((len(labels.families) + 1, _MEMBERS_EACH), -1, np.int32)
        table[labels.codes[entries], ranks] = labels.owners[entries]
        return table


def _widened(leaders: Located, targets: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """The bounds of the regions of pieces of these ``lengths``, whose targets are so long."""
    beyond, strong = reach(leaders.score).astype(np.int64), leaders.score > 0
    starts = np.maximum(leaders.start - np.minimum(leaders.target_start, beyond), 0)
    stops = np.minimum(leaders.stop + np.minimum(targets - leaders.target_stop, beyond), lengths)
    return starts * strong, np.where(strong, stops, lengths)
