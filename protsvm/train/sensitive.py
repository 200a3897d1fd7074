"""The second stage of ``--sensitive``: the representatives' embeddings, and SVMs on those."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from protsvm.base.arrays import Floats, Ints
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.machine import available_memory
from protsvm.base.runtime import for_blocks, thread_count
from protsvm.hits.graph import find_edges
from protsvm.io.encoded import Sequences
from protsvm.kernels.base import Kernel
from protsvm.kernels.embedding import inference
from protsvm.kernels.embedding.residues import ResidueIndex, ResidueKernel
from protsvm.kernels.embedding.summary import Summaries, summarise
from protsvm.model.trained import Model, Stage
from protsvm.score.cascade import CascadeEvidence, Triage
from protsvm.score.fitting import Examples, Sample, calibrate
from protsvm.score.sources import Reference, choose_source
from protsvm.train.examples import Allowance
from protsvm.train.plan import Plan, Size
from protsvm.train.problems import Learned, LocalProblems
from protsvm.train.training_set import TrainingSet

_NEIGHBOURS = 48
_BLOCK = 64
_RIDGE = 0.1
_RESIDUE_BYTES, _NETWORK_BYTES = 70, 200e6


class SecondStage:
    """What does not depend on the first stage. ``summaries`` are those of the representatives."""

    kernel = ResidueKernel()
    allowance = Allowance(decoys=40, real=200)

    def __init__(
        self, training_set: TrainingSet, first: Kernel, summaries: Summaries | None
    ) -> None:
        if not any(base.centred for base in first.bases()) or first.closed:
            raise UsageError("--sensitive starts from alignment, so the kernel needs alignment()")
        self._training_set, self._summaries = training_set, summaries
        inference.weights()  # if they cannot be had, say so before the first stage is trained

    def added_to(self, plan: Plan, max_memory: float | None) -> Plan:
        """The first stage's plan, with this one's memory and time."""
        size = Size.of(self._training_set)
        queries = (
            200
            + min(size.sequences, plan.held_out) * (1 - size.representatives / size.sequences) / 4
        )
        residues = size.representative_residues * (self._summaries is None)
        residues += int(queries * size.residues / size.sequences) + 100_000
        memory = plan.memory + _NETWORK_BYTES + _RESIDUE_BYTES * size.representative_residues
        if memory > (limit := max_memory or available_memory()):
            raise ProtsvmError(
                f"--sensitive needs {memory / 1e9:.2f} GB of memory for these sequences, and there "
                f"are {limit / 1e9:.2f} GB. Raise --max-memory, or train without it."
            )
        seconds = 1.3 * plan.seconds + self.kernel.seconds(residues, 0) / thread_count()
        return plan._replace(memory=memory, seconds=seconds)

    @cached_property
    def index(self) -> ResidueIndex:
        """The kernel, bound to the training set."""
        sequences, clusters = self._training_set.data.sequences, self._training_set.clusters
        summaries = self._summaries or summarise(
            sequences.take(clusters.representatives), keep=True
        )
        return ResidueIndex(sequences, clusters, summaries)

    @cached_property
    def problems(self) -> LocalProblems:
        """The families' problems, on the graph of the nearest points."""

        def values(own: Ints, targets: Ints) -> Floats:
            return self.index.match(self.index.own(own), targets).values

        neighbours = _Neighbours(self.index)
        with inference.one_blas_thread():
            return LocalProblems(find_edges(neighbours, values), self._training_set, _RIDGE)

    def source(
        self, reference: Reference, triage: Triage, first: Learned, second: Learned
    ) -> CascadeEvidence:
        """The evidence that the two stages' SVMs give, as a model would."""
        earlier = choose_source(reference, *first)
        return CascadeEvidence(earlier, reference, triage, self.index, *second, training=True)

    def stage(self, learned: Learned, examples: Examples) -> Stage:
        """Fit the confidence to the cascade's examples."""
        calibration = calibrate(unsure_examples(examples), "language")
        return Stage(self.kernel, list(self.index.statistics()), *learned, calibration)


def embedded_part(training_set: TrainingSet, part: int, parts: int) -> Sequences:
    """Run ``part`` (from 0) of ``parts`` of the representatives. The runs are of about one size."""
    sequences, chosen = training_set.data.sequences, training_set.clusters.representatives
    lengths = sequences.lengths[chosen]
    own = (np.cumsum(lengths) - lengths) * parts // lengths.sum() == part
    return sequences.take(chosen[own])


def carried_over(model: Model, training_set: TrainingSet) -> Summaries | None:
    """For a sensitive model: the summaries of a revised set. Only new sequences are embedded."""
    if not model.sensitive:
        return None
    index = SecondStage.kernel.index(model.data.sequences, iter(model.stages[1].statistics))
    return index.embed(embedded_part(training_set, 0, 1), training=True).summaries


def unsure_examples(examples: Examples) -> Examples:
    """Those that reach the second stage."""

    def unsure(sample: Sample) -> Sample:
        asked = sample.evidence.asked
        answered = float(sample.weights[~asked].sum())
        return Sample(sample.evidence.take(asked), sample.weights[asked], answered)

    members, novel = examples.members, examples.non_members.get("novel")
    return examples._replace(
        members=unsure(members) if members and members.evidence.asked.any() else None,
        right=examples.right[members.evidence.asked] if members else examples.right,
        non_members={
            k: unsure(s) for k, s in examples.non_members.items() if s.evidence.asked.any()
        },
        shared_depth=examples.shared_depth[novel.evidence.asked]
        if novel
        else examples.shared_depth,
    )


class _Neighbours:
    """A :class:`NeighbourRule`: each sequence and its nearest points, with each pair once."""

    def __init__(self, index: ResidueIndex) -> None:
        self._own, self._lengths = index.embedded, index.reference.lengths
        self._near = np.full((len(index.reference), min(_NEIGHBOURS, len(self._own))), -1, np.int32)

        def fill(start: int, stop: int) -> None:
            own = self._own[start:stop]
            self._near[own] = index.closest(index.own(own), _NEIGHBOURS)

        with inference.one_blas_thread():
            for_blocks(fill, len(self._own), _BLOCK, "Comparing embeddings")

    def blocks(self) -> Iterator[tuple[range, float]]:
        for start in range(0, len(self._own), _BLOCK):
            rows = range(start, min(start + _BLOCK, len(self._own)))
            yield rows, float(self._lengths[self._own[rows]].sum())

    def candidates(self, rows: range) -> tuple[Ints, Ints]:
        own = self._own[rows]
        targets = self.around(own)
        mutual = (self._near[targets] == own[:, None, None]).any(axis=2)
        return own, np.where(
            (targets == own[:, None]) | (mutual & (targets > own[:, None])), -1, targets
        )

    def around(self, sequences: Ints) -> Ints:
        return self._near[sequences]
