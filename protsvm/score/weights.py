"""From evidence to probabilities.

Two probabilities multiply. The *ranker* shares one among the candidates and "another family",
supposing that the query belongs to some family. The *gates* give the odds that it does: there is
a logistic model for each kind of non-member, and their odds against add up. They are fitted at
even odds, so that a prior can be put in afterwards.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from protsvm.base.arrays import Array, Bools, Floats
from protsvm.score.evidence import Evidence
from protsvm.score.features import FEATURE_SETS, Features
from protsvm.score.prior import Prior

Weights: TypeAlias = Mapping[str, float]

ANOTHER_FAMILY = "another_family"
"""The ranker's one weight that has no feature."""


class Ranking(NamedTuple):
    """The candidates of each query, from the most probable down."""

    evidence: Evidence
    shares: Floats
    """If the query belongs to some family: the probability that each candidate accounts for it."""
    unrelated: Floats
    """The log likelihood ratio of an unrelated sequence against a member."""
    novel: Floats
    """The same for a sequence of a novel family."""
    pooled: Bools
    """Where the two are not told apart, and each ratio is that of any non-member."""
    kinship: Floats
    """If it is of a novel family: that it lies under the first candidate's node at each depth."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The rows of all the parts."""
        evidence, *columns = zip(*parts, strict=True)
        return cls(Evidence.join(evidence), *map(np.concatenate, columns))

    def take(self, rows: Array) -> "Ranking":
        """Some of the rows."""
        columns: Sequence[Array] = self[1:]
        return Ranking(self.evidence.take(rows), *(column[rows] for column in columns))

    @property
    def label_shares(self) -> Floats:
        """If the query belongs to some family: the probability that it has each label."""
        return spread_shares(self.shares, self.evidence.overlap)

    def posterior(self, prior: Prior, tries: Floats | float = 1) -> tuple[Floats, Floats]:
        """That each query is a member, and that it is of a novel family.

        ``tries`` is the number of places of which the query was the best.
        """
        unrelated = np.exp(np.minimum(self.unrelated, 500)) * tries * prior.unrelated
        novel = np.exp(np.minimum(self.novel, 500)) * prior.novel
        # Trying many places finds more chance matches, but no more of the real ones.
        novel *= np.where(self.pooled, tries, 1)
        total = 1 + unrelated + novel
        return 1 / total, (novel + unrelated * self.pooled) / total

    def confidence(self, prior: Prior, tries: Floats | float = 1) -> Floats:
        """The probability that each query has each candidate's label."""
        confidence: Floats = self.label_shares * self.posterior(prior, tries)[0][:, None]
        return confidence


@dataclass(frozen=True)
class Calibration:
    """The weights of a model's confidence, by the names of their features."""

    features: str
    """A key of ``FEATURE_SETS``."""
    unit: float
    ranker: Weights
    unrelated: list[Weights]
    """Gates. Each one's constant holds the share of its kind."""
    novel: list[Weights]
    """With none, the other gates stand for all non-members."""
    kinship: list[Weights]
    """For each depth of a tree: that a novel family shares that node, given the one above."""

    def order(self, evidence: Evidence, family_count: int) -> tuple[Evidence, Floats]:
        """The candidates in order, and their shares, in a model of ``family_count`` families."""
        features = FEATURE_SETS[self.features].ranker(evidence, self.unit)
        sums = weighed(features, self.ranker)
        logits = ranker_logits(sums, self.ranker[ANOTHER_FAMILY], evidence, family_count)
        shares = softmax(logits)[:, :-1]
        own = spread_shares(shares, evidence.overlap) * (evidence.sizes > 0)
        order = np.lexsort((-logits[:, :-1], -own.round(9)), axis=1)
        return evidence.reordered(order), np.take_along_axis(shares, order, axis=1)

    def rank(self, evidence: Evidence, family_count: int) -> Ranking:
        """Weigh the evidence of a model with ``family_count`` families."""
        evidence, shares = self.order(evidence, family_count)
        features = FEATURE_SETS[self.features].gate(evidence, self.unit)
        unrelated, novel = (
            np.logaddexp.reduce([-weighed(features, gate) for gate in gates])
            for gates in (self.unrelated, self.novel or self.unrelated)
        )
        kinship = np.empty((len(shares), len(self.kinship)))
        for depth, weights in enumerate(self.kinship):
            kinship[:, depth] = np.exp(-np.logaddexp(0, -weighed(features, weights)))
        pooled = np.full(len(shares), not self.novel)
        return Ranking(evidence, shares, unrelated, novel, pooled, kinship.cumprod(axis=1))


def weighed(features: Features, weights: Weights) -> Floats:
    """The sum of the features times their weights. One that has no weight counts for nothing."""
    terms = [values * weights[name] for name, values in features.items() if name in weights]
    total: Floats = np.sum(terms, axis=0)
    return total


def ranker_logits(sums: Floats, another: float, evidence: Evidence, family_count: int) -> Floats:
    """A column for each candidate, and a last one for "another family", if there can be one."""
    running = evidence.sizes > 0
    others = (family_count > running.shape[1]) | ~running.any(axis=1)
    return np.column_stack([np.where(running, sums, -np.inf), np.where(others, another, -np.inf)])


def spread_shares(shares: Floats, overlap: Floats) -> Floats:
    """Give each candidate's share also to the labels that go with it."""
    spread: Floats = np.minimum((shares[:, :, None] * overlap).sum(axis=1), 1)
    return spread


def softmax(logits: Floats) -> Floats:
    """Each row as probabilities."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares
