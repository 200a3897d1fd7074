"""Learning which part of each member carries each of its labels, and which residues never vary.

A representative is aligned with the representatives of its labels' other clusters. Each that
aligns significantly votes for the stretch that it shares. A passenger, an insert or a leader gets
few votes. For one of several labels, the members that have fewer labels vote.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from protsvm.align.aligner import Located, standard_aligner
from protsvm.align.statistics import nats_of
from protsvm.base.arrays import Bools, Ints, bounds_of, ranges, ranks_within, spans
from protsvm.base.runtime import tracked_map
from protsvm.regions.cores import Cores, reach
from protsvm.regions.tags import tagged
from protsvm.train.training_set import TrainingSet

_CELLS = 6e10  # of alignment, for a whole training set
_FEWEST_PARTNERS, _MOST_PARTNERS = 6, 64
_SIGNIFICANT = 6.0  # nats
_SHARE = 0.5  # of the most votes that a residue of the member has
_SHORTEST_CUT, _SHORTEST_CORE, _SHORTEST_INSERT = 18, 30, 35
_FEWEST_ALIKE = 3  # partners that must have a residue, for it to be invariant
_ONE_PLACE = 0.6  # of the residues of two labels' cores, that they must share


class Learnt(NamedTuple):
    """Of some representatives."""

    cores: Cores
    varies: Ints
    """For each residue of the cores: bit ``k`` is set unless it is invariant in view ``k``."""


def learn_cores(training_set: TrainingSet, members: Ints, views: Ints) -> Learnt:
    """The cores of some representatives. ``views`` has a bit for each view that sees a sequence."""
    lengths = training_set.data.sequences.lengths[training_set.clusters.representatives]
    count = int(np.clip(_CELLS / np.sum(lengths**2), _FEWEST_PARTNERS, _MOST_PARTNERS))
    blocks = np.array_split(members, len(members) // 64 + 1)
    voting = _Voting(training_set, count, views)
    cores, varies = zip(*tracked_map(voting.learn, blocks, "Finding cores"), strict=True)
    return Learnt(Cores.join(cores), np.concatenate(varies))


def with_usual_lengths(cores: Cores, fragments: Bools | None) -> Cores:
    """A fragment's whole core is as long as those of its family's other members are on average."""
    if fragments is None:
        return cores
    partial, family = fragments[cores.members], cores.labels.first
    mean = np.bincount(family, cores.lengths * ~partial) / np.bincount(family, ~partial).clip(1)
    return replace(cores, usual=np.maximum(cores.lengths, mean[family] * partial).astype(np.int32))


@dataclass(frozen=True)
class _Voting:
    training_set: TrainingSet
    count: int
    views: Ints

    def learn(self, members: Ints) -> Learnt:
        data = self.training_set.data
        own = data.sequences.take(members)
        rows, partners = self._partners(members)
        found, places = standard_aligner().project(data.sequences, own, partners, rows)
        theirs, sizes = data.sequences.lengths[partners], own.lengths[rows]
        significant = nats_of(found.score, theirs, sizes) >= _SIGNIFICANT
        cluster_of = self.training_set.clusters.representative_of
        voter = significant & (cluster_of[partners] != cluster_of[members][rows])
        if data.fragments is not None:
            voter &= ~data.fragments[partners]
        residues = data.sequences.codes[np.repeat(data.sequences.offsets[partners], sizes) + places]
        untagged, bounds, firsts = (
            ~tagged(own),
            bounds_of(sizes),
            bounds_of(np.bincount(rows, minlength=len(own))),
        )
        cores: list[tuple[int, Ints, Bools, Ints]] = []
        for row, member in enumerate(members.tolist()):
            pairs, shape = slice(firsts[row], firsts[row + 1]), (-1, own.lengths[row])
            cells = slice(bounds[pairs.start], bounds[pairs.stop])
            aligned = (places[cells].reshape(shape) >= 0) & significant[pairs, None]
            same = residues[cells].reshape(shape) == own[row]
            shared = _shared(aligned, found.take(pairs), theirs[pairs]) & voter[pairs, None]
            free = untagged[own.offsets[row] : own.offsets[row + 1]]
            for labels, kept in self._cores(member, partners[pairs], shared, free):
                kin = data.labels.holds(partners[pairs, None], labels).any(axis=1)
                views = self.views[partners[pairs][kin], None] * (aligned & ~same)[kin]
                varies = np.bitwise_or.reduce(views, axis=0).astype(np.uint16)
                varies[(aligned & same)[kin].sum(axis=0) < _FEWEST_ALIKE] = 0xFFFF
                cores.append((member, labels, kept, varies[kept]))
        owners, codes, flags, marks = zip(*cores, strict=True) if cores else ((), (), (), ())
        joined = np.concatenate([np.zeros(0, np.uint16), *marks])
        return Learnt(Cores.of(data, np.array(owners), codes, flags), joined)

    def _partners(self, members: Ints) -> tuple[Ints, Ints]:
        """Representatives at even steps through each label, and members of the own cluster."""
        labels, clusters = self.training_set.data.labels, self.training_set.clusters
        entries, bounds = spans(labels.starts, members)
        starts, listed = self.training_set.representatives_by_family
        own = _spaced(*clusters.members, members, self.count // 2 + 1, members)
        rows = np.repeat(np.arange(len(members)), np.diff(bounds))
        others = _spaced(starts, listed, labels.codes[entries], self.count, members[rows])
        keys = np.append(own[0] << 32 | own[1], rows[others[0]] << 32 | others[1])
        rows, partners = np.divmod(np.unique(keys), 1 << 32)
        return rows[partners != members[rows]], partners[partners != members[rows]]

    def _cores(
        self, member: int, partners: Ints, shared: Bools, untagged: Bools
    ) -> list[tuple[Ints, Bools]]:
        labels = self.training_set.data.labels
        codes = labels.codes[labels.starts[member] : labels.starts[member + 1]]
        holds = labels.holds(partners[:, None], codes)
        all_of_them = holds.sum(axis=1) == len(codes)
        whole = _voted(shared[all_of_them], untagged)
        if len(codes) == 1:
            return [(codes, whole)]
        apart = holds & (~all_of_them & shared.any(axis=1))[:, None]
        parts = [_voted(shared[voters], untagged) if voters.any() else None for voters in apart.T]
        rest = _smoothed(whole & ~np.any([~whole, *(p for p in parts if p is not None)], axis=0))
        groups: list[tuple[list[int], Bools]] = []
        for code, part in zip(codes.tolist(), parts, strict=True):
            if part is None:
                part = rest if rest.sum() >= max(2 * _SHORTEST_CORE, whole.sum() / 4) else whole
            for together, kept in groups:
                if (kept & part).sum() >= _ONE_PLACE * max(kept.sum(), part.sum()):
                    together.append(code)
                    kept |= part
                    break
            else:
                groups.append(([code], part.copy()))
        return [(np.array(together), kept) for together, kept in groups]


def _spaced(starts: Ints, listed: Ints, rows: Ints, count: int, turns: Ints) -> tuple[Ints, Ints]:
    """Up to ``count`` entries of each of some ragged rows. ``turns`` vary the choice."""
    sizes = starts[rows + 1] - starts[rows]
    owners = np.repeat(np.arange(len(rows)), np.minimum(sizes, count))
    steps = ranks_within(owners) * sizes[owners] // np.minimum(sizes, count)[owners]
    return owners, listed[starts[rows][owners] + (steps + turns[owners]) % sizes[owners]]


def _shared(aligned: Bools, found: Located, lengths: Ints) -> Bools:
    """For each partner, the residues of the member that it has too."""
    places, beyond = np.arange(aligned.shape[1]), reach(found.score)
    first = found.target_start - np.minimum(found.start, beyond)
    stop = found.target_stop + np.minimum(lengths - found.stop, beyond)
    before = np.maximum.accumulate(np.where(aligned, places, -(2**20)), axis=1)
    after = np.minimum.accumulate(np.where(aligned, places, 2**20)[:, ::-1], axis=1)[:, ::-1]
    inserted = (after - before > _SHORTEST_INSERT) & (after - before < 2**19)
    shared: Bools = (places >= first[:, None]) & (places < stop[:, None]) & ~inserted
    return shared


def _voted(shared: Bools, untagged: Bools) -> Bools:
    votes = shared.sum(axis=0) * untagged
    kept = _smoothed(votes >= _SHARE * votes.max()) & untagged
    if kept.sum() < _SHORTEST_CORE:
        kept = untagged
    return kept if kept.sum() >= min(10, len(kept) / 2) else np.ones(len(kept), bool)


def _smoothed(kept: Bools) -> Bools:
    """Without the short stretches of either kind."""
    for value in (False, True) if not kept.all() else ():
        runs = np.flatnonzero(np.diff(kept == value, prepend=False, append=False)).reshape(-1, 2)
        first, stop = runs[runs[:, 1] - runs[:, 0] < _SHORTEST_CUT].T
        kept[ranges(first, stop - first)] = not value
    return kept
