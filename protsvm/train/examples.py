"""Evidence to calibrate on: held-out sequences, their fragments, and sequences of no family.

Each is searched by the source that will serve queries, with what its SVMs have not seen masked.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from protsvm.base import defaults
from protsvm.base.arrays import Bools, Floats, Ints
from protsvm.base.runtime import Advance, parallel_map, task, warn
from protsvm.hits.hits import PairScorer
from protsvm.io.encoded import Sequences
from protsvm.kernels.base import Kernel
from protsvm.score.evidence import Evidence
from protsvm.score.fitting import Examples, Sample
from protsvm.score.prior import Prior
from protsvm.score.sources import EvidenceSource
from protsvm.train import decoys
from protsvm.train.background import SIGNIFICANT, background_proteins
from protsvm.train.folds import CalibrationFold, HeldOut
from protsvm.train.training_set import TrainingSet

_MOST_BACKGROUND = 5000
_PIECE_SHARE, _MOST_PIECES = 0.2, 1000  # of the held-out sequences, that are cut or lengthened too
_REAL_CELLS = 2e9  # of alignment, that are spent on the bundled proteins
_MOST_COVERAGE = 0.1  # beyond it, many of their weak hits are real ones


class Calibrating(NamedTuple):
    """What a training has gathered."""

    examples: Examples
    held_out: Ints
    """The sequences that are the first rows of the members, whole."""
    coverage: float | None
    """The share of the bundled proteins that have a significant hit."""

    @property
    def prior(self) -> Prior:
        """The model's default."""
        if self.coverage:
            tree = bool(self.examples.open_depth.any())
            return Prior.of_model(self.coverage, self.examples.family_count, tree)
        return Prior.of_share(defaults.UNKNOWN_PRIOR)


class Allowance(NamedTuple):
    """Where each query costs much: the most decoys of each kind, and the most bundled proteins."""

    decoys: int
    real: int


class _Found(NamedTuple):
    sequences: Ints
    evidence: Evidence
    weights: Floats


@dataclass(frozen=True)
class Gatherer:
    """Gathers the examples of one kernel and C."""

    training_set: TrainingSet
    kernel: Kernel
    aligns: bool
    stored: Callable[[Ints], PairScorer] | None
    """Gives the kernel values of training sequences, where they are known already."""
    background: Sequences | None
    proteins: Sequences | None = None
    allowance: Allowance | None = None

    def gather(
        self,
        final: EvidenceSource,
        folds: Sequence[CalibrationFold],
        sources: Iterable[EvidenceSource],
    ) -> Calibrating:
        """``final`` has the SVMs that have seen everything, and ``sources`` those of each fold."""
        made_up = self._non_members()
        count = sum(len(each.sequences) for fold in folds for each in (fold.members, fold.novel))
        share = min(_PIECE_SHARE, _MOST_PIECES / max(count, 1)) * self.aligns
        members: list[_Found] = []
        pieces: list[_Found] = []
        novel: list[_Found] = []
        total = count * (1 + share) + sum(map(len, made_up.values()))
        with task("Calibrating", total) as advance:
            non_members = {
                kind: Sample(self._evidence(final, each, None, None, advance), np.ones(len(each)))
                for kind, each in made_up.items()
            }
            for number, (fold, source) in enumerate(zip(folds, sources, strict=True)):
                random = np.random.default_rng(number)
                members += self._whole(source, fold.seen, fold.members, advance)
                pieces += self._pieces(source, fold.seen, fold.members, share, random, advance)
                novel += self._whole(source, fold.seen, fold.novel, advance)
                novel += self._pieces(source, fold.seen, fold.novel, share, random, advance)
        coverage = None
        if real := non_members.pop("real", None):
            unrelated = real.evidence.significance.max(axis=1) < SIGNIFICANT
            coverage = (np.count_nonzero(~unrelated) + 1) / (len(unrelated) + 2)
            if coverage < _MOST_COVERAGE:
                non_members["real"] = Sample(real.evidence.take(unrelated), real.weights[unrelated])
        held_out = np.concatenate([np.zeros(0, np.int64), *(each.sequences for each in members)])
        return Calibrating(self._examples(members + pieces, novel, non_members), held_out, coverage)

    def _examples(
        self, members: list[_Found], novel: list[_Found], non_members: dict[str, Sample]
    ) -> Examples:
        labels, tree = self.training_set.data.labels, self.training_set.tree
        inside, right, shared = None, np.zeros((0, 0), bool), np.zeros((0, 0), np.int64)
        if members:
            sequences, inside = _joined(members)
            right = labels.holds(sequences[:, None], inside.evidence.families)
        if novel:
            sequences, non_members["novel"] = _joined(novel)
            first, last = labels.starts[sequences], labels.starts[sequences + 1] - 1
            depths = [
                tree.shared_depths(own[:, None], non_members["novel"].evidence.families)
                for own in (
                    labels.codes[np.minimum(first + i, last)]
                    for i in range((last - first).max() + 1)
                )
            ]
            shared = np.max(depths, axis=0)
        return Examples(inside, right, non_members, shared, tree.open_depths, len(labels.families))

    def _whole(
        self, source: EvidenceSource, seen: Bools, held: HeldOut, advance: Advance
    ) -> list[_Found]:
        if not len(held.sequences):
            return []
        queries = self.training_set.data.sequences.take(held.sequences)
        evidence = self._evidence(source, queries, seen, held.sequences, advance)
        return [_Found(held.sequences, evidence, held.weights)]

    def _pieces(
        self,
        source: EvidenceSource,
        seen: Bools,
        held: HeldOut,
        share: float,
        random: np.random.Generator,
        advance: Advance,
    ) -> list[_Found]:
        """Some held-out sequences again: as fragments, or as a domain of a longer protein."""
        chosen = np.flatnonzero(random.random(len(held.sequences)) < share)
        if not len(chosen):
            return []
        queries = decoys.pieces(
            self.training_set.data.sequences.take(held.sequences[chosen]), random
        )
        evidence = self._evidence(source, queries, seen, None, advance)
        return [_Found(held.sequences[chosen], evidence, held.weights[chosen])]

    def _evidence(
        self,
        source: EvidenceSource,
        queries: Sequences,
        seen: Bools | None,
        positions: Ints | None,
        advance: Advance,
    ) -> Evidence:
        size = min(source.batch_size, 48)

        def gather(start: int) -> Evidence:
            rows = np.arange(start, min(start + size, len(queries)))
            scorer = self.stored(positions[rows]) if self.stored and positions is not None else None
            return source.gather(queries.take(rows), seen, scorer).evidence

        found = []
        for evidence in parallel_map(gather, range(0, len(queries), size)):
            found.append(evidence)
            advance(len(evidence.families))
        return Evidence.join(found).without(self.training_set.tree.inner)

    def _non_members(self) -> dict[str, Sequences]:
        if self.kernel.closed:
            return {}
        training = self.training_set.data.sequences
        count = 100 if self.aligns else int(np.clip(len(training) // 8, 150, 600))
        kinds = {
            "shuffled": decoys.shuffled_decoys(training, count),
            "biased": decoys.biased_decoys(training, count),
        }
        if self.aligns:
            proteins = self.proteins or background_proteins()
            cells = proteins.lengths.mean() * training.lengths.mean() * min(len(training), 500)
            kinds["real"] = proteins.take(
                range(int(np.clip(_REAL_CELLS / cells, 128, len(proteins))))
            )
        if self.allowance:
            most = dict.fromkeys(kinds, self.allowance.decoys) | {"real": self.allowance.real}
            kinds = {k: each.take(range(min(most[k], len(each)))) for k, each in kinds.items()}
        if self.background:
            own = set(training.parts)
            foreign = sorted(part for part in self.background.parts if part not in own)
            if copies := len(self.background) - len(foreign):
                warn(f"{copies:,} background sequences are training sequences, and are ignored")
            chosen = np.random.default_rng(0).permutation(len(foreign))[:_MOST_BACKGROUND]
            kinds["background"] = Sequences.from_parts([foreign[i] for i in chosen])
        usable = {
            kind: each.take(np.flatnonzero(each.longest_runs() >= self.kernel.min_length))
            for kind, each in kinds.items()
        }
        return {kind: sequences for kind, sequences in usable.items() if len(sequences)}


def _joined(found: list[_Found]) -> tuple[Ints, Sample]:
    sequences, evidence, weights = zip(*found, strict=True)
    return np.concatenate(sequences), Sample(Evidence.join(evidence), np.concatenate(weights))
