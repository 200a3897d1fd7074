"""From evidence to probabilities.

Two probabilities multiply. The *ranker*, a softmax, shares one among a region's rivals and "another
family", supposing that the region belongs to some family. The *gates* give the odds that it does,
against an unrelated sequence and against a novel family. They are fitted at even odds, so that a
prior can be put in afterwards. No weight but a constant is negative.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from protsvm.base.arrays import Array, Floats, Ints, best_within
from protsvm.io.labels import Labels
from protsvm.score.evidence import Evidence, firsts_of, rivals_of
from protsvm.score.features import FEATURES
from protsvm.score.prior import Prior
from protsvm.score.tree import Tree

Weights: TypeAlias = Mapping[str, float]
Beliefs: TypeAlias = Mapping[str, tuple[float, float]]
"""By feature: its weight, and how far one training set is expected to move that."""

ANOTHER_FAMILY = "another_family"
"""The ranker's one weight that has no feature."""


@cache
def shipped() -> dict[str, Any]:
    """The :data:`Beliefs` of each part of each kind of confidence, and those of kinship."""
    found: dict[str, Any] = json.loads((files(__package__) / "shipped.json").read_text())
    return found


@dataclass(frozen=True)
class Calibration:
    """The weights of a model's confidence, by the names of their features."""

    ranker: Weights
    unrelated: Weights
    novel: list[Weights]
    """Against the families that were left out and, if the user gave one, the background."""
    kinship: list[Weights]
    """For each depth of a tree: that a novel family shares that node, given the one above."""

    @classmethod
    def shipped(cls, kind: str, depths: int) -> Self:
        """Before any fitting. The kind is alignment, similarity or language."""
        parts = (
            *(shipped()[kind][p] for p in ("ranker", "unrelated", "novel")),
            shipped()["kinship"],
        )
        ranker, unrelated, novel, kinship = ({n: b[0] for n, b in p.items()} for p in parts)
        return cls(ranker, unrelated, [novel], [kinship] * depths)

    def logits(self, evidence: Evidence) -> Floats:
        """Rows of: the ranker's, against another family; the two gates; and kinship's."""
        parts = [self.ranker, self.unrelated, *self.novel, *self.kinship]
        values = {name: FEATURES[name](evidence) for name in FEATURES.keys() & set().union(*parts)}
        sums = np.array([sum(w * values[n] for n, w in p.items() if n in values) for p in parts])
        novel = -np.logaddexp.reduce(-sums[2 : 2 + len(self.novel)])
        ranker = sums[0] - self.ranker[ANOTHER_FAMILY]
        return np.vstack([ranker, sums[1], novel, sums[2 + len(self.novel) :]])


class Ranking(NamedTuple):
    """Each field has an entry for each row of the evidence."""

    evidence: Evidence
    logits: Floats
    """The columns are the rows of :meth:`Calibration.logits`."""
    own: Floats
    """If the region belongs to some family: the probability that this hit accounts for it."""
    shares: Floats
    """And that it has this label. A label that names a node has none."""

    def take(self, rows: Array) -> "Ranking":
        """Some of the rows."""
        return Ranking(*(column[rows] for column in self))

    def posterior(self, prior: Prior) -> tuple[Floats, Floats]:
        """That the region is a member, and that it is of a novel family, as each row has it."""
        unrelated, novel = (np.exp(np.minimum(-self.logits[:, 1:3], 500)) * prior).T
        total = 1 + unrelated + novel
        return 1 / total, novel / total

    def confidence(self, prior: Prior) -> Floats:
        """The probability that the region has each label."""
        confidence: Floats = self.shares * self.posterior(prior)[0]
        return confidence

    def best(self, groups: Ints, prior: Prior, count: int = 1) -> Ints:
        """The ``count`` most probable rows of each group, in order. A copy's own come first."""
        order = np.argsort(-self.logits[:, 0], kind="stable")
        merits = self.confidence(prior) * (1 + 2 * self.evidence["exact"])
        return order[best_within(groups[order], merits[order].astype(np.float32), count)]

    def deepest(self, tree: Tree, prior: Prior, least: float) -> tuple[Ints, Floats]:
        """For each region: its deepest node that is at least so probable or -1, and how probable.

        A node has the rows under it, each with the novel families that would lie under it too.
        """
        regions, families = self.evidence["region"], self.evidence["family"]
        (member, novel), confidence = self.posterior(prior), self.confidence(prior)
        top = best_within(regions, np.maximum(self.own * member, confidence))
        path, firsts = tree.lineages[families[top]], firsts_of(self.evidence)
        under = tree.lineages[families] == np.repeat(path, np.diff(firsts, append=len(regions)), 0)
        kinship = np.exp(-np.logaddexp(0, -self.logits[:, 3:])).cumprod(axis=1)
        kinship *= np.arange(kinship.shape[1]) < tree.open_depths[families, None]
        new = novel[:, None] * np.pad(kinship, ((0, 0), (0, path.shape[1] - kinship.shape[1])))
        chances = np.add.reduceat(under * self.own[:, None] * (member[:, None] + new), firsts)
        chances += (1 - np.add.reduceat(self.own, firsts))[:, None] * new[top]
        chances = np.maximum(chances, np.maximum.reduceat(under * confidence[:, None], firsts))
        chances = np.minimum(chances, 1).round(6)
        depths = ((chances >= least) & (path >= 0)).sum(axis=1) - 1
        rows = np.arange(len(top))
        return np.where(depths < 0, -1, path[rows, depths]), chances[rows, depths]


def rank(evidence: Evidence, logits: Floats, labels: Labels, tree: Tree) -> Ranking:
    """Let the rows of each region compete. ``labels`` are those of the targets."""
    firsts, (own, unrelated, novel) = firsts_of(evidence), logits[:3]
    sizes, exact = np.diff(firsts, append=len(evidence)), evidence["exact"] > 0
    unrelated[exact] = novel[exact] = 1000
    own = np.where(exact, 1000, own)
    top = np.repeat(np.maximum(np.maximum.reduceat(own, firsts), 0), sizes)
    odds = np.exp(own - top)
    another = np.exp(-top) * np.repeat(sizes < len(labels.families), sizes)
    total = np.maximum(np.repeat(np.add.reduceat(odds, firsts), sizes) + another, 1e-300)
    ours, rest = odds, total
    if labels.separator or tree.inner.any():
        families, (row, other) = evidence["family"], rivals_of(evidence)
        together = labels.holds(evidence["target"][other], families[row]) | (row == other)
        above = (
            tree.inner[families[other]] & tree.nested(families[row], families[other]) & ~together
        )
        ours = np.bincount(row, odds[other] * together) * ~tree.inner[families]
        rest = np.maximum(total - np.bincount(row, odds[other] * above), 1e-9 * total)
    return Ranking(evidence, logits.T, odds / total, np.where(exact, 1, np.minimum(ours / rest, 1)))
