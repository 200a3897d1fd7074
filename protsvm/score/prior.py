"""What is expected of a query before it is seen."""

from typing import NamedTuple, Self

import numpy as np

from protsvm.base import defaults
from protsvm.base.arrays import Floats

_USUAL_COVERAGE = 0.002  # of one family, where it cannot be measured
_NOVEL_SHARE = 0.6  # of the non-members, while those are few


class Prior(NamedTuple):
    """The odds of the two kinds of non-member, against a member of some family."""

    unrelated: float
    novel: float
    """A sequence from a family that is like those of the model, but not among them."""

    @classmethod
    def of_share(cls, unknown: float) -> Self:
        """From the share of non-members. However high it is, novel families stay as few as members.

        >>> Prior.of_share(0.99).novel < 1
        True
        """
        odds = unknown / (1 - unknown)
        novel = _NOVEL_SHARE * odds / (1 + _NOVEL_SHARE * odds)
        return cls(odds - novel, novel)

    @classmethod
    def of_model(cls, coverage: float | None, families: int, tree: bool) -> Self:
        """The default of a model that has a significant hit in this share of diverse proteins.

        Queries are taken to be twice as rich in members as those proteins are. A few families
        are mostly asked to find all their relatives, so fewer of those count as novel. In a tree
        more may, since such a query still has a node to go to.
        """
        coverage = coverage or min(_USUAL_COVERAGE * families, 0.5)
        usual = cls.of_share(defaults.UNKNOWN_PRIOR)
        odds = max(sum(usual), 1 / (2 * coverage) - 1)
        novel = (min(odds, 1) / 2 if tree else usual.novel) * (families + 2) / (families + 10)
        return cls(odds - novel, novel)

    @property
    def share(self) -> float:
        """Of the queries that are in no family."""
        return 1 - 1 / (1 + self.unrelated + self.novel)


def estimate_prior(unrelated: Floats, novel: Floats, start: Prior) -> Prior:
    """The prior under which some queries are most likely (Saerens and others, 2002).

    The arrays hold each query's log likelihood ratio of that kind against a member. A few
    imagined queries that follow ``start`` keep a small sample from driving a share to zero.
    """
    logs = np.column_stack([np.zeros(len(unrelated)), unrelated, novel])
    ratios = np.exp(logs - logs.max(axis=1, keepdims=True))
    shares = np.array([1, *start]) / (1 + sum(start))
    imagined = 2 * shares
    for _ in range(1000):
        counts = shares * (ratios / (ratios @ shares)[:, None]).sum(axis=0) + imagined
        shares, before = counts / counts.sum(), shares
        if np.abs(shares / before - 1).max() < 1e-5:
            break
    return Prior(float(shares[1] / shares[0]), float(shares[2] / shares[0]))
