"""The folder that ``evaluate`` writes: tables, figures and the page."""

import json
import platform
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from protsvm.base.files import atomic, checksum
from protsvm.base.runtime import task
from protsvm.base.version import VERSION
from protsvm.evaluation.mistakes import Mistake
from protsvm.evaluation.summary import Evaluation
from protsvm.reports import plots
from protsvm.reports.evaluation_page import Drawn, without_paths, write_evaluation_page
from protsvm.reports.tables import open_table, write_table

FILES = (
    "families.tsv",
    "baseline.tsv",
    "scores.tsv",
    "calls.tsv",
    "mistakes.tsv",
    "summary.json",
    "report.html",
)

_FIGURE_SIZE = 3.9, 3.2  # inches: about a column of a journal, so that the type needs no scaling


def write_evaluation(
    folder: Path, evaluation: Evaluation, command: str, inputs: Sequence[Path]
) -> dict[str, Any]:
    """Write ``FILES``, and each figure as SVG and PNG under ``figures/``. Return the summary."""
    summary = evaluation.summary | {
        "command": command,
        "versions": {"protsvm": VERSION, "Python": platform.python_version()}
        | {name: version(name) for name in ("numpy", "scipy", "scikit-learn")},
        "inputs": [
            {"path": str(path), "sha256": checksum(path) if path.is_file() else None}
            for path in inputs
        ],
    }
    with task("Writing the report", None):
        for name, table in zip(FILES, (evaluation.families, evaluation.baseline), strict=False):
            cells = table.round(6).replace({np.nan: None})
            write_table(folder / name, list(table.columns), cells.itertuples(index=False))
        _write_scores(folder / "scores.tsv", evaluation)
        _write_calls(folder / "calls.tsv", evaluation)
        write_table(folder / "mistakes.tsv", Mistake._fields, evaluation.mistakes)
        with atomic(folder / "summary.json") as file:
            json.dump(summary, file, indent=1, allow_nan=False)
        (folder / "figures").mkdir(exist_ok=True)
        figures, shown = {}, without_paths(replace(evaluation, summary=summary))
        for name, caption, ax in _figures(shown):
            drawn = {form: plots.render(ax, form) for form in ("svg", "png")}
            for form, content in drawn.items():
                with atomic(folder / "figures" / f"{name}.{form}", "wb") as file:
                    file.write(content)
            svg = drawn["svg"].decode()
            figures[name] = Drawn(caption, svg[svg.index("<svg") :])
        write_evaluation_page(folder / "report.html", shown, figures)
    return summary


def _write_scores(path: Path, evaluation: Evaluation) -> None:
    ids = np.array(evaluation.study.data.ids, object)
    with open_table(path, ("kernel", "family", "id", "positive", "score")) as write:
        for outcome in evaluation.outcomes:
            for each in outcome.scored:
                columns = (
                    ids[each.rows],
                    each.positive.astype(int),
                    each.scores.astype(float).round(6),
                )
                rows = zip(*(column.tolist() for column in columns), strict=True)
                write((outcome.name, each.family, *row) for row in rows)


def _write_calls(path: Path, evaluation: Evaluation) -> None:
    data = evaluation.study.data
    ids, families = np.array([*data.ids, None], object), np.array(data.families, object)
    titles = "kernel id label known best_family confidence right weight nearest families deepest"
    with open_table(path, titles.split()) as write:
        for name, judged in evaluation.judged.items():
            calls = judged.calls
            columns = (
                ids[calls.rows],
                np.array([data.labels.text(row) for row in calls.rows.tolist()], object),
                calls.known.astype(int),
                families[calls.best],
                calls.confidence,
                np.where(judged.decided, judged.right.astype(int), np.array(None)),
                judged.weights,
                ids[calls.nearest],
                calls.families,
                calls.deepest,
            )
            write((name, *row) for row in zip(*(each.tolist() for each in columns), strict=True))


def _figures(evaluation: Evaluation) -> Iterator[tuple[str, str, Axes]]:
    def axes() -> Axes:
        return plots.new_axes(*_FIGURE_SIZE)

    families, baseline = evaluation.families, evaluation.baseline
    for metric in ("roc50", "roc"):
        caption = f"How many families reach each {plots.TITLES[metric]}. Higher is better."
        ax = plots.families_above(families, metric, baseline=baseline, ax=axes())
        yield f"families-{metric}", caption, ax
    first, *others = (outcome.name for outcome in evaluation.outcomes)
    if not others:
        others, first = [first], "nearest neighbour"
        families = pd.concat([families, baseline.assign(kernel=first)])
    for number, other in enumerate(others, 1):
        caption = f"A point for each family. Above the line, {other} is better."
        yield f"scatter-{number}", caption, plots.family_scatter(families, first, other, ax=axes())
    kernels = evaluation.summary["kernels"]
    if overall := {name: each["overall"] for name, each in kernels.items() if each["overall"]}:
        caption = "A higher threshold makes fewer wrong calls, and finds fewer members."
        yield "threshold", caption, plots.against_threshold(overall, axes())
        caption = "The error as more of the queries are called. Lower is better."
        yield "error-coverage", caption, plots.error_against_coverage(overall, axes())
        caption = (
            "Calibration. On the line, a confidence of 0.8 is right 8 times in 10. "
            "A point's area is its share of the queries."
        )
        yield "calibration", caption, plots.reliability(overall, axes())
