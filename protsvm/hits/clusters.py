"""Clusters of close sequences with the same labels, each under a representative."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protsvm.base.archive import stored_indices
from protsvm.base.arrays import Array, Bools, Ints, spans
from protsvm.base.runtime import parallel_map, stop_flag, task
from protsvm.hits import _words
from protsvm.hits.hits import CandidateSearch, Hits, ranks_within
from protsvm.io.encoded import Sequences

# Together these stand for about 55% identity over most of both sequences.
_SHARED_WORDS, _FEWEST_WORDS, _LENGTH_RATIO = 0.09, 8, 0.75

_MEMBERS, _MEMBERS_EACH = 8, 2  # that are aligned: in all, and from one cluster
_MEMBERS_READ = 600
_LEAST_MERIT = 40


def shared_words(queries: Sequences, reference: Sequences, targets: Ints, starts: Ints) -> Ints:
    """How many 5-mers of each of ``targets[starts[i]:starts[i + 1]]`` are in query ``i``."""
    return _words.shared(
        queries.codes,
        queries.offsets,
        reference.codes,
        reference.offsets,
        targets.astype(np.int32, copy=False),
        starts.astype(np.int64, copy=False),
    )


@dataclass(frozen=True, eq=False)
class Clusters:
    """A partition of a set of sequences."""

    representative_of: Ints
    """For each sequence. A representative is its own."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], size: int) -> "Clusters":
        """Check and take the ``representatives`` of ``size`` sequences from a file."""
        found = stored_indices(arrays, "representatives", np.int32, size)
        if len(found) != size or (found[found] != found).any():
            raise ValueError("the representatives do not match the sequences")
        return cls(found)

    @cached_property
    def representatives(self) -> Ints:
        """Their positions, in order."""
        return np.flatnonzero(self.representative_of == np.arange(len(self.representative_of)))

    @cached_property
    def members(self) -> tuple[Ints, Ints]:
        """For each sequence, the bounds of the others that it represents; and those others."""
        size = len(self.representative_of)
        others = np.flatnonzero(self.representative_of != np.arange(size))
        owners = self.representative_of[others]
        starts = np.append(0, np.cumsum(np.bincount(owners, minlength=size)))
        return starts, others[np.argsort(owners, kind="stable")].astype(np.int32)


def cluster(sequences: Sequences, order: Ints, settled: int = 0) -> Ints:
    """The representative of each sequence in ``order``. The first ``settled`` are their own."""
    return _words.cluster(
        sequences.codes,
        sequences.offsets,
        order.astype(np.int32),
        settled,
        _SHARED_WORDS,
        _FEWEST_WORDS,
        _LENGTH_RATIO,
        stop_flag(),
    )


def find_clusters(sequences: Sequences, label_sets: Ints) -> Clusters:
    """Cluster the sequences of each set of labels, the longest first."""
    return extend_clusters(sequences, label_sets, np.full(len(sequences), -1))


def extend_clusters(sequences: Sequences, label_sets: Ints, known: Ints) -> Clusters:
    """The same for the sequences whose ``known`` representative is -1. The others keep theirs."""
    everything, loose = np.arange(len(sequences), dtype=np.int32), known < 0
    order = np.lexsort((-sequences.lengths, loose, label_sets))
    order = order[((loose | (known == everything)) & np.isin(label_sets, label_sets[loose]))[order]]
    sets = np.split(order, np.flatnonzero(np.diff(label_sets[order])) + 1)
    sets = [each for each in sets if len(each) > 1]
    representative_of = np.where(loose, everything, known).astype(np.int32)
    with task("Choosing representatives", sum(map(len, sets))) as advance:
        found = parallel_map(lambda each: cluster(sequences, each, int(np.sum(~loose[each]))), sets)
        for members, representatives in zip(sets, found, strict=True):
            representative_of[members] = representatives
            advance(len(members))
    return Clusters(representative_of)


@dataclass(frozen=True)
class MemberSearch:
    """A search of the representatives, and then of the members of the best few.

    The members that share most words with the query join its candidates.
    """

    representatives: CandidateSearch
    reference: Sequences
    clusters: Clusters

    def search(self, queries: Sequences, allowed: Bools | None = None) -> Hits:
        """See :class:`CandidateSearch`."""
        targets, merits, _ = self.representatives.search(queries, allowed)
        assert merits is not None
        rows, members = self._members_of_best(np.where(targets < 0, 0, merits), targets)
        if allowed is not None:
            rows, members = rows[allowed[members]], members[allowed[members]]
        starts = np.searchsorted(rows, np.arange(len(queries) + 1))
        shared = shared_words(queries, self.reference, members, starts)
        visits = rows * len(self.reference) + self.clusters.representative_of[members]
        order = np.lexsort((-shared, visits))
        order = order[ranks_within(visits[order]) < _MEMBERS_EACH]
        order = order[np.lexsort((-shared[order], rows[order]))]
        ranks = ranks_within(rows[order])
        chosen = np.full((len(queries), _MEMBERS), -1, np.int32)
        order, ranks = order[ranks < _MEMBERS], ranks[ranks < _MEMBERS]
        chosen[rows[order], ranks] = members[order]
        return Hits(np.hstack([targets, chosen]))

    def _members_of_best(self, merits: Ints, targets: Ints) -> tuple[Ints, Ints]:
        """Pairs of query and member, from clusters in order of merit until enough are listed."""
        starts, members = self.clusters.members
        order = np.argsort(-merits, axis=1, kind="stable")
        merits, targets = (np.take_along_axis(each, order, axis=1) for each in (merits, targets))
        worthy = merits >= np.maximum(_LEAST_MERIT, merits[:, :1] // 3)
        sizes = (starts[targets + 1] - starts[targets]) * worthy
        rows, places = np.nonzero(worthy & (np.cumsum(sizes, axis=1) - sizes < _MEMBERS_READ))
        entries, bounds = spans(starts, targets[rows, places])
        return np.repeat(rows, np.diff(bounds)), members[entries]
