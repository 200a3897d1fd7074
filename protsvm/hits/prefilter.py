"""How a reference is searched: what a model stores of it, and the searches made from that."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protsvm.align.aligner import Aligner
from protsvm.base.archive import stored
from protsvm.base.arrays import Array, Ints
from protsvm.hits.clusters import Clusters, MemberSearch
from protsvm.hits.exhaustive import ExhaustiveSearch
from protsvm.hits.graph import NeighbourRule
from protsvm.hits.hits import CandidateSearch
from protsvm.hits.seeds import SeededSearch, SeedIndex, seed_arrays
from protsvm.hits.ungapped import UngappedIndex, UngappedSearch, background_scores
from protsvm.io.encoded import Sequences

DEFAULT_CANDIDATES = {"exhaustive": 0, "ungapped": 500, "seeded": 56}


@dataclass(frozen=True)
class SearchSetup:
    """Plain data, as in a model's file."""

    kind: str
    """A key of ``DEFAULT_CANDIDATES``."""
    candidates: int
    """For each query, in training and by default. 0 compares it with every sequence."""
    clusters: Clusters | None
    """If set, the representatives are searched first, and only they are support vectors."""
    arrays: Mapping[str, Array]

    def targets(self, size: int) -> Ints:
        """The sequences that are indexed, in a reference of ``size``."""
        return self.clusters.representatives if self.clusters else np.arange(size)


def set_up_search(
    kind: str,
    candidates: int | None,
    reference: Sequences,
    clusters: Clusters | None,
    aligner: Aligner,
    background: Sequences,
) -> SearchSetup:
    """Index a reference for an ``"ungapped"`` or a ``"seeded"`` search."""
    targets = clusters.representatives if clusters else np.arange(len(reference))
    if kind == "seeded":
        arrays = seed_arrays(reference, targets)
    else:
        arrays = {"background": background_scores(aligner, reference, targets, background)}
    count = DEFAULT_CANDIDATES[kind] if candidates is None else candidates
    return SearchSetup(kind, count, clusters, arrays)


class Prefilter:
    """A :class:`SearchSetup` made ready. Making one checks the arrays."""

    def __init__(self, setup: SearchSetup, reference: Sequences, aligner: Aligner | None) -> None:
        self.setup, self._reference, self._aligner = setup, reference, aligner
        self._targets = setup.targets(len(reference))
        self._seeds = None
        if setup.kind == "seeded":
            self._seeds = SeedIndex(reference, self._targets, setup.arrays)
        elif setup.kind == "ungapped":
            stored(setup.arrays, "background", np.uint8, len(reference))

    def search(self, candidates: int, *, sparse: bool) -> CandidateSearch:
        """A search for so many candidates. Unless ``sparse``, its rows are complete."""
        clusters, size = self.setup.clusters, len(self._reference)
        if not candidates or not self._aligner or (candidates >= size and not clusters):
            return ExhaustiveSearch(size)
        found: CandidateSearch
        if self._seeds:
            found = SeededSearch(self._seeds, candidates)
        else:
            found = UngappedSearch(self._ungapped, candidates)
        if clusters and len(self._targets) < size:
            found = MemberSearch(found, self._reference, clusters)
        return found if sparse else ExhaustiveSearch(size, found)

    def neighbours(self, background: Sequences) -> NeighbourRule:
        """The pairs of the neighbour graph. ``background`` holds random sequences."""
        return self._seeds or self._ungapped.neighbours(background)

    @cached_property
    def _ungapped(self) -> UngappedIndex:
        assert self._aligner is not None
        scores = self.setup.arrays["background"]
        return UngappedIndex(self._aligner, self._reference, self._targets, scores)
