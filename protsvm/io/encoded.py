"""Many sequences in one byte array."""

import hashlib
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np

from protsvm.base.archive import stored_indices, stored_starts
from protsvm.base.arrays import Array, Codes, Floats, Ints
from protsvm.base.errors import ProtsvmError
from protsvm.io.alphabet import DECODE, ENCODE, MAX_LENGTH, UNKNOWN, clean

SequenceInput: TypeAlias = Iterable[Any]
"""Strings, records from ``read_fasta``, or Biopython ``Seq`` and ``SeqRecord`` objects."""


class Sequences:
    """Sequence ``i`` is ``codes[offsets[i]:offsets[i + 1]]``."""

    def __init__(self, codes: Codes, offsets: Ints) -> None:
        self.codes = codes
        self.offsets = offsets

    @classmethod
    def from_parts(cls, parts: Sequence[bytes | memoryview]) -> Self:
        """Join sequences that are codes already."""
        offsets = np.zeros(len(parts) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, parts), np.int64, len(parts)), out=offsets[1:])
        return cls(np.frombuffer(b"".join(parts), np.uint8), offsets)

    @classmethod
    def from_clean(cls, texts: Iterable[str]) -> Self:
        """Encode sequences that :func:`clean` has passed."""
        joined = io.BytesIO()  # a list of the parts would double the memory
        lengths = [joined.write(text.encode().translate(ENCODE)) for text in texts]
        return cls(np.frombuffer(joined.getvalue(), np.uint8), np.cumsum([0, *lengths], dtype=int))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """Check and take the :meth:`arrays` of a file."""
        codes = stored_indices(arrays, "codes", np.uint8, UNKNOWN + 1)
        sequences = cls(codes, stored_starts(arrays, "offsets", None, len(codes)))
        if sequences.lengths.max(initial=0) > MAX_LENGTH:
            raise ValueError("a sequence is too long")
        return sequences

    def arrays(self) -> dict[str, Array]:
        """The content, for a file."""
        return {"codes": self.codes, "offsets": self.offsets}

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Codes:
        return self.codes[self.offsets[index] : self.offsets[index + 1]]

    @cached_property
    def lengths(self) -> Ints:
        """Residues in each sequence."""
        return np.diff(self.offsets)

    @cached_property
    def parts(self) -> list[bytes]:
        """The codes of each sequence."""
        codes = self.codes.tobytes()
        return [codes[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    def strings(self) -> list[str]:
        """The sequences as letters, with X for each unknown residue."""
        return [part.translate(DECODE).decode() for part in self.parts]

    def take(self, indices: Iterable[int] | Ints) -> "Sequences":
        """The sequences at ``indices``."""
        rows = indices if isinstance(indices, np.ndarray) else np.fromiter(indices, np.int64)
        return self.cut(rows, 0, self.lengths[rows])

    def cut(self, rows: Ints, starts: Ints | int, stops: Ints) -> "Sequences":
        """The residues ``starts[i]:stops[i]`` of each sequence ``rows[i]``."""
        view, firsts = self.codes.data, self.offsets[rows]
        bounds = zip((firsts + starts).tolist(), (firsts + stops).tolist(), strict=True)
        return Sequences.from_parts([view[start:stop] for start, stop in bounds])

    def batches(self, size: int) -> Iterator["Sequences"]:
        """The sequences, ``size`` at a time."""
        for start in range(0, len(self), size):
            yield self.take(range(start, min(start + size, len(self))))

    def reversed(self) -> "Sequences":
        """Each sequence from its end to its start."""
        return Sequences.from_parts([part[::-1] for part in self.parts])

    def shuffled(self, random: np.random.Generator) -> "Sequences":
        """Each sequence with its residues in a random order."""
        return Sequences.from_parts(
            [random.permutation(self[index]).tobytes() for index in range(len(self))]
        )

    def longest_runs(self) -> Ints:
        """The longest stretch of known residues in each sequence."""
        unknown, runs = np.flatnonzero(self.codes == UNKNOWN), np.array(self.lengths)
        for i in np.unique(np.searchsorted(self.offsets, unknown, "right") - 1):
            runs[i] = max(map(len, self[i].tobytes().split(bytes([UNKNOWN]))))
        return runs

    def composition(self) -> Ints:
        """How often each sequence holds each of the 20 residues."""
        owners = np.repeat(np.arange(len(self)) * (UNKNOWN + 1), self.lengths)
        counts = np.bincount(owners + self.codes, minlength=len(self) * (UNKNOWN + 1))
        return counts.reshape(-1, UNKNOWN + 1)[:, :UNKNOWN]

    def residue_shares(self) -> Floats:
        """The share of each residue. Ten more of each steady that of a tiny set."""
        counts = np.full(UNKNOWN, 10)
        for start in range(0, len(self.codes), 2**22):
            counts += np.bincount(self.codes[start : start + 2**22], minlength=UNKNOWN)[:UNKNOWN]
        shares: Floats = counts / counts.sum()
        return shares

    def identity_groups(self) -> Ints:
        """A number for each sequence, from 0 up, that identical sequences share."""
        seen: dict[bytes, int] = {}
        return np.array([seen.setdefault(part, len(seen)) for part in self.parts], np.int64)

    def distinct(self) -> "Sequences":
        """The first copy of each sequence."""
        return Sequences.from_parts(list(dict.fromkeys(self.parts)))

    def digest(self) -> str:
        """A checksum of the sequences and their order."""
        return hashlib.sha256(self.codes.tobytes() + self.offsets.tobytes()).hexdigest()


def as_items(sequences: SequenceInput) -> list[Any]:
    """List the sequences of any container, a dict or a one-column table included."""
    if isinstance(sequences, str | bytes) or hasattr(sequences, "translate"):
        raise ProtsvmError("expected a list of sequences, not one sequence. Wrap it in [ ].")
    if isinstance(sequences, Mapping):
        return list(sequences.values())
    if getattr(sequences, "ndim", 1) == 2:
        table = np.asarray(sequences, dtype=object)
        if table.shape[1] != 1:
            raise ProtsvmError(f"expected one column of sequences, not {table.shape[1]}")
        return list(table[:, 0])
    return list(sequences)


def text_of(item: Any, position: int) -> str:
    """The letters of a string, a record or a Biopython object."""
    inner = getattr(item, "sequence", getattr(item, "seq", item))
    if isinstance(inner, bytes):
        inner = inner.decode(errors="replace")
    if not hasattr(inner, "upper"):
        raise ProtsvmError(f"item {position} is of type {type(item).__name__}, not a sequence")
    return str(inner)


def encode(sequences: SequenceInput | Sequences) -> Sequences:
    """Check and encode sequences that a Python caller gave."""
    if isinstance(sequences, Sequences):
        return sequences
    texts = []
    for position, item in enumerate(as_items(sequences)):
        text, _, foreign = clean(text_of(item, position))
        if foreign is not None:
            raise ProtsvmError(f"sequence {position}: {foreign!r} is not a residue")
        if len(text) > MAX_LENGTH:
            raise ProtsvmError(
                f"sequence {position}: longer than the limit of {MAX_LENGTH:,} residues"
            )
        texts.append(text)
    return Sequences.from_clean(texts)
