"""One local alignment of two sequences."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from protsvm.base.arrays import Codes, Floats, Ints
from protsvm.io.alphabet import DECODE, UNKNOWN

_GAP = 255
_LINE = 60


class Alignment(NamedTuple):
    """Of a query and a target."""

    query: Codes
    target: Codes
    places: Ints
    """For each residue of the target: the place of its partner in the query, or -1."""

    def lines(self, scores: Floats) -> Iterator[str]:
        """The alignment for people to read. ``+`` marks a pair that ``scores`` favours."""
        ours, theirs = self._rows()
        top, bottom = (
            row.tobytes().translate(DECODE[:_GAP] + b"-").decode() for row in (ours, theirs)
        )
        middle = "".join(
            " " if max(a, b) >= UNKNOWN else letter if a == b else " +"[int(scores[a, b] > 0)]
            for a, b, letter in zip(ours.tolist(), theirs.tolist(), top, strict=True)
        )
        paired = int(np.argmax(self.places >= 0))
        places = [int(self.places[paired]), paired]
        for first in range(0, len(top), _LINE):
            for side, (title, row) in enumerate((("query", top), ("nearest", bottom))):
                piece, start = row[first : first + _LINE], places[side] + 1
                places[side] += len(piece) - piece.count("-")
                yield f"{title:<7} {start:>6} {piece} {places[side]}"
                yield "" if side else (" " * 15 + middle[first : first + _LINE]).rstrip()

    def _rows(self) -> tuple[Codes, Codes]:
        theirs = np.flatnonzero(self.places >= 0)
        ours = self.places[theirs]
        pairs = np.cumsum(np.append(0, np.diff(ours) + np.diff(theirs) - 1))
        rows = np.full((2, pairs[-1] + 1), _GAP, np.uint8)
        for row, codes, own in zip(rows, (self.query, self.target), (ours, theirs), strict=True):
            every = np.arange(own[0], own[-1] + 1)
            before = np.searchsorted(own, every, "right") - 1
            row[pairs[before] + every - own[before]] = codes[every]
        return rows[0], rows[1]
