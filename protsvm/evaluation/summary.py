"""The outcomes of an evaluation, as tables and as the content of ``summary.json``."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from protsvm.annotate.calls import Threshold
from protsvm.base.errors import ProtsvmError, UsageError, name_some
from protsvm.evaluation import metrics
from protsvm.evaluation.comparison import BASELINE, compare, conclude
from protsvm.evaluation.mistakes import Mistake, find_mistakes
from protsvm.evaluation.outcome import Method, Outcome
from protsvm.evaluation.overall import Judged
from protsvm.evaluation.planning import prepare
from protsvm.evaluation.setup import Study
from protsvm.evaluation.trials import Trials
from protsvm.train.settings import Settings


@dataclass(frozen=True)
class Evaluation:
    """The results of all the methods."""

    study: Study
    outcomes: list[Outcome]
    judged: dict[str, Judged]
    """Each method's calls, if the protocol has folds."""
    families: pd.DataFrame
    baseline: pd.DataFrame
    """The same columns as ``families``, for the nearest neighbour under each kernel."""
    mistakes: list[Mistake]
    summary: dict[str, Any]


def evaluate(
    study: Study, methods: Sequence[Method], settings: Settings, threshold: Threshold
) -> Evaluation:
    """Run each method on the same splits."""
    data, protocol = study.data, study.protocol
    if protocol.tasks == []:
        raise _nothing_to_evaluate(protocol.skipped)
    prior, least = threshold.unknown_prior, threshold.min_confidence
    if prior is None or isinstance(prior, str):
        raise UsageError("an evaluation needs a number as its unknown prior")
    trials = Trials(data, protocol, threshold)
    outcomes = [*map(trials.run, methods, prepare(study, methods, settings))]
    if not outcomes[0].scored:
        raise _nothing_to_evaluate(outcomes[0].skipped)
    chosen_share = prior if protocol.strangers or protocol.background is not None else None
    judged = {
        each.name: Judged(each, trials.truth, chosen_share) for each in outcomes if each.calls
    }
    named, nearest = (
        {each.name: _table(study, each, judged.get(each.name), baseline) for each in outcomes}
        for baseline in (False, True)
    )
    summary = {
        "protocol": {"name": protocol.name, "description": protocol.description},
        "sequences": len(data),
        "families_evaluated": len(outcomes[0].scored),
        "one_family": protocol.background is not None,
        "min_confidence": least,
        "unknown_prior": prior,
        "conclusion": conclude(named, nearest),
        "kernels": {
            outcome.name: {
                **_means(named[outcome.name]),
                "nearest_neighbour": _means(nearest[outcome.name]),
                "overall": judged[outcome.name].figures(least) if judged else None,
                "trained_with": [
                    {"kernel": kernel, "C": C, "times": times}
                    for (kernel, C), times in Counter(outcome.chosen).most_common()
                ],
                "largest_ridge": outcome.ridge,
                "local": outcome.local,
            }
            for outcome in outcomes
        },
        "comparisons": [
            *(compare(a, named[a], b, named[b]) for a, b in combinations(named, 2)),
            *(compare(a, named[a], BASELINE, nearest[a]) for a in named),
        ],
        "not_evaluated": [
            {"family": family, "reason": reason} for family, reason in outcomes[0].skipped.items()
        ],
    }
    mistakes = [
        mistake
        for each in outcomes
        for mistake in find_mistakes(study, each, judged.get(each.name), least)
    ]
    families, baseline = (pd.concat(each.values(), ignore_index=True) for each in (named, nearest))
    return Evaluation(study, outcomes, judged, families, baseline, mistakes, summary)


def _nothing_to_evaluate(skipped: dict[str, str]) -> ProtsvmError:
    reasons = [reason for reason, _ in Counter(skipped.values()).most_common()]
    return ProtsvmError(f"no family can be evaluated: {name_some(reasons, 3) or 'there are none'}")


def _table(study: Study, outcome: Outcome, judged: Judged | None, baseline: bool) -> pd.DataFrame:
    named_right = np.full(len(study.data), np.nan)
    if judged and study.protocol.tasks is None:
        kept = judged.in_folds & judged.decided
        right = judged.nearest_right if baseline else judged.right
        named_right[judged.calls.rows[kept]] = right[kept]

    def top1(values: Any) -> float:
        values = values[~np.isnan(values)]
        return float(values.mean()) if len(values) else np.nan

    return pd.DataFrame(
        {
            "kernel": outcome.name,
            "family": scored.family,
            "n_train": scored.n_train,
            "n_test": int(scored.positive.sum()),
            **metrics.ranking_metrics(
                scored.positive, scored.baseline if baseline else scored.scores, scored.unlisted
            ),
            "n_negatives": int((~scored.positive).sum()) + scored.unlisted,
            "top1": top1(named_right[scored.rows[scored.positive]]),
        }
        for scored in outcome.scored
    )


def _means(table: pd.DataFrame) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name in metrics.RANKING_METRICS:
        found[f"mean_{name}"] = float(table[name].mean())
        found[f"mean_{name}_interval"] = metrics.interval(table[name].to_numpy())
    return found
