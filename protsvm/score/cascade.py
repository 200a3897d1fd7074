"""Evidence in two stages: alignment for every query, and the language model for the unsure ones.

Whether a query goes on depends on the model's own prior, not on the user's or on the threshold.
So it is the same in calibration and in serving, and each stage's weights fit the queries it gets.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from protsvm.base.arrays import Array, Bools, Floats, Ints
from protsvm.hits.hits import Hits, PairScorer, Precision, Rows
from protsvm.io.encoded import Sequences
from protsvm.kernels.embedding.residues import CANDIDATES, Embedded, Matches, ResidueIndex
from protsvm.score.evidence import Evidence, FamilyStatistics
from protsvm.score.prior import Prior
from protsvm.score.sources import EvidenceSource, Gathered, HitEvidence, Reference
from protsvm.score.weights import Calibration, Ranking
from protsvm.svm.solver import SVMSet

SURE = 0.9  # in cross-validation a higher bar gains nothing, and 0.8 loses recall

_NO_SIGNIFICANCE = -10.0  # of a family that was not among the first stage's candidates


class Compared(NamedTuple):
    """Queries that have met the language model. It stands in for a search and for a kernel."""

    queries: Embedded
    targets: Ints
    matches: Matches

    def search(self, queries: Sequences, allowed: Bools | None = None) -> Hits:
        """See :class:`CandidateSearch`."""
        return Hits(self.targets)

    def values(self, queries: Sequences, hits: Hits, precision: Precision = np.float32) -> Rows:
        """See :class:`PairScorer`."""
        return Rows(self.matches.values.astype(precision), np.ones(len(queries)))


class Triage(NamedTuple):
    """What decides whether the first stage has answered."""

    calibration: Calibration
    prior: Prior
    inner: Bools
    """The labels that cannot be called."""

    def ranking(self, evidence: Evidence) -> Ranking:
        """The first stage's own."""
        return self.calibration.rank(evidence.without(self.inner), len(self.inner))

    def unsure(self, ranking: Ranking) -> Ints:
        """The queries that go on."""
        return np.flatnonzero(ranking.confidence(self.prior)[:, 0] < SURE)


@dataclass(frozen=True)
class CascadeEvidence:
    """An :class:`EvidenceSource`. ``training`` lets it keep the queries' embeddings."""

    first: EvidenceSource
    reference: Reference
    triage: Triage
    index: ResidueIndex
    svms: SVMSet
    families: FamilyStatistics
    training: bool = False
    batch_size: int = 32

    def gather(
        self, queries: Sequences, allowed: Bools | None = None, scorer: PairScorer | None = None
    ) -> Gathered:
        """See :class:`EvidenceSource`. ``scorer`` stands in for the first stage's kernel."""
        scores, evidence = self.first.gather(queries, allowed, scorer)
        ranking = self.triage.ranking(evidence)
        if not len(rows := self.triage.unsure(ranking)):
            return Gathered(scores, evidence)
        earlier = evidence.take(rows)
        compared = self._compare(queries.take(rows), earlier, allowed)
        reference = replace(self.reference, index=self.index, centred=False, search=compared)
        source = HitEvidence(reference, self.svms, self.families)
        scores[rows], later = source.gather(compared.queries.sequences, None, compared)
        later = self._merged(later, compared, earlier, ranking.take(rows))
        order = np.arange(len(queries))
        order[rows] = len(queries) + np.arange(len(rows))
        return Gathered(scores, Evidence.join([evidence, later]).take(order))

    def compared(self, query: Sequences) -> Compared | None:
        """What the second stage makes of one query, unless the first answers it."""
        evidence = self.first.gather(query).evidence
        unsure = len(self.triage.unsure(self.triage.ranking(evidence)))
        return self._compare(query, evidence, None) if unsure else None

    def _compare(self, queries: Sequences, earlier: Evidence, allowed: Bools | None) -> Compared:
        """The candidates are the nearest points, and the first stage's best hit in each family."""
        embedded = self.index.embed(queries, training=self.training)
        representative_of = self.index.clusters.representative_of
        aligned = np.where(earlier.nearest < 0, -1, representative_of[earlier.nearest])
        targets = np.hstack([self.index.closest(embedded, CANDIDATES, allowed), aligned])
        targets = np.sort(targets.astype(np.int32), axis=1)
        targets[:, 1:][targets[:, 1:] == targets[:, :-1]] = -1
        if allowed is not None:
            targets[~allowed[targets]] = -1
        return Compared(embedded, targets, self.index.match(embedded, targets))

    def _merged(
        self, later: Evidence, compared: Compared, earlier: Evidence, ranking: Ranking
    ) -> Evidence:
        """Add to each candidate its best matches, and what the first stage knew of it."""
        earlier, shares = self.triage.calibration.order(earlier, len(self.triage.inner))
        same = later.families[:, :, None] == earlier.families[:, None, :]
        holds = self.reference.labels.holds(
            np.maximum(compared.targets, 0)[:, None, :], later.families[:, :, None]
        )

        def before(values: Array, otherwise: float) -> Array:
            found = np.take_along_axis(values, same.argmax(axis=2), axis=1)
            return np.where(same.any(axis=2), found, otherwise).astype(values.dtype)

        def best(values: Floats) -> Floats:
            found: Floats = (values[:, None, :] * holds).max(axis=2, initial=0)
            return found

        language = later.language.copy()
        language["asked"], language["share"] = True, before(shares, 0)
        language["unrelated"] = ranking.unrelated[:, None]
        language["novel"] = ranking.novel[:, None]
        for name in ("scores", "excess", "likeness"):
            language[name] = best(getattr(compared.matches, name))
        significance = before(earlier.significance, _NO_SIGNIFICANCE)
        ours, theirs = compared.queries.sequences.lengths, self.index.reference.lengths
        ratio = np.log(np.maximum(ours, 1)[:, None] / theirs[later.nearest]) * (later.nearest >= 0)
        aligned = before(earlier.nearest, -1)
        shown = (aligned >= 0) & ((significance > 0) | (later.nearest < 0))
        return later._replace(
            nearest=np.where(shown, aligned, later.nearest),
            strength=before(earlier.strength, 0),
            chance=before(earlier.chance, 0),
            significance=significance,
            length_ratio=ratio,
            language=language,
        )


def rank_stages(calibrations: Sequence[Calibration], evidence: Evidence, count: int) -> Ranking:
    """Weigh each query's evidence, in a model of ``count`` families, by the stage that gave it."""
    if not evidence.asked.any():
        return calibrations[0].rank(evidence, count)
    rows = [np.flatnonzero(evidence.asked == stage) for stage in (False, True)]
    parts = [
        each.rank(evidence.take(own), count) for each, own in zip(calibrations, rows, strict=True)
    ]
    return Ranking.join(parts).take(np.argsort(np.concatenate(rows)))
