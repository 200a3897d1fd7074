"""A model made ready for queries."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from protsvm.base.arrays import Floats, Ints
from protsvm.base.errors import UsageError
from protsvm.base.runtime import parallel_map, task, thread_count
from protsvm.hits.hits import Hits, Precision, Rows
from protsvm.hits.prefilter import Prefilter
from protsvm.io.encoded import Sequences
from protsvm.kernels.embedding import inference
from protsvm.kernels.embedding.residues import ResidueKernel
from protsvm.model.trained import Model
from protsvm.score.cascade import CascadeEvidence, Triage, rank_stages
from protsvm.score.sources import Reference, choose_source
from protsvm.score.weights import Ranking


class Scored(NamedTuple):
    """The candidates of some queries."""

    ranking: Ranking
    """Among the labels that can be called."""
    with_inner: Ranking | None
    """Among all the labels, if some name only a node of the tree."""
    scores: Floats | None = None
    """Every family's decision value."""

    @classmethod
    def join(cls, parts: Sequence["Scored"]) -> "Scored":
        """The rows of all the parts."""
        rankings, with_inner, scores = zip(*parts, strict=True)
        return cls(
            Ranking.join(rankings),
            Ranking.join(with_inner) if with_inner[0] else None,
            None if scores[0] is None else np.concatenate(scores),
        )


class Scorer:
    """Threads may share it.

    ``candidates`` is the size of the alignment prefilter: 0 turns it off, and ``None`` is the size
    that the model was calibrated for. ``fold`` lets a k-mer model sum its coefficients into the
    trie, which takes a moment and pays over many queries.
    """

    def __init__(self, model: Model, candidates: int | None = None, *, fold: bool = True) -> None:
        if candidates is not None and candidates < 0:
            raise UsageError("candidates must be 0, for the exact kernel, or more")
        self.model, self.stage = model, model.stages[0]
        self.candidates = model.search.candidates if candidates is None else candidates
        self.index = self.stage.index(model.data)
        aligner = self.index.aligning.aligner if self.index.aligning else None
        self.prefilter = Prefilter(model.search, model.data.sequences, aligner)
        centred = self.stage.kernel.centred
        self.search = self.prefilter.search(self.candidates, sparse=centred)
        reference = Reference(
            self.index, centred, self.search, model.data.labels, model.composition
        )
        self.source = choose_source(reference, self.stage.svms, self.stage.families, fold=fold)
        self.cascade: CascadeEvidence | None = None
        if model.sensitive:
            inference.weights()  # if they cannot be had, say so before any row is written
            later, triage = (
                model.stages[1],
                Triage(self.stage.calibration, model.prior, model.tree.inner),
            )
            index = ResidueKernel().index(model.data.sequences, iter(later.statistics))
            self.source = self.cascade = CascadeEvidence(
                self.source, reference, triage, index, later.svms, later.families
            )

    def rows(self, queries: Sequences, precision: Precision = np.float32) -> tuple[Hits, Rows]:
        """Each query's candidates, and their normalised kernel values."""
        hits = self.search.search(queries)
        return hits, self.index.values(queries, hits, precision)

    def score(self, queries: Sequences) -> Scored:
        """One batch of queries."""
        (scores, evidence), inner = self.source.gather(queries), self.model.tree.inner
        rank = partial(rank_stages, [stage.calibration for stage in self.model.stages])
        if not inner.any():
            return Scored(rank(evidence, len(inner)), None, scores)
        return Scored(rank(evidence.without(inner), len(inner)), rank(evidence, len(inner)), scores)

    def score_all(self, queries: Sequences, *, scores: bool = False) -> Scored:
        """:meth:`score` for any number of queries above zero, in parallel."""
        size = min(self.source.batch_size, -(-len(queries) // thread_count()))
        parts = []
        with task("Classifying", len(queries)) as advance:
            for part in parallel_map(self.score, queries.batches(size)):
                parts.append(part if scores else part._replace(scores=None))
                advance(len(part.ranking.shares))
        return Scored.join(parts)

    def nearest(self, queries: Sequences, families: Ints) -> Ints:
        """The most similar member of each query's family, where the evidence does not name it."""
        rows = (row for part in queries.batches(64) for row in self.rows(part)[1].values)
        members = map(self.model.data.labels.members, families)
        return np.array([own[row[own].argmax()] for row, own in zip(rows, members, strict=True)])
