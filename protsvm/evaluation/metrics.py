"""Figures of merit."""

import numpy as np
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

from protsvm.arrays import Bools, Floats

RANKING_METRICS = ("roc", "roc50", "average_precision")

_BINS = 10


def roc50(positive: Bools, scores: Floats) -> float:
    """The share of positives above each of the first 50 negatives, averaged. Ties count half.

    >>> roc50(np.array([True, False, True, False]), np.array([4.0, 3.0, 2.0, 1.0]))
    0.75
    """
    members, first = np.sort(scores[positive]), np.sort(scores[~positive])[-50:]
    below = np.searchsorted(members, first, "left") + np.searchsorted(members, first, "right")
    return float(1 - below.mean() / 2 / len(members))


def ranking_metrics(positive: Bools, scores: Floats) -> dict[str, float]:
    """ROC, ROC50 and average precision."""
    values = (
        roc_auc_score(positive, scores),
        roc50(positive, scores),
        average_precision_score(positive, scores),
    )
    return dict(zip(RANKING_METRICS, map(float, values), strict=True))


def error_coverage(
    right: Bools, confidence: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each distinct threshold from the top, the weight called there, and that called right."""
    order = np.argsort(-confidence, kind="stable")
    ends = np.append(np.flatnonzero(np.diff(confidence[order])), len(order) - 1)
    called, correct = np.cumsum(weights[order]), np.cumsum((weights * right)[order])
    return confidence[order][ends], called[ends], correct[ends]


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
