"""Where the gaps stood in sequences that came as rows of an alignment."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from protsvm.base.archive import stored, stored_starts
from protsvm.base.arrays import Array, Ints, spans

_BATCH = 2000  # rows


class Gaps(NamedTuple):
    """Sequence ``i`` has the runs ``starts[i]:starts[i + 1]``, in order.

    >>> Gaps.of(["--AC-D", "ACD"]).rows(["ACD", "ACD"])
    ['--AC-D', 'ACD']
    """

    starts: Ints
    places: Ints
    """The residues that come before each run."""
    lengths: Ints

    @classmethod
    def of(cls, rows: Iterable[str]) -> Self:
        """From rows in which a gap is ``-``. A sequence that was not aligned may be empty."""
        rows, counts = iter(rows), [np.zeros(1, np.int64)]
        places, lengths = bytearray(), bytearray()  # lists of the parts would double the memory
        while batch := list(islice(rows, _BATCH)):
            text = np.frombuffer(f" {' '.join(batch)} ".encode(), np.uint8)
            first, stop = np.flatnonzero(np.diff(text == ord("-"))).reshape(-1, 2).T
            bounds = np.cumsum([0, *(len(row) + 1 for row in batch)])
            starts, before = np.searchsorted(first, bounds), np.append(0, np.cumsum(stop - first))
            counts.append(np.diff(starts))
            earlier = before[:-1] + np.repeat(bounds[:-1] - before[starts[:-1]], counts[-1])
            places += (first - earlier).astype(np.int32).tobytes()
            lengths += (stop - first).astype(np.int32).tobytes()
        starts = np.cumsum(np.concatenate(counts))
        return cls(starts, np.frombuffer(places, np.int32), np.frombuffer(lengths, np.int32))

    @classmethod
    def none(cls, count: int) -> Self:
        """Of so many sequences that were not aligned."""
        return cls(np.zeros(count + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int32))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The sequences of all the parts."""
        sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
        _, places, lengths = map(np.concatenate, zip(*parts, strict=True))
        return cls(np.cumsum(sizes, dtype=np.int64), places, lengths)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], residues: Ints) -> Self:
        """Check and take from a file those of sequences with so many ``residues`` each."""
        places = stored(arrays, "places", np.int32, None)
        lengths = stored(arrays, "lengths", np.int32, len(places))
        starts = stored_starts(arrays, "starts", len(residues), len(places))
        if ((places < 0) | (places > np.repeat(residues, np.diff(starts))) | (lengths < 1)).any():
            raise ValueError("a gap lies outside its sequence")
        return cls(starts, places, lengths)

    @property
    def totals(self) -> Ints:
        """The gap characters of each sequence."""
        return np.diff(np.append(0, np.cumsum(self.lengths))[self.starts])

    def take(self, indices: Ints) -> "Gaps":
        """Those of some sequences."""
        entries, starts = spans(self.starts, indices)
        return Gaps(starts, self.places[entries], self.lengths[entries])

    def rows(self, texts: Iterable[str]) -> list[str]:
        """The sequences with their gaps put back."""
        found = []
        for text, first, stop in zip(texts, self.starts[:-1], self.starts[1:], strict=True):
            cuts, runs = self.places[first:stop].tolist(), [*self.lengths[first:stop].tolist(), 0]
            pieces = zip([0, *cuts], [*cuts, len(text)], runs, strict=True)
            found.append("".join(text[a:b] + "-" * run for a, b, run in pieces))
        return found
