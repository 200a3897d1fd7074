"""The targets of a model, ready to search: by seeds, and where those say little, one by one."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from protsvm.align.aligner import Aligner, Located, panel_of, standard_aligner
from protsvm.base.archive import prefixed, section, stored, stored_indices
from protsvm.base.arrays import Array, Bools, Codes, Floats, Ints
from protsvm.hits.graph import Edges
from protsvm.hits.null import Described, Null, background_of
from protsvm.hits.seeds import SeedIndex, seed_arrays
from protsvm.hits.ungapped import Screen, background_scores
from protsvm.io.alphabet import UNKNOWN
from protsvm.io.encoded import Sequences

CHANCE_NEIGHBOURS = 400
"""That a random sequence has in the graph of screened targets. Relatives come on top."""

_MOST_NEIGHBOURS, _SEEDED_NEIGHBOURS = 1500, 48
_STORED_FROM = 2_000_000  # residues; a smaller seed index is made anew each time


class Depth(NamedTuple):
    """How many of the seeds' candidates are aligned."""

    most: int
    share: float
    """Of the best one's merit, that the others must have."""
    hopeless: int = 0
    """The merit under which no more than the first three are aligned."""


class Hits(NamedTuple):
    """A row of targets for each query, in which -1 is an empty place."""

    targets: Ints
    located: Located
    """Of the places that are not empty, in order."""

    def spread(self, values: Array) -> Array:
        """A field of ``located`` in the shape of ``targets``."""
        table = np.zeros(self.targets.shape, values.dtype)
        table[self.targets >= 0] = values
        return table


@dataclass(frozen=True, eq=False)
class Library:
    """Threads may share it."""

    sequences: Sequences
    aligner: Aligner
    """That of the kernel."""
    composition: Floats
    null: Null
    described: Described
    screened: Ints
    """The targets that a query meets one by one if seeds do not settle it."""
    chance: Codes
    """Their ungapped scores against the background."""
    seeds: Mapping[str, Array]

    @classmethod
    def of(
        cls, sequences: Sequences, aligner: Aligner, composition: Floats, screened: Ints
    ) -> Self:
        """Index some targets."""
        null, chance = Null.fit(aligner, composition), np.zeros(len(sequences), np.uint8)
        background = background_of(composition)
        chance[screened] = background_scores(aligner, sequences.take(screened), background)
        described, chosen = null.describe(aligner, sequences), screened.astype(np.int32)
        seeds = seed_arrays(sequences)
        return cls(sequences, aligner, composition, null, described, chosen, chance, seeds)

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], sequences: Sequences, aligner: Aligner
    ) -> Self:
        """Check and take its :meth:`arrays`."""
        size = len(sequences)
        described = Described(*(stored(arrays, n, np.float64, size) for n in Described._fields))
        screened = stored_indices(arrays, "screened", np.int32, size)
        composition = stored(arrays, "composition", np.float64, UNKNOWN)
        if min(described.own.min(), composition.min()) <= 0 or (np.diff(screened) <= 0).any():
            raise ValueError("the search does not match the targets")
        null, chance = Null.from_arrays(arrays), stored(arrays, "chance", np.uint8, size)
        seeds = section(arrays, "seeds") or seed_arrays(sequences)
        found = cls(sequences, aligner, composition, null, described, screened, chance, seeds)
        _ = found._seed_index
        return found

    def arrays(self) -> dict[str, Array]:
        """The content, for a file."""
        seeds = prefixed(self.seeds, "seeds") if len(self.sequences.codes) > _STORED_FROM else {}
        own = {"screened": self.screened, "chance": self.chance, "composition": self.composition}
        return own | self.null.arrays() | self.described._asdict() | seeds

    def __len__(self) -> int:
        return len(self.sequences)

    @property
    def screens_all(self) -> bool:
        """Whether no target depends on seeds alone."""
        return len(self.screened) == len(self)

    def significant(self, edges: Edges) -> tuple[Ints, Ints]:
        """The ends of the edges that chance would not give."""
        own = self.described.own
        nats = self.null.decay * edges.values * np.sqrt(own[edges.lower] * own[edges.higher])
        kept = nats >= np.log(len(self)) + 1
        return edges.lower[kept], edges.higher[kept]

    def describe(self, queries: Sequences) -> Described:
        """Under the null model."""
        return self.null.describe(self.aligner, queries)

    def seeded(
        self,
        queries: Sequences,
        allowed: Bools,
        depth: Depth,
        marks: Bools | None = None,
        own: Ints | None = None,
    ) -> Hits:
        """Align each query with its best seeded targets, in the bands that the seeds mark out."""
        targets, merits, bands = self._seed_index.find(queries, allowed, depth.most, own)
        targets[merits < depth.share * merits[:, :1]] = -1
        targets[:, 3:][merits[:, 3:] < depth.hopeless] = -1
        rows, places = np.nonzero(targets >= 0)
        low, high = bands[rows, places].T
        found = standard_aligner().locate(
            queries, self.sequences, rows, targets[rows, places], (low, high), marks
        )
        return Hits(targets, found)

    @cached_property
    def screen(self) -> Screen:
        """The ``screened`` targets."""
        return Screen(self.aligner, self.sequences, self.screened, self.chance)

    def neighbours(self, own: Ints, *, shorter: bool = True) -> tuple[Ints, Floats]:
        """For the graph: a row of targets for each of some, and their normalised kernel values.

        Screened targets pair up when they exceed chance by a margin. That rule is symmetric, so
        among all of them it is enough to look at the ``shorter`` ones.
        """
        queries, (offsets, strengths) = self.sequences.take(own), self.described
        if self.screens_all:
            places = self._places[own, None]
            targets, excess = self.screen.best(
                queries, _MOST_NEIGHBOURS, None, places.max() + 1 if shorter else None
            )
            targets[excess - self.chance[own, None] < self._margin] = -1
            targets[(self._places[targets] >= places) & shorter] = -1
            scores = self.aligner.align(queries, self.sequences, targets)
        else:
            hits = self.seeded(queries, self._all, Depth(_SEEDED_NEIGHBOURS, 0.1), own=own)
            targets, scores = hits.targets, hits.spread(hits.located.score)
            if not self.aligner.standard:
                scores = self.aligner.align_any(queries, self.sequences, targets)
        above = scores - offsets[own, None] - offsets[targets]
        return targets, above / np.sqrt(strengths[own, None] * strengths[targets])

    @property
    def graph_order(self) -> Ints:
        """The targets, so that :meth:`neighbours` of a block of them has least to do."""
        return self.screen.order if self.screens_all else np.arange(len(self))

    @cached_property
    def _seed_index(self) -> SeedIndex:
        return SeedIndex(self.sequences.lengths, self.seeds)

    @cached_property
    def _all(self) -> Bools:
        return np.ones(len(self), bool)

    @cached_property
    def _places(self) -> Ints:
        return np.argsort(self.screen.order)

    @cached_property
    def _margin(self) -> float:
        background, share = background_of(self.composition), CHANCE_NEIGHBOURS / len(self)
        if share >= 1:
            return -np.inf
        own = np.median(self.aligner.screen(background, panel_of(background)))
        return float(np.quantile(self.screen.best(background, len(self))[1], 1 - share) - own)
