"""Clusters of close sequences with the same labels, each under a representative."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protsvm.base.archive import stored_indices
from protsvm.base.arrays import Array, Bools, Codes, Ints, ranges
from protsvm.base.runtime import parallel_map, stop_flag, task
from protsvm.hits import _words
from protsvm.io.encoded import Sequences

# Together these stand for about 55% identity over most of both sequences.
_SHARED_WORDS, _FEWEST_WORDS, _LENGTH_RATIO = 0.09, 8, 0.75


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


def sketches_of(sequences: Sequences, clusters: Clusters) -> Codes:
    """The words of each of ``clusters.members``, as bits."""
    return _words.sketch(sequences.codes, sequences.offsets)[clusters.members[1]]


class MemberSearch:
    """Finds the ``allowed`` member of a cluster that shares most words with a query."""

    def __init__(self, clusters: Clusters, sketches: Codes, allowed: Bools) -> None:
        self._starts, self._members = clusters.members
        self._sketches, self._allowed = sketches.view(np.uint64), allowed[self._members]

    def closest(self, queries: Sequences, rows: Ints, representatives: Ints) -> tuple[Ints, Ints]:
        """For query ``rows[i]``: a member besides ``representatives[i]``, or -1; and its merit."""
        ours = _words.sketch(queries.codes, queries.offsets).view(np.uint64)
        firsts = self._starts[representatives]
        stops = self._starts[representatives + 1]
        found, merits = _words.closest(
            ours, self._sketches, rows.copy(), firsts, stops, self._allowed.view("u1")
        )
        found[found >= 0] = self._members[found[found >= 0]]
        return found, merits


class Copies:
    """Finds the sequences of a set that equal a query."""

    def __init__(self, sequences: Sequences) -> None:
        prints = _words.fingerprints(sequences.codes, sequences.offsets)
        self._sequences, self._order = sequences, np.argsort(prints)
        self._prints = prints[self._order]

    def of(self, queries: Sequences) -> tuple[Ints, Ints]:
        """Pairs of query and copy, in order."""
        prints = _words.fingerprints(queries.codes, queries.offsets)
        firsts, stops = (np.searchsorted(self._prints, prints, s) for s in ("left", "right"))
        rows = np.repeat(np.arange(len(queries)), stops - firsts)
        copies = self._order[ranges(firsts, stops - firsts)]
        pairs = zip(queries.take(rows).parts, self._sequences.take(copies).parts, strict=True)
        order = np.lexsort((copies, rows))
        order = order[np.array([ours == theirs for ours, theirs in pairs], bool)[order]]
        return rows[order], copies[order]
