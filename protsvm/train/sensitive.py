"""The second stage of ``--sensitive``: the cores' embeddings, and SVMs on those."""

from functools import cached_property

import numpy as np

from protsvm.base.arrays import Floats, Ints
from protsvm.base.errors import ProtsvmError
from protsvm.base.machine import available_memory
from protsvm.base.runtime import thread_count
from protsvm.hits.graph import find_edges
from protsvm.io.encoded import Sequences
from protsvm.kernels.embedding import inference
from protsvm.kernels.embedding.residues import Embedded, ResidueIndex, seconds_for
from protsvm.kernels.embedding.summary import summarise
from protsvm.score.evidence import firsts_of
from protsvm.score.fitting import Examples, Sample
from protsvm.train.plan import Plan, Size
from protsvm.train.problems import LocalProblems
from protsvm.train.targets import TargetTraining
from protsvm.train.training_set import TrainingSet

MOST_UNRELATED = 50
"""Decoys of each kind to calibrate on, since each must be embedded."""

_NEIGHBOURS = 48
_RIDGE = 0.1
_RESIDUE_BYTES, _NETWORK_BYTES = 70, 200e6


class SecondStage:
    """What does not depend on the first stage's SVMs."""

    def __init__(self, training_set: TrainingSet, targets: TargetTraining) -> None:
        self._set, self._targets = training_set, targets
        self.known: Embedded | None = None
        """Sequences that need not be embedded again."""

    @cached_property
    def embedded(self) -> Ints:
        """The cores of the representatives."""
        members = self._targets.learnt.cores.members
        return np.flatnonzero(self._set.clusters.representative_of[members] == members)

    def part(self, part: int, parts: int) -> Sequences:
        """Run ``part`` (from 0) of ``parts`` of those cores. The runs are of about one size."""
        sequences = self._targets.library.sequences
        lengths = sequences.lengths[self.embedded]
        return sequences.take(
            self.embedded[(lengths.cumsum() - lengths) * parts // lengths.sum() == part]
        )

    @cached_property
    def index(self) -> ResidueIndex:
        """Of the cores."""
        own = self.part(0, 1)
        summaries = (
            self.known.reused_for(own).summaries if self.known else summarise(own, keep=True)
        )
        return ResidueIndex(self._targets.library.sequences, self.embedded, summaries)

    @cached_property
    def problems(self) -> LocalProblems:
        """The families' problems, on the graph of the nearest points."""
        index = self.index

        def neighbours(own: Ints) -> tuple[Ints, Floats]:
            queries = index.own(own)
            targets = index.closest(queries, _NEIGHBOURS)
            return targets, index.match(
                queries, np.where(targets == own[:, None], -1, targets)
            ).values

        with inference.one_blas_thread():
            edges = find_edges(neighbours, self.embedded)
        return LocalProblems(edges, self._targets.learnt.cores.labels, _RIDGE)


def with_second_stage(plan: Plan, size: Size, max_memory: float | None) -> Plan:
    """The first stage's plan, with the second's memory and time."""
    inference.weights()  # if they cannot be had, say so before the first stage is trained
    queries = (
        200 + min(size.sequences, plan.held_out) * (1 - size.representatives / size.sequences) / 4
    )
    residues = (
        size.representative_residues + int(queries * size.residues / size.sequences) + 100_000
    )
    memory = plan.memory + _NETWORK_BYTES + _RESIDUE_BYTES * size.representative_residues
    if memory > (limit := max_memory or available_memory()):
        raise ProtsvmError(
            f"--sensitive needs {memory / 1e9:.2f} GB of memory for these sequences, and there "
            f"are {limit / 1e9:.2f} GB. Raise --max-memory, or train without it."
        )
    return plan._replace(
        memory=memory, seconds=1.3 * plan.seconds + seconds_for(residues) / thread_count()
    )


def unsure_examples(examples: Examples) -> Examples:
    """Those that reach the second stage."""

    def unsure(sample: Sample) -> Sample:
        asked = sample.evidence["asked"][firsts_of(sample.evidence)] > 0
        return sample.take(asked)._replace(answered=float(sample.weights[~asked].sum()))

    samples = {kind: unsure(each) for kind, each in examples.samples.items()}
    return examples._replace(samples={k: each for k, each in samples.items() if len(each.weights)})
