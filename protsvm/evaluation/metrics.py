"""Figures of merit."""

from typing import NamedTuple, Self

import numpy as np
from scipy import stats

from protsvm.base.arrays import Bools, Floats

RANKING_METRICS = ("roc", "roc50", "average_precision")

_BINS = 10


class Curve(NamedTuple):
    """The non-members and members that are passed on the way down a ranking, from none to all.

    There is a point for each distinct score.
    """

    false: Floats
    true: Floats

    @classmethod
    def of(cls, positive: Bools, scores: Floats, unlisted: int = 0) -> Self:
        """``unlisted`` counts further non-members, whose score is minus infinity."""
        weights = np.append(np.ones(len(scores)), unlisted)
        _, passed, true = error_coverage(
            np.append(positive, False), np.append(scores, -np.inf), weights
        )
        return cls(np.append(0, passed - true), np.append(0, true))

    def area(self, limit: float = np.inf) -> float:
        """The share of members above each of the first non-members, averaged. Ties count half.

        >>> Curve.of(np.array([True, False, True, False]), np.array([4.0, 3, 2, 1])).area(50)
        0.75
        """
        false, above = np.minimum(self.false, limit), (self.true[1:] + self.true[:-1]) / 2
        return float(np.diff(false) @ above / (false[-1] * self.true[-1]))

    @property
    def precision(self) -> Floats:
        """At each point but the first."""
        return self.true[1:] / (self.true[1:] + self.false[1:])


def ranking_metrics(positive: Bools, scores: Floats, unlisted: int = 0) -> dict[str, float]:
    """ROC, ROC50 and average precision."""
    curve = Curve.of(positive, scores, unlisted)
    average_precision = float(np.diff(curve.true) @ curve.precision / curve.true[-1])
    values = curve.area(), curve.area(50), average_precision
    return dict(zip(RANKING_METRICS, values, strict=True))


def error_coverage(
    right: Bools, confidence: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each distinct threshold from the top, the weight called there, and that called right."""
    order = np.argsort(-confidence, kind="stable")
    ranked = confidence[order]
    ends = np.append(np.flatnonzero(ranked[1:] != ranked[:-1]), len(order) - 1)
    called, correct = np.cumsum(weights[order]), np.cumsum((weights * right)[order])
    return ranked[ends], called[ends], correct[ends]


def recall_at_error(
    right: Bools, known: Bools, confidence: Floats, weights: Floats, error: float = 0.01
) -> float:
    """The share of known queries called right, at the lowest threshold with at most that error."""
    _, called, correct = error_coverage(right, confidence, weights)
    allowed = called - correct <= error * called + 1e-9
    return float(correct[allowed].max(initial=0) / max(weights[known].sum(), 1e-12))


def calibration(
    right: Bools, confidence: Floats, weights: Floats
) -> tuple[float, list[dict[str, float]]]:
    """The expected calibration error over ten equal bins, and the bins that are not empty."""
    places = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    bins = [
        {
            "confidence": float(np.average(confidence[inside], weights=weights[inside])),
            "accuracy": float(np.average(right[inside], weights=weights[inside])),
            "share": float(weights[inside].sum() / weights.sum()),
        }
        for inside in (places == place for place in np.unique(places))
    ]
    return sum(b["share"] * abs(b["confidence"] - b["accuracy"]) for b in bins), bins


def interval(values: Floats) -> list[float]:
    """A 95% bootstrap interval for the mean."""
    random = np.random.default_rng(0)
    means = [random.choice(values, len(values)).mean() for _ in range(1000)]
    return [float(end) for end in np.quantile(means, [0.025, 0.975])]


def signed_rank_p(differences: Floats) -> float:
    """Wilcoxon's two-sided test that paired differences are centred on zero."""
    differences = differences.round(12)
    return float(stats.wilcoxon(differences[differences != 0]).pvalue) if differences.any() else 1.0
