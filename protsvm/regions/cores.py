"""The part of a member that carries a label. Only such cores are searched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from protsvm.base.archive import stored, stored_indices, stored_starts
from protsvm.base.arrays import Array, Bools, Floats, Ints, bounds_of, owners_of, spans
from protsvm.io.encoded import Sequences
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels


def reach(scores: Array) -> Floats:
    """How far beyond an alignment of such a score the two sequences may still be homologous.

    A remote pair aligns only where it is most conserved. A close pair aligns as far as it is alike.
    """
    found: Floats = 15 + 2.5 * np.maximum(150 - scores, 0)
    return found


@dataclass(frozen=True, eq=False)
class Cores:
    """A member has one core for each set of its labels that lie in one place."""

    members: Ints
    """In order."""
    labels: Labels
    starts: Ints
    """Core ``i`` is made of the ``pieces[starts[i]:starts[i + 1]]``."""
    pieces: Ints
    """The start and the stop of each, in its member."""
    usual: Ints
    """The length of the whole core: its own, unless its member is a fragment."""

    @classmethod
    def of(
        cls, data: Labelled, members: Ints, labels: Sequence[Ints], kept: Sequence[Bools]
    ) -> Self:
        """From each core's member, its labels, and a flag for each residue of the member."""
        pieces = [np.flatnonzero(np.diff(each, prepend=False, append=False)) for each in kept]
        codes = np.concatenate([np.zeros(0, np.int32), *labels]).astype(np.int32)
        return cls(
            members.astype(np.int32),
            replace(data.labels, starts=bounds_of(np.array([*map(len, labels)])), codes=codes),
            bounds_of(np.array([len(each) // 2 for each in pieces])),
            np.concatenate([np.zeros(0, np.int32), *pieces]).astype(np.int32).reshape(-1, 2),
            np.array([each.sum() for each in kept], np.int32),
        )

    @classmethod
    def whole(cls, data: Labelled, members: Ints) -> Self:
        """All of each of some members."""
        entries, starts = spans(data.labels.starts, members)
        lengths = data.sequences.lengths[members].astype(np.int32)
        labels = replace(data.labels, starts=starts, codes=data.labels.codes[entries])
        pieces = np.column_stack([np.zeros_like(lengths), lengths])
        return cls(members.astype(np.int32), labels, np.arange(len(members) + 1), pieces, lengths)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The cores of all the parts."""
        starts = bounds_of(np.concatenate([np.diff(part.labels.starts) for part in parts]))
        codes = np.concatenate([part.labels.codes for part in parts])
        return cls(
            np.concatenate([part.members for part in parts]),
            replace(parts[0].labels, starts=starts, codes=codes),
            bounds_of(np.concatenate([np.diff(part.starts) for part in parts])),
            np.concatenate([part.pieces for part in parts]),
            np.concatenate([part.usual for part in parts]),
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], data: Labelled) -> Self:
        """Check and take its :meth:`arrays`."""
        members = stored_indices(arrays, "members", np.int32, len(data))
        codes = stored_indices(arrays, "labels/codes", np.int32, len(data.families))
        bounds = stored_starts(arrays, "labels/starts", len(members), len(codes))
        labels = replace(data.labels, starts=bounds, codes=codes)
        pieces = stored(arrays, "pieces", np.int32, None, 2)
        starts = stored_starts(arrays, "starts", len(members), len(pieces))
        found = cls(
            members, labels, starts, pieces, stored(arrays, "usual", np.int32, len(members))
        )
        (first, stop), room = pieces.T, data.sequences.lengths[members]
        if (
            not (np.diff(starts).all() and np.diff(bounds).all() and labels.sizes.all())
            or not data.labels.holds(members[labels.owners], codes).all()
            or ((first < 0) | (first >= stop) | (stop > room[owners_of(starts)])).any()
            or (found.lengths > np.minimum(found.usual, room)).any()
        ):
            raise ValueError("the cores do not match the members")
        return found

    def arrays(self) -> dict[str, Array]:
        """The content, for a file."""
        own = {name: getattr(self, name) for name in ("members", "starts", "pieces", "usual")}
        return own | {"labels/starts": self.labels.starts, "labels/codes": self.labels.codes}

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def lengths(self) -> Ints:
        """The residues of each."""
        return np.diff(bounds_of(self.pieces[:, 1] - self.pieces[:, 0])[self.starts])

    def take(self, rows: Ints) -> "Cores":
        """Some of them."""
        (codes, bounds), (pieces, starts) = (
            spans(self.labels.starts, rows),
            spans(self.starts, rows),
        )
        labels = replace(self.labels, starts=bounds, codes=self.labels.codes[codes])
        return Cores(self.members[rows], labels, starts, self.pieces[pieces], self.usual[rows])

    def cut_from(self, sequences: Sequences) -> Sequences:
        """Their residues."""
        cut = sequences.cut(self.members[owners_of(self.starts)], *self.pieces.T)
        return Sequences(cut.codes, cut.offsets[self.starts])
