"""The spectrum, mismatch and gapped kernels, on the trie."""

import math
import threading
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from protsvm.base.archive import stored
from protsvm.base.arrays import Array, Codes, Floats, Ints, Precision
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.machine import available_memory
from protsvm.base.runtime import for_blocks, parallel_map, stop_flag
from protsvm.io.alphabet import RESIDUES, UNKNOWN, residue_groups
from protsvm.io.encoded import Sequences
from protsvm.kernels.base import BaseKernel, Kernel
from protsvm.kernels.index import COMPARING, Index, Rows, Statistics, inverse_root
from protsvm.kernels.kmer import _trie, masks
from protsvm.kernels.kmer.substitution import SubstitutionSpectrum
from protsvm.kernels.parameters import call, whole

MAX_WINDOW = 32
_MAX_WORDS = 20**12  # five levels of table, and a tail of 32 bits
_MAX_REFERENCE = 2**24 - 1
_BATCH_BYTES = 150e6  # of trie, while one Gram matrix is filled
_FOLDED_TRIE_BYTES = 1e9
_KEPT_SHARE = 0.5  # of the memory, for a trie that is kept for the queries to come
_FOLDED_BYTES = 200e6


def spectrum(
    k: int, *, alphabet: str | None = None, presence: bool = False, matrix: str | None = None
) -> Kernel:
    """The dot product of k-mer counts (Leslie, Eskin and Noble, 2002).

    ``alphabet`` merges residues into groups, and ``presence`` counts each k-mer once. ``matrix``
    lets similar k-mers match too, for k up to 3.
    """
    k = whole("k", k, 1, MAX_WINDOW)
    if matrix is None:
        return KmerKernel("spectrum", (k,), k, k, 0, alphabet, presence)
    if alphabet is not None or presence:
        raise UsageError("matrix cannot be combined with alphabet or presence")
    return SubstitutionSpectrum(k, matrix)


def mismatch(k: int, m: int, *, alphabet: str | None = None, presence: bool = False) -> Kernel:
    """Feature b counts the k-mers within m substitutions of the word b (Leslie and others, 2004).

    With ``presence``, each distinct k-mer of a sequence counts once.
    """
    k = whole("k", k, 1, MAX_WINDOW)
    m = whole("m", m, 0, k - 1)
    return KmerKernel("mismatch", (k, m), k, k, m, alphabet, presence)


def gapped(g: int, k: int, *, alphabet: str | None = None, presence: bool = False) -> Kernel:
    """A feature is a choice of k of a window's g positions, with the word read there."""
    g = whole("g", g, 1, MAX_WINDOW)
    k = whole("k", k, 1, g)
    return KmerKernel("gapped", (g, k), g, k, 0, alphabet, presence)


class KmerKernel(BaseKernel):
    """Windows of ``width`` residues, ``k`` of them read, with up to ``m`` mismatches."""

    def __init__(
        self,
        name: str,
        arguments: tuple[int, ...],
        width: int,
        k: int,
        m: int,
        alphabet: str | None,
        presence: bool,
    ) -> None:
        if not isinstance(presence, bool):
            raise UsageError("presence must be True or False")
        if alphabet is not None and not isinstance(alphabet, str):
            raise UsageError('alphabet must be text, such as "murphy10" or "AG,ST,ILMV"')
        groups = list(RESIDUES) if alphabet is None else residue_groups(alphabet)
        self.letters = len(groups)
        if self.letters**k > _MAX_WORDS:
            most = int(math.log(_MAX_WORDS, self.letters) + 1e-9)
            raise UsageError(f"k can be at most {most} for an alphabet of {self.letters} letters")
        self.min_length = width
        self.weights = masks.mismatch_weights(k, m, self.letters) if m else {k: 1}
        self.shapes = masks.shapes(width, self.weights, 1 if presence else _trie.MAX_SHIFTS)
        self.pair_bound = sum(abs(shape.weight) * shape.shifts for shape in self.shapes)
        """No sum for one pair of windows goes beyond this."""
        if self.pair_bound > 2**40:
            raise UsageError("these parameters give counts too large to be exact. Lower m.")
        self._reduced = alphabet is not None
        self._presence = presence * (2 if m else 1)
        self._recode = np.full(UNKNOWN + 1, UNKNOWN, np.uint8)
        for code, group in enumerate(groups):
            self._recode[[RESIDUES.index(residue) for residue in group]] = code
        self._spec = call(name, *arguments, alphabet=alphabet, presence=presence)

    def __repr__(self) -> str:
        return self._spec

    def index(self, reference: Sequences, statistics: Iterator[Statistics] | None = None) -> Index:
        return KmerIndex(self, reference, next(statistics) if statistics else None)

    def seconds(self, residues: int, count: int) -> float:
        lists = [min(residues * (1.2 / self.letters) ** len(s.offsets), count) for s in self.shapes]
        return residues * sum(2e-8 + 2.5e-10 * size for size in lists)

    def codes(self, sequences: Sequences) -> Codes:
        """The sequences in the kernel's alphabet."""
        if self.pair_bound * int(sequences.lengths.max(initial=0)) ** 2 >= 2**63:
            raise ProtsvmError(f"{self} could overflow on sequences this long. Lower m.")
        return self._recode[sequences.codes] if self._reduced else sequences.codes

    def levels(self, shape: masks.Shape, residues: int) -> int:
        """The levels of a branch that are one table: as many as the residues can fill."""
        roomy = int(math.log(max(5 * residues, 8001), self.letters))
        tail = int(math.log(2**32 - 2, self.letters))
        return max(min(len(shape.offsets), roomy, 22), len(shape.offsets) - tail)

    def branch(self, shape: masks.Shape, residues: int) -> _trie.Branch:
        """An empty branch, sized for so many residues."""
        return _trie.Branch(
            shape.offsets,
            self.min_length,
            shape.first_shift,
            shape.shifts,
            shape.weight,
            self.letters,
            self._presence,
            self.levels(shape, residues),
        )

    def composition(self, sequences: Sequences) -> Floats:
        """The share of each letter in each sequence."""
        known = Sequences(self.codes(sequences), sequences.offsets).composition()[:, : self.letters]
        shares: Floats = known / np.maximum(known.sum(axis=1, keepdims=True), 1)
        return shares


class KmerIndex(Index):
    """The trie of a reference set. It is built when it is first needed."""

    def __init__(
        self, kernel: KmerKernel, reference: Sequences, statistics: Statistics | None
    ) -> None:
        if len(reference) > _MAX_REFERENCE or len(reference.codes) >= 2**32:
            raise ProtsvmError(f"a k-mer index holds at most {_MAX_REFERENCE:,} sequences")
        self.kernel, self.reference = kernel, reference
        self._longest = int(reference.lengths.max())
        self._bare = _trie.Trie(kernel.branch(shape, 0) for shape in kernel.shapes)
        self._columns = kernel.memo.find(reference) if kernel.memo else None
        self._kept: _trie.Trie | None = None
        self._lock = threading.Lock()
        if statistics:
            self.diagonal = stored(statistics, "diagonal", np.float64, len(reference))
        else:
            self.diagonal = self._diagonal(reference)

    def rows(self, queries: Sequences, precision: Precision) -> Rows:
        return Rows(self._values(queries, precision, lower=False), self._diagonal(queries))

    def lower(self, precision: Precision) -> Floats:
        return self._values(self.reference, precision, lower=True)

    @property
    def counting(self) -> "KmerIndex":
        return self

    def attribute(self, query: Sequences, weights: Floats) -> Floats:
        codes = self.kernel.codes(query)
        parts: Floats = np.sum([t.attribute(codes, weights) for t in self._tries(True)], axis=0)
        return parts

    def chance(
        self, queries: Sequences, diagonal: Floats, targets: Ints, weights: Floats
    ) -> Floats:
        """The weighted sum of normalised values to expect if all the sequences were shuffled."""
        kernel = self.kernel
        agree = kernel.composition(queries) @ self._composition[targets].T
        per_pair = np.zeros_like(agree)
        for kept in range(max(kernel.weights), -1, -1):
            per_pair *= agree
            per_pair += kernel.weights.get(kept, 0) * math.comb(kernel.min_length, kept)

        def reach(lengths: Ints, own: Floats) -> Floats:
            return np.maximum(lengths - kernel.min_length + 1, 0) * inverse_root(own)

        theirs = weights * reach(self.reference.lengths[targets], self.diagonal[targets])
        expected: Floats = reach(queries.lengths, diagonal) * (per_pair @ theirs)
        return expected

    def fold(self, weights: Floats) -> Callable[[Sequences], Rows] | None:
        """A quick way to the normalised values times ``weights``, if there is room for one.

        ``weights`` has a row for each reference sequence. They are summed into the leaves.
        """
        kernel, used = self.kernel, np.flatnonzero(weights.any(axis=1))
        shapes = masks.shapes(kernel.min_length, kernel.weights, 1)
        if not len(used) or len(self._batches(shapes, _FOLDED_TRIE_BYTES)) > 1:
            return None
        scaled = weights[used] * inverse_root(self.diagonal[used])[:, None]
        folded = _trie.Folded(self._build(shapes, self.reference.take(used)), scaled, _FOLDED_BYTES)

        def apply(queries: Sequences) -> Rows:
            sums = folded.sums(kernel.codes(queries), queries.offsets, stop_flag())
            diagonal = self._diagonal(queries)
            return Rows(sums * inverse_root(diagonal)[:, None], diagonal)

        return apply

    @cached_property
    def _composition(self) -> Floats:
        return self.kernel.composition(self.reference)

    def _diagonal(self, sequences: Sequences) -> Floats:
        codes, diagonal = self.kernel.codes(sequences), np.empty(len(sequences))

        def fill(start: int, stop: int) -> None:
            offsets = sequences.offsets[start : stop + 1]
            self._bare.diagonal(codes, offsets, diagonal[start:stop], stop_flag())

        for_blocks(fill, len(sequences), 512, "Counting k-mers")
        return diagonal

    def _values(self, queries: Sequences, precision: Precision, lower: bool) -> Floats:
        memo = self.kernel.memo
        if memo and self._columns is not None and (found := memo.find(queries)) is not None:
            return memo.block(found, self._columns, precision)
        values = np.zeros((len(queries), len(self.reference)), precision)
        for batch, trie in enumerate(self._tries(keep=not lower and len(queries) <= 1024)):
            self._add(trie, queries, values, lower, fresh=not batch)
            del trie  # so that two batches are never held at once
        return values

    def _add(
        self, trie: _trie.Trie, queries: Sequences, values: Floats, lower: bool, fresh: bool
    ) -> None:
        codes, width = self.kernel.codes(queries), values.shape[1]

        def fill(start: int, stop: int) -> None:
            offsets = queries.offsets[start : stop + 1]
            bound = self.kernel.pair_bound * self._longest * int(np.diff(offsets).max())
            sums: Array = np.empty(width, np.int32 if bound < 2**31 else np.int64)
            diagonal = start if lower else width
            trie.add_rows(codes, offsets, diagonal, sums, values[start:stop], fresh, stop_flag())

        for_blocks(fill, len(queries), 64, COMPARING)

    def _tries(self, keep: bool) -> Iterator[_trie.Trie]:
        """The trie, in batches of branches if it is large. One batch is kept for later calls."""
        budget = max(_BATCH_BYTES, len(self.reference) ** 2)
        if keep and not self._kept:
            budget = _KEPT_SHARE * available_memory()
        shapes = self.kernel.shapes
        batches = [shapes] if self._kept else self._batches(shapes, budget)
        if self._kept or (keep and len(batches) == 1):
            with self._lock:
                self._kept = self._kept or self._build(shapes, self.reference)
            yield self._kept
        else:
            yield from (self._build(batch, self.reference) for batch in batches)

    def _batches(self, shapes: list[masks.Shape], budget: float) -> list[list[masks.Shape]]:
        residues, used = len(self.reference.codes), 0
        batches: list[list[masks.Shape]] = [[]]
        for shape in shapes:
            levels = self.kernel.levels(shape, residues)
            size = 4 * (
                self.kernel.letters**levels + residues * (1 + (levels < len(shape.offsets)))
            )
            if batches[-1] and used + size > budget:
                batches.append([])
                used = 0
            batches[-1].append(shape)
            used += size
        return batches

    def _build(self, shapes: list[masks.Shape], sequences: Sequences) -> _trie.Trie:
        codes = self.kernel.codes(sequences)

        def fill(shape: masks.Shape) -> _trie.Branch:
            return self.kernel.branch(shape, len(codes)).fill(codes, sequences.offsets)

        # The deepest branches take longest, so they start first.
        return _trie.Trie(parallel_map(fill, sorted(shapes, key=lambda s: -len(s.offsets))))
