"""What an evaluation comes to, in sentences. Most are made from a part of ``summary.json``."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any, TypeAlias

from protsvm.base.errors import name_some
from protsvm.evaluation.mistakes import Mistake
from protsvm.reports.wording import counted, percent

Figures: TypeAlias = Mapping[str, Any]

_WEAK = 0.5  # a family's ROC50
_FEW = 3  # training members
_TWIN = 0.9  # a similarity


def headline(summary: Figures) -> str:
    """Which method to use."""
    best, rival = summary["conclusion"]["best"], summary["conclusion"]["runner_up"]
    count, mean = summary["families_evaluated"], summary["kernels"][best]["mean_roc50"]
    if not rival:
        over = f"on average over {count:,} families" if count > 1 else "for this family"
        return f"{best} has a ROC50 of {mean:.3f} {over}, where 1 is perfect."
    lead = f"{best} leads {rival['name']} by {_small(rival['mean_difference'])} in ROC50"
    return {
        "more_than_chance": f"Use {best}. It is the best method, by more than chance.",
        "within_chance": f"No method is clearly best. {lead}, which could be chance.",
        "too_few": f"{lead}, but the families are too few to rule out chance.",
        "same": f"No method is best: {best} and {rival['name']} have the same ROC50 throughout.",
    }[rival["verdict"]]


def on_methods(summary: Figures) -> list[str]:
    """The case for the headline."""
    conclusion, kernels = summary["conclusion"], summary["kernels"]
    best, rival, baseline = conclusion["best"], conclusion["runner_up"], conclusion["baseline"]
    count, ours = summary["families_evaluated"], kernels[best]
    found = []
    if rival and rival["verdict"] != "same":
        low, high = rival["interval"]
        spread = f" (95% interval {low:.3f} to {high:.3f})" * (count > 1)
        found.append(
            f"{best} has a mean ROC50 of {ours['mean_roc50']:.3f}, against "
            f"{kernels[rival['name']]['mean_roc50']:.3f} for {rival['name']}: a lead of "
            f"{_small(rival['mean_difference'])}{spread}. {_record(rival, count)}"
        )
    if baseline["verdict"] == "more_than_chance":
        judgement = "better than" if baseline["mean_difference"] > 0 else "worse than"
    else:
        judgement = "just as well as" if baseline["verdict"] == "same" else "not clearly beat"
    found.append(
        f"With {best}, the SVM does {judgement} a plain search for the nearest neighbour, "
        f"whose ROC50 is {ours['nearest_neighbour']['mean_roc50']:.3f}."
    )
    if (overall := ours["overall"]) and summary["one_family"]:
        found.append(
            f"At a confidence of {summary['min_confidence']:g} it calls "
            f"{percent(overall['recall_at_threshold'])} of the members, and "
            f"{overall['unknown_called']:,} of the {overall['unknown_queries']:,} non-members."
        )
    elif overall:
        top1 = {name: each["overall"]["top1"] for name, each in kernels.items() if each["overall"]}
        other = max(top1, key=top1.__getitem__)
        also = f" {other} does so more often: {percent(top1[other])}."
        found.append(
            f"It names the right family for {percent(top1[best])} of the test sequences."
            + also * (top1[other] > top1[best])
        )
    return found


def on_threshold(overall: Figures, advice: Figures, unknown_prior: float) -> tuple[str, str, str]:
    """For one accepted error: the words before the options to pass, those, and the words after."""
    error = percent(advice["accepted_error"])
    if advice["verdict"] == "advised":
        options = f"--min-confidence {advice['min_confidence']:g} --unknown-prior {unknown_prior:g}"
        share = overall["unknown_share"]
        given = f" when {percent(share)} of the queries are in no family" if share else ""
        expect = f"Expect the right call for {percent(advice['recall'])} of the families' members."
        return f"For at most {error} wrong calls{given}, pass ", options, f". {expect}"
    if advice["verdict"] == "too_few":
        text = f"The data are too few to tell which threshold keeps wrong calls under {error}."
    else:
        text = f"No threshold keeps wrong calls under {error} and still calls many sequences."
    safe = [each["accepted_error"] for each in overall["advice"] if each["verdict"] == "advised"]
    if safe:
        text += f" The lowest rate on offer is {percent(safe[0])}."
    return text, "", ""


def on_calibration(overall: Figures) -> str:
    """Whether the confidences can be read as probabilities."""
    gap = f"{overall['expected_calibration_error']:.3f} on average"
    return {
        "calibrated": f"The confidences are calibrated: they are off by only {gap}.",
        "too_few": "The data are too few to tell whether the confidences are calibrated.",
        "too_high": f"The confidences are too high, by {gap}: calls are less sure than they say.",
        "too_low": f"The confidences are too low, by {gap}: calls are surer than they say.",
        "uneven": f"The confidences are not calibrated: they are off, both ways, by {gap}.",
    }[overall["calibration_verdict"]]


def on_families(roc50: Mapping[str, float]) -> str:
    """How many families do badly, from each one's ROC50 under the best method."""
    weakest, weak = min(roc50, key=roc50.__getitem__), sum(each < _WEAK for each in roc50.values())
    if roc50[weakest] == 1:
        return "Every family's members rank above all the other sequences."
    some = counted(weak, "family has", "families have") if weak else "No family has"
    return f"{some} a ROC50 under {_WEAK}. The weakest is {weakest}, at {roc50[weakest]:.3f}."


def on_family(n_train: int, mistakes: Sequence[Mistake], usual_similarity: float) -> str:
    """The likely causes of one family's mistakes.

    ``usual_similarity`` is that of a typical test sequence to its nearest training sequence.
    """
    found = []
    if mistakes and n_train <= _FEW:
        found.append("That is few to learn from.")
    twins = [
        each.id
        for each in mistakes
        if (each.similarity or 0) >= _TWIN and each.nearest_label not in ("", each.label)
    ]
    if twins:
        found.append(
            f"{counted(len(twins), 'sequence is', 'sequences are')} nearly identical to a training "
            f"sequence with another label, so check those labels first: {name_some(twins, 3)}."
        )
    if missed := [each for each in mistakes if each.positive]:
        similarity = median(each.similarity or 0 for each in missed)
        others = Counter(each.confused_with for each in missed if each.confused_with)
        some = counted(len(missed), "missed member has", "missed members have")
        if similarity < usual_similarity / 2:
            found.append(
                f"The {some} nothing close in training (a median similarity of {similarity:.2f}, "
                f"where {usual_similarity:.2f} is usual). More such members would help."
            )
        elif others:
            [(other, count)] = others.most_common(1)
            found.append(
                f"Of {counted(len(missed), 'missed member')}, {count:,} looked like {other}."
                if 3 * count > len(missed)
                else f"The {some} no one other family in common, and may just be too remote."
            )
    return " ".join(found)


def _record(test: Figures, count: int) -> str:
    if count == 1:
        return "One family cannot show whether that is chance."
    return (
        f"It is better in {test['wins']:,} of the {count:,} families, and worse in "
        f"{test['losses']:,} (p = {test['p']:.2g})."
    )


def _small(difference: float) -> str:
    return f"{difference:.3f}" if difference >= 0.0005 else "less than 0.001"
