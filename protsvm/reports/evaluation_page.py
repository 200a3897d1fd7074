"""The page of an evaluation."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from protsvm.base.arrays import Floats
from protsvm.evaluation.metrics import RANKING_METRICS, Curve
from protsvm.evaluation.mistakes import Mistake
from protsvm.evaluation.outcome import Outcome, Scored
from protsvm.evaluation.summary import Evaluation
from protsvm.reports import conclusion
from protsvm.reports.names import distinct, file_names, method_name
from protsvm.reports.page import COLOURS, write_page

_CURVE_POINTS = 80
_MISTAKES = 100  # of a family's members, and as many of its non-members


class Drawn(NamedTuple):
    """A figure, as markup that can stand in a page."""

    caption: str
    svg: str


def without_paths(evaluation: Evaluation) -> Evaluation:
    """The evaluation, with its methods and files named as the page and the figures show them."""
    given = list(evaluation.summary["kernels"])
    names = dict(zip(given, distinct([method_name(name)] for name in given), strict=True))
    files = file_names(record.source for record in evaluation.study.records)

    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {renamed(key): renamed(each) for key, each in value.items()}
        if isinstance(value, list):
            return [renamed(each) for each in value]
        return names.get(value, value) if isinstance(value, str) else value

    return replace(
        evaluation,
        outcomes=[replace(each, name=names[each.name]) for each in evaluation.outcomes],
        families=evaluation.families.assign(kernel=evaluation.families.kernel.map(names)),
        baseline=evaluation.baseline.assign(kernel=evaluation.baseline.kernel.map(names)),
        mistakes=[
            each._replace(kernel=names[each.kernel], source=files[each.source])
            for each in evaluation.mistakes
        ],
        summary=renamed(evaluation.summary),
    )


def write_evaluation_page(path: Path, evaluation: Evaluation, figures: Mapping[str, Drawn]) -> None:
    """The evaluation is :func:`without_paths`, and its summary is that of ``summary.json``."""
    summary = evaluation.summary
    best, tables = summary["conclusion"]["best"], _tables(summary)
    ours = evaluation.families[evaluation.families.kernel == best]
    ours = ours.sort_values(["roc50", "average_precision"], kind="stable")
    data = {
        "methods": list(summary["kernels"]),
        "families": _families(evaluation),
        "mistake_columns": Mistake._fields,
        "tables": tables,
    }
    write_page(
        path,
        "evaluation.html",
        data,
        summary=summary,
        best=best,
        overall=summary["kernels"][best]["overall"],
        roc50=dict(zip(ours.family, ours.roc50, strict=True)),
        tables=tables,
        figures=figures,
        colours={name: COLOURS[i % len(COLOURS)] for i, name in enumerate(summary["kernels"])},
        say=conclusion,
    )


def _tables(summary: Mapping[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """The records of each table that the page shows, and saves as TSV."""
    tables: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for name, kernel in summary["kernels"].items():
        for ranker, means in (("SVM", kernel), ("nearest neighbour", kernel["nearest_neighbour"])):
            row = {key: value for key, value in means.items() if key.startswith("mean_")}
            tables["methods"].append(_flat({"kernel": name, "ranked_by": ranker, **row}))
        if overall := kernel["overall"]:
            numbers = {
                key: value
                for key, value in overall.items()
                if isinstance(value, int | float) or key.endswith(("_interval", "_threshold"))
            }
            tables["classifier"].append(_flat({"kernel": name, **numbers}))
            for table, rows in (
                ("advice", overall["advice"]),
                ("levels", overall["levels"] or ()),
                ("all_labels", filter(None, [overall["all_labels"]])),
                ("confused", overall["most_confused"]),
            ):
                tables[table] += [{"kernel": name, **row} for row in rows]
    tables["comparisons"] = [_flat(each) for each in summary["comparisons"]]
    tables["skipped"] = summary["not_evaluated"]
    return tables


def _flat(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """One level of keys. An interval gives two."""
    found: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, list):
            value = dict(zip(("low", "high"), value, strict=True))
        found |= (
            _flat(value, f"{prefix}{key}_") if isinstance(value, dict) else {prefix + key: value}
        )
    return found


def _families(evaluation: Evaluation) -> list[dict[str, Any]]:
    """Each family, with its figures, curves and mistakes under each method."""
    mistakes: dict[tuple[str, str], list[Mistake]] = defaultdict(list)
    for mistake in evaluation.mistakes:
        mistakes[mistake.kernel, mistake.family].append(mistake)
    families: dict[str, dict[str, Any]] = {}
    names = evaluation.study.data.descriptions
    usual = {outcome.name: _usual_similarity(outcome) for outcome in evaluation.outcomes}
    scored = (each for outcome in evaluation.outcomes for each in outcome.scored)
    tables = (
        table.round(6).replace({np.nan: None}).to_dict("records")
        for table in (evaluation.families, evaluation.baseline)
    )
    for each, ours, nearest in zip(scored, *tables, strict=True):
        own = mistakes[ours["kernel"], each.family]
        blank = {"family": each.family, "name": names.get(each.family, ""), "methods": []}
        families.setdefault(each.family, blank)["methods"].append(
            {
                "figures": ours,
                "baseline": {metric: nearest[metric] for metric in (*RANKING_METRICS, "top1")},
                "curves": _curves(each),
                "diagnosis": conclusion.on_family(each.n_train, own, usual[ours["kernel"]]),
                **_mistakes(own, names),
            }
        )
    return list(families.values())


def _usual_similarity(outcome: Outcome) -> float:
    if outcome.calls and not outcome.neighbours:
        return float(np.median(outcome.calls.similarity[outcome.calls.known]))
    parts = [outcome.neighbours[each.family].similarity[each.positive] for each in outcome.scored]
    return float(np.median(np.concatenate(parts)))


def _mistakes(found: Sequence[Mistake], names: Mapping[str, str]) -> dict[str, Any]:
    members, others = ([each for each in found if each.positive == side] for side in (1, 0))
    lost, gained = (Counter(each.confused_with for each in side) for side in (members, others))
    return {
        "mistake_count": len(found),
        "mistakes": members[:_MISTAKES] + others[:_MISTAKES],
        "confusions": [
            [label, names.get(label, ""), lost[label], gained[label]]
            for label, _ in (lost + gained).most_common()
            if label
        ],
    }


def _curves(scored: Scored) -> dict[str, list[int]]:
    curve = Curve.of(scored.positive, scored.scores, scored.unlisted)
    false, recall = curve.false, curve.true / curve.true[-1]
    limit = min(50, false[-1])
    early = false <= limit
    rises = np.flatnonzero(np.diff(recall))
    return {
        "roc": _points(false / false[-1], recall),
        "roc50": _points(
            np.append(false[early], limit) / limit,
            np.append(recall[early], np.interp(limit, false, recall)),
        ),
        "precision": _points(
            np.column_stack([recall[rises], recall[rises + 1]]).ravel(),
            np.repeat(curve.precision[rises], 2),
        ),
    }


def _points(x: Floats, y: Floats) -> list[int]:
    """A curve's corners as x, y, x, y... in thousandths; evenly spaced, if there are many."""
    straight = (x[2:] == x[:-2]) | ((y[2:] == y[:-2]) & (y[2:] == y[1:-1]))
    corners = np.column_stack([x, y])[np.concatenate([[True], ~straight, [True]])]
    if len(corners) > _CURVE_POINTS:
        along = np.append(0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T)))
        after = np.searchsorted(along, np.linspace(0, along[-1], _CURVE_POINTS // 2))
        corners = corners[np.unique(np.clip([*after, *(after - 1)], 0, len(corners) - 1))]
    points: list[int] = np.rint(1000 * corners).astype(int).ravel().tolist()
    return points
