"""Candidates from an index of spaced seeds. ``_seeds.pyx`` has the algorithm."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from protsvm.align.matrices import blosum62
from protsvm.base.archive import stored
from protsvm.base.arrays import Array, Bools, Ints
from protsvm.base.errors import ProtsvmError
from protsvm.base.runtime import stop_flag
from protsvm.hits import _seeds
from protsvm.io.encoded import Sequences

# What a seed must have around it: residues of the same class among the 16 of its print, and the
# score of its window. A query of up to the third number of residues has few seeds, and needs less.
# The larger the index, in residues, the more chance seeds there are to turn away.
_TUNINGS = {8_000_000: (5, 68, 160), 40_000_000: (6, 76, 160), 2**31: (6, 78, 0)}


class Seeded(NamedTuple):
    """A row for each query, the best first."""

    targets: Ints
    """-1 is an empty place."""
    merits: Ints
    """About the score without gaps, above chance."""
    bands: Ints
    """The lowest and the highest diagonal on which the alignment may lie."""


def seed_arrays(targets: Sequences) -> dict[str, Array]:
    """The index of some sequences, as a model stores it."""
    if _seeds.layout(targets.lengths)[-1] >= 2**31 - 64:
        raise ProtsvmError(
            "the representatives have more than the limit of 2,000 million residues. "
            "Split the families among several models."
        )
    built = _seeds.build(targets.codes, targets.offsets)
    return dict(zip(("letters", "starts", "places", "prints"), built, strict=True))


class SeedIndex:
    """:func:`seed_arrays`, ready to search."""

    def __init__(self, lengths: Ints, arrays: Mapping[str, Array]) -> None:
        letters = stored(arrays, "letters", np.uint8, None)
        starts, places = (stored(arrays, name, np.int32, None) for name in ("starts", "places"))
        self._tuning = next(each for most, each in _TUNINGS.items() if lengths.sum() <= most)
        self._core = _seeds.Index(
            letters, starts, places, stored(arrays, "prints", np.int64, None), lengths, blosum62()
        )

    def find(
        self,
        queries: Sequences,
        allowed: Bools,
        count: int,
        own: Ints | None = None,
    ) -> Seeded:
        """Up to ``count`` targets for each query, other than its ``own``."""
        own = np.full(len(queries), -1) if own is None else own
        search = _seeds.Search(self._core, allowed.view(np.uint8))
        return Seeded(
            *search.run(
                queries.codes,
                queries.offsets,
                own.astype(np.int32),
                count,
                self._tuning,
                stop_flag(),
            )
        )
