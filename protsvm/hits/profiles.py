"""Families' profiles as targets. HMMER estimates their columns; they align as sequences do."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from protsvm.align.aligner import (
    PROFILE_ROW,
    Aligner,
    Located,
    Profiles,
    blosum_aligner,
    vector_path,
)
from protsvm.base.archive import stored, stored_indices, stored_starts
from protsvm.base.arrays import Array, Codes, Floats, Ints, bounds_of, ranges
from protsvm.hits.null import LENGTH
from protsvm.hits.ungapped import Screen, background_scores
from protsvm.io.alphabet import MAX_LENGTH, UNKNOWN
from protsvm.io.encoded import Sequences

NATS = math.log(2) / 3
"""In a unit of a profile's scores."""

_MOST_SCREENED = 400_000  # columns, of the shortest profiles; the others must be proposed


def profile_aligner() -> Aligner:
    """With gap costs in the profiles' units. Costs for each column measure no better."""
    return blosum_aligner(16, vector_path())


@dataclass(frozen=True, eq=False)
class FamilyProfiles:
    """Some profiles, in the order of their families."""

    families: Ints
    scores: Array
    """A row of int8 for each column of each profile, with an entry for each residue."""
    offsets: Ints
    chance: Floats
    """Each one's median score against the background."""
    ungapped_chance: Codes

    @classmethod
    def of(cls, profiles: list[tuple[int, Array]], background: Sequences) -> Self:
        """From the family and the ``scores`` of each."""
        families, tables = zip(*profiles, strict=True)
        scores = np.concatenate(tables)
        offsets, aligner = bounds_of(np.array([len(each) for each in tables])), profile_aligner()
        rows = _rows(scores, offsets)
        pairs = np.divmod(np.arange(len(tables) * len(background)), len(background))
        found = aligner.locate(background, rows, *pairs[::-1]).score.reshape(-1, len(background))
        ungapped = background_scores(aligner, rows, background)
        return cls(
            np.array(families, np.int32), scores, offsets, np.median(found, axis=1), ungapped
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], count: int) -> Self:
        """Check and take from a file those of a model with ``count`` families."""
        families = stored_indices(arrays, "families", np.int32, count)
        scores = stored(arrays, "scores", np.int8, None, UNKNOWN)
        offsets = stored_starts(arrays, "offsets", len(families), len(scores))
        if (np.diff(families) < 0).any() or not 0 < np.diff(offsets).min() <= np.diff(
            offsets
        ).max() <= MAX_LENGTH:
            raise ValueError("the profiles are out of order, or too long")
        chance = stored(arrays, "chance", np.float64, len(families))
        ungapped = stored(arrays, "ungapped_chance", np.uint8, len(families))
        return cls(families, scores, offsets, chance, ungapped)

    def arrays(self) -> dict[str, Array]:
        """The content, for a file."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.families)

    @cached_property
    def rows(self) -> Profiles:
        """As the aligner takes them."""
        return _rows(self.scores, self.offsets)

    @cached_property
    def screen(self) -> Screen:
        """Those that are searched directly."""
        order = np.argsort(self.rows.lengths, kind="stable")
        chosen = order[self.rows.lengths[order].cumsum() <= _MOST_SCREENED]
        return Screen(profile_aligner(), self.rows, chosen, self.ungapped_chance)

    def of_families(self, families: Ints) -> tuple[Ints, Ints]:
        """Pairs of a place in ``families`` and a profile of that family."""
        firsts, stops = (np.searchsorted(self.families, families, s) for s in ("left", "right"))
        return np.repeat(np.arange(len(families)), stops - firsts), ranges(firsts, stops - firsts)

    def locate(self, queries: Sequences, rows: Ints, profiles: Ints) -> tuple[Located, Floats]:
        """Each pair's alignment, and by how many nats it is rarer than the usual one."""
        found = profile_aligner().locate(queries, self.rows, rows, profiles)
        size = np.log(np.maximum(queries.lengths[rows], 1) / LENGTH)
        return found, NATS * (found.score - self.chance[profiles]) - size


def _rows(scores: Array, offsets: Ints) -> Profiles:
    rows = np.full((len(scores), PROFILE_ROW), -128, np.int8)
    rows[:, :UNKNOWN], rows[:, UNKNOWN] = scores, -1
    return Profiles(rows.view(np.uint8).ravel(), offsets)
