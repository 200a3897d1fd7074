"""Candidates from an index of spaced seeds. ``_seeds.pyx`` has the algorithm."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from protsvm.align.matrices import blosum62
from protsvm.base.archive import stored_bulk
from protsvm.base.arrays import Array, Bools, Ints
from protsvm.base.errors import ProtsvmError
from protsvm.base.runtime import stop_flag
from protsvm.hits import _seeds
from protsvm.hits.hits import Hits
from protsvm.io.encoded import Sequences

_NEIGHBOURS = 64


class Tuning(NamedTuple):
    """The scores that decide how far a search goes, in the units of BLOSUM62."""

    exact_window: int = 78
    """The least that the window around a seed must score."""
    overwhelming: int = 150
    """An ungapped score. A query that reaches it is not searched again with similar words."""
    similar_word: int = 22
    similar_window: int = 70


TUNING = Tuning()


def seed_arrays(reference: Sequences, targets: Ints) -> dict[str, Array]:
    """The index of some sequences of a reference, as a model stores it."""
    if _seeds.layout(reference.lengths[targets])[-1] >= 2**31 - 64:
        raise ProtsvmError(
            "the representatives have more than the limit of 2,000 million residues. "
            "Split the families among several models."
        )
    chosen = reference.take(targets)
    built = _seeds.build(chosen.codes, chosen.offsets)
    return dict(zip(("letters", "starts", "places"), built, strict=True))


class SeedIndex:
    """:func:`seed_arrays`, ready to search."""

    def __init__(self, reference: Sequences, targets: Ints, arrays: Mapping[str, Array]) -> None:
        self.reference, self.targets = reference, targets.astype(np.int32)
        lengths = reference.lengths[targets]
        size = int(_seeds.layout(lengths)[-1])
        places = stored_bulk(arrays, "places", np.int32, size)
        starts = stored_bulk(arrays, "starts", np.int32, len(places) + 1)
        if starts[-1:].tolist() != [len(places)]:
            raise ValueError("the words of the seed index do not match its places")
        letters = stored_bulk(arrays, "letters", np.uint8, 64)
        self._core = _seeds.Index(letters, starts, places, lengths, blosum62())

    def find(self, queries: Sequences, allowed: Bools | None, count: int, tuning: Tuning) -> Hits:
        """Up to ``count`` targets for each query, the best first."""
        usable = np.ones(len(self.targets), bool) if allowed is None else allowed[self.targets]
        found, merits = _seeds.Search(self._core, usable.view(np.uint8)).run(
            queries.codes, queries.offsets, min(count, len(usable)), tuning, stop_flag()
        )
        return Hits(np.where(found < 0, -1, self.targets[found]), merits)

    def blocks(self) -> Iterator[tuple[range, float]]:
        """Blocks of the rows of a neighbour graph, and the work of each."""
        lengths = self.reference.lengths[self.targets]
        for start in range(0, len(lengths), 128):
            rows = range(start, min(start + 128, len(lengths)))
            yield rows, float(lengths[rows].sum())

    def candidates(self, rows: range) -> tuple[Ints, Ints]:
        """The sequences of a block, and the other targets that each finds."""
        return self.targets[rows], self.around(self.targets[rows])

    def around(self, sequences: Ints) -> Ints:
        """The other targets that each of some targets finds."""
        rows = np.searchsorted(self.targets, sequences).tolist()
        # Each finds itself, which must not count as an overwhelming hit.
        found = []
        allowed = np.ones(len(self.targets), np.uint8)
        search = _seeds.Search(self._core, allowed)
        for row, sequence in zip(rows, sequences.tolist(), strict=True):
            allowed[row] = 0
            bounds = self.reference.offsets[sequence : sequence + 2]
            found.append(
                search.run(self.reference.codes, bounds, _NEIGHBOURS, TUNING, stop_flag())[0]
            )
            allowed[row] = 1
        places = np.concatenate(found)
        return np.where(places < 0, -1, self.targets[places])


@dataclass(frozen=True)
class SeededSearch:
    """The ``count`` best targets, or fewer for a query that has an overwhelming one."""

    index: SeedIndex
    count: int

    def search(self, queries: Sequences, allowed: Bools | None = None) -> Hits:
        """See :class:`CandidateSearch`."""
        hits = self.index.find(queries, allowed, self.count, TUNING)
        assert hits.merits is not None
        hits.targets[hits.merits[:, 0] >= TUNING.overwhelming, max(1, self.count * 3 // 7) :] = -1
        return hits
