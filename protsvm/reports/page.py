"""The folder that ``evaluate`` writes: tables, figures and one self-contained page."""

import json
import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.metrics import precision_recall_curve, roc_curve

from protsvm.arrays import Floats
from protsvm.evaluation.metrics import RANKING_METRICS
from protsvm.evaluation.summary import Evaluation
from protsvm.files import atomic, checksum, printable
from protsvm.reports import plots
from protsvm.reports.tables import open_table, write_table
from protsvm.runtime import task
from protsvm.version import VERSION

FILES = ("families.tsv", "baseline.tsv", "scores.tsv", "summary.json", "report.html")

_CURVE_POINTS = 120


def write_evaluation(
    folder: Path, evaluation: Evaluation, command: str, inputs: Sequence[Path]
) -> None:
    """Write ``FILES``, and each figure as SVG and PNG under ``figures/``."""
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
        tables = (evaluation.families, evaluation.baseline)
        for name, table in zip(FILES, tables, strict=False):
            write_table(folder / name, list(table.columns), table.round(6).itertuples(index=False))
        _write_scores(folder / "scores.tsv", evaluation)
        with atomic(folder / "summary.json") as file:
            json.dump(summary, file, indent=1, allow_nan=False)
        (folder / "figures").mkdir(exist_ok=True)
        figures = []
        for name, caption, ax in _figures(evaluation):
            drawn = {form: plots.render(ax, form) for form in ("svg", "png")}
            for form, content in drawn.items():
                with atomic(folder / "figures" / f"{name}.{form}", "wb") as file:
                    file.write(content)
            svg = drawn["svg"].decode()
            figures.append({"caption": caption, "svg": svg[svg.index("<svg") :]})
        templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True)
        page = templates.get_template("report.html").render(
            summary=summary,
            figures=figures,
            families=_family_rows(evaluation),
            colours=[plots.colour(i) for i in range(len(evaluation.outcomes))],
        )
        with atomic(folder / "report.html") as file:
            file.write(printable(page))


def _write_scores(path: Path, evaluation: Evaluation) -> None:
    ids = np.array(evaluation.data.ids, object)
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


def _figures(evaluation: Evaluation) -> Iterator[tuple[str, str, Axes]]:
    families, baseline = evaluation.families, evaluation.baseline
    for metric in ("roc", "roc50"):
        ax = plots.families_above(families, metric, baseline=baseline, ax=plots.new_axes())
        yield f"families-{metric}", f"How many families reach each {plots.TITLES[metric]}.", ax
    first, *others = (outcome.name for outcome in evaluation.outcomes)
    if not others:
        others, first = [first], "nearest neighbour"
        families = pd.concat([families, baseline.assign(kernel=first)])
    for number, other in enumerate(others, 1):
        ax = plots.family_scatter(families, first, other, ax=plots.new_axes())
        yield (
            f"scatter-{number}",
            f"A point for each family. Above the line, {other} is better.",
            ax,
        )
    overall = {
        name: k["overall"] for name, k in evaluation.summary["kernels"].items() if k["overall"]
    }
    if overall:
        share = next(iter(overall.values()))["unknown_share"]
        caption = f"Error against coverage. {share:.0%} of the queries are of unknown families."
        yield "error-coverage", caption, plots.error_against_coverage(overall, plots.new_axes())
        caption = "Calibration. On the line, a confidence of 0.8 is right 8 times in 10."
        yield "calibration", caption, plots.reliability(overall, plots.new_axes())


def _family_rows(evaluation: Evaluation) -> list[dict[str, Any]]:
    """For the page's script: each family, with its figures and curves under each kernel."""
    rows: dict[str, dict[str, Any]] = {}
    scored = (each for outcome in evaluation.outcomes for each in outcome.scored)
    tables = (table.to_dict("records") for table in (evaluation.families, evaluation.baseline))
    for each, ours, nearest in zip(scored, *tables, strict=True):
        false, true, _ = roc_curve(each.positive, each.scores)
        precision, recall, _ = precision_recall_curve(
            each.positive, each.scores, drop_intermediate=True
        )
        blank = {
            "family": printable(each.family),
            "name": evaluation.data.descriptions.get(each.family, ""),
            "train": each.n_train,
            "test": ours["n_test"],
            "kernels": [],
        }
        rows.setdefault(each.family, blank)["kernels"].append(
            {
                "values": [round(ours[metric], 4) for metric in RANKING_METRICS],
                "nearest": [round(nearest[metric], 4) for metric in RANKING_METRICS],
                "roc": _thin(false, true),
                "pr": _thin(recall[::-1], precision[::-1]),
            }
        )
    return list(rows.values())


def _thin(x: Floats, y: Floats) -> str:
    """A curve's points in thousandths, evenly spaced along it if there are many."""
    if len(x) > _CURVE_POINTS:
        along = np.cumsum(np.hypot(np.diff(x, prepend=x[0]), np.diff(y, prepend=y[0])))
        after = np.searchsorted(along, np.linspace(0, along[-1], _CURVE_POINTS // 2))
        kept = np.unique(np.clip([*after, *(after - 1)], 0, len(x) - 1))
        x, y = x[kept], y[kept]
    return " ".join(f"{1000 * a:.0f},{1000 * (1 - b):.0f}" for a, b in zip(x, y, strict=True))
