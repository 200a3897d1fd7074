"""One local alignment of two sequences."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from protsvm.base.arrays import Codes, Floats
from protsvm.io.alphabet import DECODE, UNKNOWN

_PAIR, _QUERY_ONLY, _TARGET_ONLY = range(3)
_GAP = 255
_LINE = 60


class Alignment(NamedTuple):
    """Starts count from 0, and a stop is the place after the last residue."""

    query: Codes
    target: Codes
    score: int
    start: int
    target_start: int
    columns: Codes
    """For each column: 0 for a pair, 1 for a residue of the query alone, 2 for the target's."""

    @property
    def stop(self) -> int:
        """In the query."""
        return self.start + int(np.count_nonzero(self.columns != _TARGET_ONLY))

    @property
    def target_stop(self) -> int:
        """In the target."""
        return self.target_start + int(np.count_nonzero(self.columns != _QUERY_ONLY))

    @property
    def identity(self) -> float:
        """Identical pairs over all the columns, gaps included."""
        ours, theirs = self._rows()
        return np.count_nonzero((ours == theirs) & (ours < UNKNOWN)) / max(len(ours), 1)

    def lines(self, scores: Floats, query_offset: int = 0) -> Iterator[str]:
        """The alignment for people to read. ``+`` marks a pair that ``scores`` favours."""
        ours, theirs = self._rows()
        top, bottom = (
            row.tobytes().translate(DECODE[:_GAP] + b"-").decode() for row in (ours, theirs)
        )
        middle = "".join(
            " " if max(a, b) >= UNKNOWN else letter if a == b else " +"[int(scores[a, b] > 0)]
            for a, b, letter in zip(ours.tolist(), theirs.tolist(), top, strict=True)
        )
        places = [self.start + query_offset, self.target_start]
        for first in range(0, len(top), _LINE):
            for side, (title, row) in enumerate((("query", top), ("nearest", bottom))):
                piece, start = row[first : first + _LINE], places[side] + 1
                places[side] += len(piece) - piece.count("-")
                yield f"{title:<7} {start:>6} {piece} {places[side]}"
                yield "" if side else (" " * 15 + middle[first : first + _LINE]).rstrip()

    def _rows(self) -> tuple[Codes, Codes]:
        ours, theirs = np.full((2, len(self.columns)), _GAP, np.uint8)
        ours[self.columns != _TARGET_ONLY] = self.query[self.start : self.stop]
        theirs[self.columns != _QUERY_ONLY] = self.target[self.target_start : self.target_stop]
        return ours, theirs
