"""Evidence to calibrate on: held-out sequences, their fragments, and sequences of no family.

Each meets the engine that will serve queries, with what its SVMs have not seen masked.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from protsvm.annotate.engine import Annotator
from protsvm.base.arrays import Bools, Floats, Ints, best_within, spans
from protsvm.base.runtime import warn
from protsvm.io.encoded import Sequences
from protsvm.kernels.base import Kernel
from protsvm.score.evidence import SIGNIFICANT, Evidence, firsts_of, joined
from protsvm.score.fitting import Examples, Sample
from protsvm.score.prior import Prior
from protsvm.train import decoys
from protsvm.train.background import background_proteins, related_to
from protsvm.train.folds import CalibrationFold, HeldOut
from protsvm.train.training_set import TrainingSet

_MOST_BACKGROUND = 5000
_PIECE_SHARE, _MOST_PIECES = 0.2, 1000  # of the held-out sequences, that are cut or lengthened too
_MOST_COVERAGE = 0.1  # beyond it, many weak hits of the bundled proteins are real ones


class Calibrating(NamedTuple):
    """What a training has gathered."""

    examples: Examples
    held_out: Ints
    """The sequences that are the first regions of the members, whole."""
    known: Bools
    """For each label of those in turn: whether its fold had seen that label."""
    prior: Prior
    """The model's default."""


@dataclass(frozen=True)
class Gatherer:
    """Gathers examples. ``proteins`` stand in for the bundled ones."""

    training_set: TrainingSet
    kernel: Kernel
    background: Sequences | None
    proteins: Sequences | None = None
    most: int | None = None
    """Of each kind of unrelated sequence, where each query costs much."""

    def gather(
        self, final: Annotator, folds: Iterable[tuple[CalibrationFold, Annotator]]
    ) -> Calibrating:
        """``final`` has seen everything."""
        parts: dict[str, list[Sample]] = defaultdict(list)
        held_out: list[Ints] = [np.zeros(0, np.int64)]
        known, labels = [np.zeros(0, bool)], self.training_set.data.labels
        for number, (fold, annotator) in enumerate(folds):
            random = np.random.default_rng(number)
            count = len(fold.members.sequences) + len(fold.novel.sequences)
            share = min(_PIECE_SHARE, _MOST_PIECES / 4 / count) * bool(final.model.targets)
            for kind, held in (("members", fold.members), ("novel", fold.novel)):
                whole = self.training_set.data.sequences.take(held.sequences)
                parts[kind].append(self._held_out(annotator, whole, held, kind))
                some = np.flatnonzero(random.random(len(whole)) < share)
                cut, held = (
                    decoys.pieces(whole.take(some), random),
                    HeldOut(held.sequences[some], held.weights[some]),
                )
                parts[f"{kind} cut"].append(self._held_out(annotator, cut, held, kind))
            if fold.within is None:
                held_out.append(fold.members.sequences)
                own = labels.codes[spans(labels.starts, fold.members.sequences)[0]]
                known.append(np.isin(own, labels.codes[fold.seen[labels.owners]]))
        for kind in ("members", "novel"):
            parts[kind] += parts.pop(f"{kind} cut", [])
        coverage = None
        for kind, queries in self._non_members.items():
            evidence = leading(final.all_evidence(queries, "Calibrating"))
            sample = Sample(evidence, np.ones(len(queries)), np.zeros(len(evidence), np.int64))
            if kind == "real":
                related = (
                    np.maximum.reduceat(evidence["significance"], firsts_of(evidence))
                    >= SIGNIFICANT
                    if final.model.targets
                    else related_to(self.training_set.data.sequences, queries)
                )
                coverage = (np.count_nonzero(related) + 1) / (len(related) + 2)
                sample = sample.take(
                    ~related & (coverage < _MOST_COVERAGE or not final.model.targets)
                )
            parts[kind if kind == "background" else "unrelated"].append(sample)
        samples = {kind: Sample.join(own) for kind, own in parts.items() if own}
        tree = self.training_set.tree
        return Calibrating(
            Examples({k: s for k, s in samples.items() if len(s.weights)}, tree.open_depths),
            np.concatenate(held_out),
            np.concatenate(known),
            Prior.of_model(coverage, len(tree.inner), bool(tree.open_depths.any())),
        )

    def _held_out(
        self, annotator: Annotator, queries: Sequences, held: HeldOut, kind: str
    ) -> Sample:
        labels, tree = self.training_set.data.labels, self.training_set.tree
        evidence = annotator.all_evidence(queries, "Calibrating")
        own = held.sequences[evidence["protein"]]
        right = labels.holds(own, evidence["family"])
        evidence = leading(evidence, 1000.0 * (right & (evidence["significance"] > SIGNIFICANT)))
        own, families = held.sequences[evidence["protein"]], evidence["family"]
        if kind == "members":
            return Sample(evidence, held.weights, labels.holds(own, families).astype(np.int64))
        first, last = labels.starts[own], labels.starts[own + 1] - 1
        depths = [
            tree.shared_depths(labels.codes[np.minimum(first + i, last)], families)
            for i in range((last - first).max(initial=0) + 1)
        ]
        return Sample(evidence, held.weights, np.max(depths, axis=0))

    @cached_property
    def _non_members(self) -> dict[str, Sequences]:
        if self.kernel.closed:
            return {}
        training = self.training_set.data.sequences
        count = 100 if self.kernel.aligner() else int(np.clip(len(training) // 8, 150, 600))
        real = self.proteins or background_proteins()
        costly = len(training.codes) > 200_000 or any(b.overhead for b in self.kernel.bases())
        kinds = {
            "shuffled": decoys.shuffled_decoys(training, min(count, self.most or count)),
            "biased": decoys.biased_decoys(training, min(count, self.most or count)),
            "real": real.take(range(min(len(real), 4 * (self.most or (64 if costly else 150))))),
        }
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


def leading(evidence: Evidence, bonus: Floats | float = 0) -> Evidence:
    """Each protein's most significant region, in order."""
    regions = evidence["region"][best_within(evidence["protein"], evidence["significance"] + bonus)]
    kept = evidence[np.isin(evidence["region"], regions)]
    return joined([kept[np.argsort(kept["protein"], kind="stable")]])
