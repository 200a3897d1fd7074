"""Which threshold keeps the error low enough, and whether the confidences can be believed."""

from typing import Any

import numpy as np
from scipy import stats

from protsvm.base.arrays import Bools, Floats, Ints
from protsvm.evaluation import metrics

ERRORS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
"""The error rates for which a threshold is advised."""

# Below 0.5, a call would say of itself that it is probably wrong.
_THRESHOLDS = np.array(
    [step / 100 for step in range(50, 100)]
    + [round(1 - step / 10**digits, digits) for digits in (3, 4, 5) for step in range(9, 0, -1)]
)
_SURE = 0.95
_USEFUL_RECALL = 0.1
_CLOSE, _TOO_WIDE, _FEWEST = 0.05, 0.1, 50  # two calibration errors, and a number of queries


def error_bound(right: Floats, wrong: Floats, squares: Floats, heaviest: float) -> Floats:
    """An error rate that the true one stays under, with 95% confidence.

    ``right`` and ``wrong`` are the weights of the calls, and ``squares`` the sum of the squared
    weights of the independent errors. The bound on ``wrong`` is that of a gamma distribution with
    their mean and variance, had there been one more. With equal weights it is Poisson's, and no
    error in 297 calls vouches for 1%:

    >>> error_bound(np.array([296.0, 297]), np.zeros(2), np.zeros(2), 1) <= 0.01
    array([False,  True])
    """
    mean, variance = wrong + heaviest, squares + heaviest**2
    most = stats.gamma.ppf(_SURE, mean**2 / variance, scale=variance / mean)
    return np.asarray(most / (most + right))


def advise(
    right: Bools, known: Bools, confidence: Floats, weights: Floats, causes: Ints
) -> list[dict[str, Any]]:
    """For each of ``ERRORS``, the threshold that recalls most while it vouches for that error.

    If there is none, the verdict says whether more data might find one. Wrong calls that have the
    same number in ``causes`` stand or fall together, and count as one heavy error.
    """
    passing = [confidence >= threshold for threshold in _THRESHOLDS]
    correct, wrong = (
        np.array([weights[side & called].sum() for called in passing]) for side in (right, ~right)
    )
    squares: Floats = np.array(
        [np.sum(np.bincount(causes, weights * (each & ~right)) ** 2) for each in passing]
    )
    heaviest, members, none = weights.max(), weights[known].sum(), np.zeros(1)
    bounds = error_bound(correct, wrong, squares, heaviest)
    errors, recalls = wrong / np.maximum(correct + wrong, 1e-12), correct / members
    flawless = error_bound(none + members, none, none, heaviest)[0]
    found = []
    for error in ERRORS:
        advice: dict[str, Any] = {"accepted_error": error, "verdict": "out_of_reach"}
        advice |= dict.fromkeys(("min_confidence", "recall", "error", "error_bound"))
        if len(safe := np.flatnonzero(bounds <= error)):
            at = safe[recalls[safe] == recalls[safe].max()][-1]
            advice |= {
                "verdict": "advised",
                "min_confidence": float(_THRESHOLDS[at]),
                "recall": float(recalls[at]),
                "error": float(errors[at]),
                "error_bound": float(bounds[at]),
            }
        elif flawless > error or recalls[errors <= error].max(initial=0) >= _USEFUL_RECALL:
            advice["verdict"] = "too_few"
        found.append(advice)
    return found


def judge_calibration(right: Bools, confidence: Floats, weights: Floats) -> dict[str, Any]:
    """The calibration error, beside what chance alone would give to perfect confidences."""
    error, bins = metrics.calibration(right, confidence, weights)
    random = np.random.default_rng(0)
    by_chance = [
        metrics.calibration(random.random(len(right)) < confidence, confidence, weights)[0]
        for _ in range(100)
    ]
    chance = float(np.quantile(by_chance, _SURE))
    excess = float(np.average(confidence - right, weights=weights))
    if error <= max(chance, _CLOSE):
        verdict = "too_few" if chance > _TOO_WIDE or len(right) < _FEWEST else "calibrated"
    elif abs(excess) < error / 2:
        verdict = "uneven"
    else:
        verdict = "too_high" if excess > 0 else "too_low"
    return {
        "expected_calibration_error": error,
        "calibration_error_by_chance": chance,
        "calibration_verdict": verdict,
        "calibration": bins,
    }
