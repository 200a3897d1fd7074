"""The one path from queries to evidence, which calibration and serving both take."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from protsvm.base.arrays import Bools, Floats, Ints, spans
from protsvm.base.defaults import MAX_TOP
from protsvm.hits.hits import CandidateSearch, Hits, PairScorer, Rows
from protsvm.io.alphabet import UNKNOWN
from protsvm.io.encoded import Sequences
from protsvm.io.labels import Labels
from protsvm.kernels.index import Aligning, Counting, Index
from protsvm.score.evidence import LANGUAGE, Evidence, FamilyStatistics
from protsvm.svm import _apply
from protsvm.svm.solver import SVMSet

_VOTERS = 32
_VOTE_SHARPNESS = 8  # a hit's weight is its strength, as a share of the best, to this power
_MOST_FOLDED = 160  # families; with more, a kernel row is the quicker way to their scores


class Gathered(NamedTuple):
    """What is found for a batch of queries."""

    scores: Floats
    """Every family's decision value."""
    evidence: Evidence


class EvidenceSource(Protocol):
    """Chosen once for a model, by :func:`choose_source`. Threads may share it."""

    @property
    def batch_size(self) -> int:
        """How many queries to give it at once."""

    def gather(
        self, queries: Sequences, allowed: Bools | None = None, scorer: PairScorer | None = None
    ) -> Gathered:
        """Only the ``allowed`` sequences exist. ``scorer`` may stand in for the kernel."""


@dataclass(frozen=True)
class Reference:
    """The training set as queries meet it."""

    index: Index
    centred: bool
    """Whether the kernel is an alignment and nothing else."""
    search: CandidateSearch
    labels: Labels
    composition: Floats


def choose_source(
    reference: Reference, svms: SVMSet, families: FamilyStatistics, *, fold: bool = False
) -> EvidenceSource:
    """``fold`` lets a k-mer model sum its coefficients into the trie, for many queries."""
    if counting := reference.index.counting:
        return ScoreEvidence(reference, svms, families, counting, fold)
    return HitEvidence(reference, svms, families)


def hit_merits(index: Index, centred: bool, values: Floats, targets: Ints) -> Floats:
    """Normalised values, rescaled so that each row's highest is its most significant."""
    if not centred:
        return values
    return values * np.sqrt(np.maximum(index.diagonal[targets], 0)).astype(values.dtype)


class _Source:
    def __init__(self, reference: Reference, svms: SVMSet, families: FamilyStatistics) -> None:
        self.reference, self.svms, self.families = reference, svms, families
        self.width = min(MAX_TOP, len(svms))
        self.batch_size = (
            64 if reference.centred else int(np.clip(2e6 // len(reference.labels), 8, 64))
        )

    def compare(
        self, queries: Sequences, allowed: Bools | None, scorer: PairScorer | None
    ) -> tuple[Hits, Rows, Floats]:
        """The candidates, their kernel values, and every family's decision value."""
        hits = self.reference.search.search(queries, allowed)
        rows = (scorer or self.reference.index).values(queries, hits)
        if hits.complete:
            return hits, rows, self.svms.decide(rows.values)
        return hits, rows, self.svms.decide_sparse(hits.targets, rows.values)

    def blank(self, queries: Sequences, scores: Floats, families: Ints) -> Evidence:
        """The evidence that needs no hit."""
        zeros = np.zeros(families.shape)
        return Evidence(
            families,
            **{name: each[families] for name, each in self.families._asdict().items()},
            scores=np.take_along_axis(scores, families, axis=1),
            biases=self.svms.biases[families],
            skew=zeros + self._skew(queries),
            nearest=np.full(families.shape, -1, np.int32),
            similarity=zeros,
            strength=zeros,
            chance=zeros,
            significance=zeros,
            own_score=zeros,
            length_ratio=zeros,
            vote=zeros,
            language=np.zeros(families.shape, LANGUAGE),
            overlap=np.tile(np.eye(self.width, dtype=np.float32), (len(families), 1, 1)),
        )

    def highest(self, values: Floats, count: int) -> Ints:
        """The families with the highest values, in order. Those without members come last."""
        keys = np.where(self.families.sizes > 0, -values, np.inf)
        chosen = np.argpartition(keys, count - 1, axis=1)[:, :count]
        order = np.lexsort((chosen, np.take_along_axis(keys, chosen, axis=1)), axis=1)
        return np.take_along_axis(chosen, order, axis=1)

    def _skew(self, queries: Sequences) -> Floats:
        """Relative entropy in nats, less what a random sample of that length would have."""
        counts = queries.composition()
        lengths = np.maximum(counts.sum(axis=1, keepdims=True), 1)
        shares = counts / lengths
        terms = shares * np.log(np.maximum(shares, 1e-9) / self.reference.composition)
        skew: Floats = terms.sum(axis=1, keepdims=True) - (UNKNOWN - 1) / (2 * lengths)
        return skew.clip(0)


class HitEvidence(_Source):
    """Evidence from the SVMs' scores and from each family's best hit."""

    def gather(
        self, queries: Sequences, allowed: Bools | None = None, scorer: PairScorer | None = None
    ) -> Gathered:
        """See :class:`EvidenceSource`."""
        index, labels = self.reference.index, self.reference.labels
        hits, rows, scores = self.compare(queries, allowed, scorer)
        merits = hit_merits(index, self.reference.centred, rows.values, hits.targets)
        places, found = _apply.best_members(
            hits.targets, merits, labels.starts, labels.codes, len(self.svms)
        )
        # A member that was not compared stands as zero.
        priority = np.take_along_axis(merits, places, axis=1) * (places >= 0)
        np.maximum(priority, 0, out=priority, where=found < self.families.sizes)
        counted = priority != 0
        # Half of the places go to the best SVM scores, and the others to the best hits.
        by_score = self.highest(scores, max(1, self.width // 2))
        np.put_along_axis(priority, by_score, np.inf, axis=1)
        families = self.highest(priority, self.width)
        places, counted = (np.take_along_axis(each, families, axis=1) for each in (places, counted))
        nearest = np.where(places < 0, -1, np.take_along_axis(hits.targets, places, axis=1))
        similarity = np.take_along_axis(rows.values, places, axis=1) * counted
        vote, overlap = self._votes(hits, merits, families, nearest)
        evidence = self.blank(queries, scores, families)._replace(
            nearest=nearest, similarity=similarity, vote=vote, overlap=overlap
        )
        if index.aligning:
            return Gathered(scores, self._aligned(evidence, index.aligning, queries, rows))
        usual = rows.values.sum(axis=1) / np.maximum((hits.targets >= 0).sum(axis=1), 1)
        return Gathered(scores, evidence._replace(strength=similarity - usual[:, None]))

    def _aligned(
        self, evidence: Evidence, aligning: Aligning, queries: Sequences, rows: Rows
    ) -> Evidence:
        """By chance, a query earns what it would if it were read backwards.

        A reversed sequence keeps its composition and its periodicity, so it matches as well as
        before in low-complexity stretches and coiled coils, but no longer matches its homologues.
        """
        nearest, theirs = evidence.nearest, np.maximum(aligning.diagonal[evidence.nearest], 0)
        if self.reference.centred and rows.offsets is not None:
            ours, offsets = rows.diagonal, rows.offsets
            strength = evidence.similarity * np.sqrt(np.maximum(ours[:, None], 0) * theirs)
        else:
            ours, offsets = aligning.describe(queries)
            strength = aligning.centred_scores(queries, offsets, nearest)
        chance = np.maximum(aligning.centred_scores(queries.reversed(), offsets, nearest), 0)
        nats = aligning.decay * strength - np.maximum(aligning.decay * chance - 2, 0)
        ratio = np.log(np.maximum(ours[:, None], 1) / np.maximum(theirs, 1)) * (nearest >= 0)
        return evidence._replace(
            strength=strength,
            chance=chance,
            significance=nats - np.log(self.families.clusters.sum() + 1),
            own_score=np.maximum(ours[:, None], 1) + evidence.own_score,
            length_ratio=ratio,
        )

    def _votes(
        self, hits: Hits, merits: Floats, families: Ints, nearest: Ints
    ) -> tuple[Floats, Floats]:
        """Each candidate's vote, and the share of it from hits that have each other label."""
        labels = self.reference.labels
        merits, targets = np.maximum(merits, 0), hits.targets
        if merits.shape[1] > _VOTERS:
            best = np.argpartition(-merits, _VOTERS - 1, axis=1)[:, :_VOTERS]
            merits = np.take_along_axis(merits, best, axis=1)
            targets = np.take_along_axis(targets, best, axis=1)
        shares = merits / np.maximum(merits.max(axis=1, keepdims=True), 1e-30)
        # Rounded, the weights add up to the same in any order.
        weights = (shares.astype(np.float64) ** _VOTE_SHARPNESS * 2**30).round()
        holds = labels.holds(np.maximum(targets, 0)[:, :, None], families[:, None, :])
        weighted = holds * weights[:, :, None]
        votes = weighted.sum(axis=1)
        overlap = np.tile(np.eye(self.width, dtype=np.float32), (len(votes), 1, 1))
        if len(labels.codes) > len(labels):
            own = labels.holds(np.maximum(nearest, 0)[:, :, None], families[:, None, :])
            both = weighted.transpose(0, 2, 1) @ holds + (own & (nearest >= 0)[:, :, None])
            np.maximum(overlap, both / (votes[:, :, None] + 1), out=overlap)
        return votes / np.maximum(weights.sum(axis=1, keepdims=True), 1), overlap


class ScoreEvidence(_Source):
    """A k-mer model's evidence is its scores alone, since those can be had without a kernel row.

    The strength is how far a score lies above the bias.
    """

    def __init__(
        self,
        reference: Reference,
        svms: SVMSet,
        families: FamilyStatistics,
        counting: Counting,
        fold: bool,
    ) -> None:
        super().__init__(reference, svms, families)
        self._counting = counting
        self._folded: Callable[[Sequences], Rows] | None = None
        if fold and len(svms) <= _MOST_FOLDED:
            weights = [svms.weights(i, len(reference.labels)) for i in range(len(svms))]
            self._folded = counting.fold(np.column_stack(weights))
        self.batch_size = 2048 if self._folded else self.batch_size

    def gather(
        self, queries: Sequences, allowed: Bools | None = None, scorer: PairScorer | None = None
    ) -> Gathered:
        """See :class:`EvidenceSource`."""
        scores: Floats
        if self._folded:  # the SVMs have seen no sequence that is not allowed
            rows = self._folded(queries)
            scores = rows.values + self.svms.biases
        else:
            _, rows, scores = self.compare(queries, allowed, scorer)
        evidence = self.blank(queries, scores, self.highest(scores, self.width))
        best, chance = evidence.families[:, 0], np.zeros(evidence.families.shape)
        for family in np.unique(best).tolist():
            chosen, svm = np.flatnonzero(best == family), self.svms.part(family, family + 1)
            expected = self._counting.chance(
                queries.take(chosen), rows.diagonal[chosen], svm.support, svm.coefficients
            )
            chance[chosen] = np.maximum(expected, 0)[:, None]
        if len(self.reference.labels.codes) > len(self.reference.labels):
            pairs = evidence.families[:, :, None] * len(self.svms) + evidence.families[:, None, :]
            known, shares = self._shared_members
            places = np.searchsorted(known, pairs)  # the last family with itself is the highest
            evidence.overlap[:] = shares[places] * (known[places] == pairs)
        strength = evidence.scores - evidence.biases
        return Gathered(scores, evidence._replace(strength=strength, chance=chance))

    @cached_property
    def _shared_members(self) -> tuple[Ints, Floats]:
        """Numbered pairs of labels, and the share of the first's members that have the second."""
        labels, count = self.reference.labels, len(self.svms)
        entries, bounds = spans(labels.starts, labels.owners)
        pairs = np.repeat(labels.codes.astype(np.int64), np.diff(bounds)) * count
        known, members = np.unique(pairs + labels.codes[entries], return_counts=True)
        return known, members / labels.sizes[known // count]
