"""The figures of the whole classifier: its calls, level by level and label by label."""

from collections import Counter
from typing import Any

import numpy as np
from sklearn.metrics import f1_score, recall_score

from protsvm.base.arrays import Array, Bools, Floats
from protsvm.evaluation import metrics
from protsvm.evaluation.advice import advise, judge_calibration
from protsvm.evaluation.outcome import Calls, Outcome
from protsvm.evaluation.truth import Truth

_CURVE_POINTS = 200


class Judged:
    """One method's calls, those of the folds first, beside the truth.

    With ``unknown_share``, the queries of unknown families are weighted to make up that share:
    their number is then our own choice.
    """

    def __init__(self, outcome: Outcome, truth: Truth, unknown_share: float | None) -> None:
        assert outcome.calls
        self.truth = truth
        self.calls = calls = Calls.join([outcome.calls, *filter(None, [outcome.strangers])])
        self.in_folds = np.arange(len(calls.rows)) < len(outcome.calls.rows)
        self.right, self.decided = truth.judge(calls.rows, calls.best)
        first_labels = np.append(truth.labels.first, -1)
        self.nearest_right = truth.labels.holds(calls.rows, first_labels[calls.nearest])
        self.weights = np.ones(len(calls.rows))
        known, unknown = calls.known & self.decided, ~calls.known & self.decided
        if unknown_share is not None and unknown.any():
            odds = unknown_share / (1 - unknown_share)
            self.weights[~calls.known] = max(odds * known.sum() / unknown.sum(), 1e-12)

    def figures(self, min_confidence: float) -> dict[str, Any] | None:
        """The ``overall`` part of ``summary.json``, if any query was of a known family."""
        labels, kept = self.truth.labels, self.decided
        right, known, weights = self.right[kept], self.calls.known[kept], self.weights[kept]
        best, confidence = self.calls.best[kept], self.calls.confidence[kept]
        if not known.any():
            return None
        true = np.where(right, best, labels.first[self.calls.rows[kept]])
        levels, called, correct = metrics.error_coverage(right, confidence, weights)
        shown = np.unique(np.linspace(0, len(levels) - 1, _CURVE_POINTS).round().astype(int))
        assigned, wrong = confidence >= min_confidence, known & ~right
        pair = true[known], best[known]
        # Which families were left out is a draw, so all the errors on one of them are one event.
        causes = np.where(self.in_folds[kept], len(labels.families) + np.arange(len(true)), true)
        over_families = {"labels": np.unique(pair[0]), "average": "macro", "zero_division": 0}
        return {
            "known_queries": int(known.sum()),
            "unknown_queries": int((~known).sum()),
            "unknown_families": len(np.unique(true[~known])),
            "undecided_queries": int((~kept).sum()),
            "unknown_share": float(weights[~known].sum() / weights.sum()),
            "unknown_called": int((assigned & ~known).sum()),
            "top1": float(right[known].mean()),
            "top1_interval": metrics.interval(right[known].astype(float)),
            "nearest_neighbour_top1": float(self.nearest_right[kept][known].mean()),
            "balanced_accuracy": float(recall_score(*pair, **over_families)),
            "macro_f1": float(f1_score(*pair, **over_families)),
            "recall_at_1_percent_error": metrics.recall_at_error(right, known, confidence, weights),
            "recall_at_threshold": float(right[assigned].sum() / known.sum()),
            "precision_at_threshold": _share(right, assigned, weights),
            **judge_calibration(right, confidence, weights),
            "advice": advise(right, known, confidence, weights, causes),
            "error_coverage": {
                "confidence": levels[shown].tolist(),
                "coverage": (called[shown] / weights.sum()).tolist(),
                "error": (1 - correct[shown] / called[shown]).tolist(),
                "recall": (correct[shown] / known.sum()).tolist(),
            },
            "most_confused": [
                {"family": labels.families[one], "called": labels.families[other], "count": count}
                for (one, other), count in Counter(
                    zip(true[wrong].tolist(), best[wrong].tolist(), strict=True)
                ).most_common(10)
            ],
            "levels": self._levels() if labels.has_tree else None,
            "all_labels": self._all_labels() if labels.separator else None,
        }

    def _levels(self) -> list[dict[str, Any]]:
        """How often ``best_family``, and ``deepest``, are right down to each level of the tree."""
        truth, calls, rows = self.truth, self.calls, self.calls.rows.tolist()
        paths = truth.paths
        nodes = [truth.path(label) if label else () for label in calls.deepest]
        best, _ = np.array([*map(truth.agreement, rows, (paths[code] for code in calls.best))]).T
        right, decided = np.array([*map(truth.agreement, rows, nodes)]).T
        found = []
        for level in range(1, int(calls.known_depth.max()) + 1):
            known, placed = calls.known_depth >= level, right >= level
            found.append(
                {
                    "level": level,
                    "nodes": len({path[:level] for path in paths if len(path) >= level}),
                    "queries": int((known & calls.known).sum()),
                    "top1": _share(best >= level, known & calls.known),
                    "recall": _share(placed, known & calls.known),
                    "precision": _share(placed, decided >= level, self.weights),
                    "new_family_queries": int((known & ~calls.known).sum()),
                    "new_family_recall": _share(placed, known & ~calls.known),
                }
            )
        return found

    def _all_labels(self) -> dict[str, Any]:
        """The ``families`` column of the folds, over all pairs of sequence and label."""
        truth, labels = self.truth, self.truth.labels
        rows, cells = self.calls.rows[self.in_folds], self.calls.families[self.in_folds]
        pairs = [
            (row, truth.code_of[label])
            for row, cell in zip(rows.tolist(), cells, strict=True)
            for label in (cell.split(labels.separator) if cell else ())
        ]
        owners, called = np.array(pairs, np.int64).reshape(-1, 2).T
        right, decided = truth.judge(owners, called)
        right &= decided
        sizes = truth.exact
        wanted, several = sizes[rows].sum(), rows[sizes[rows] > 1]
        return {
            "pairs": int(wanted),
            "precision": _share(right, decided),
            "recall": float(right.sum() / wanted),
            "f1": float(2 * right.sum() / (wanted + decided.sum())),
            "sequences_with_several": len(several),
            "recall_with_several": (
                float(right[sizes[owners] > 1].sum() / sizes[several].sum())
                if len(several)
                else None
            ),
        }


def _share(values: Array, among: Bools, weights: Floats | None = None) -> float | None:
    if not among.any():
        return None
    return float(np.average(values[among], weights=None if weights is None else weights[among]))
