"""Plots. Each draws on the ``ax`` given, or on a new pyplot figure, and returns the axes.

Names are drawn as they are: a ``$`` starts no formula, and a leading ``_`` hides no legend entry.
"""

import io
import textwrap
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from protsvm.base.files import printable
from protsvm.reports.page import COLOURS

TITLES = {"roc": "ROC", "roc50": "ROC50", "average_precision": "Average precision"}


def colour(number: int) -> str:
    """The colour of a method or a family, by its number."""
    return COLOURS[number % len(COLOURS)]


def new_axes(width: float = 5, height: float = 3.9) -> Axes:
    """Axes on a figure of their own, outside pyplot."""
    return Figure((width, height), layout="constrained").add_subplot()


def render(ax: Axes, form: str) -> bytes:
    """The figure as ``"svg"``, with its text kept as text, or as ``"png"``."""
    figure, file = ax.get_figure(), io.BytesIO()
    assert isinstance(figure, Figure)
    with (
        mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "protsvm"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(file, format=form, dpi=200, metadata={"Date": None})
    figure.set_layout_engine("none")  # it is laid out now, and need not be for another format
    return file.getvalue()


def _start(ax: Axes | None, x: str, y: str, size: tuple[float, float] = (5, 3.9)) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    ax.set_xlabel(_text(x), parse_math=False)
    ax.set_ylabel(_text(y), parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _text(name: object, width: int = 50) -> str:
    shown = "".join(c if c.isprintable() else " " for c in printable(str(name)))
    return textwrap.fill(shown, width, max_lines=3, placeholder="...")


def _legend(ax: Axes, entries: Iterable[tuple[Any, object]], place: Any = "best") -> None:
    pairs = list(entries)
    names = [_text(name) for _, name in pairs]
    legend = ax.legend(
        [h for h, _ in pairs], ["-"] * len(pairs), loc=place, frameon=False, fontsize=8
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)


def families_above(
    families: pd.DataFrame,
    metric: str = "roc50",
    *,
    baseline: pd.DataFrame | None = None,
    ax: Axes | None = None,
) -> Axes:
    """How many families reach each score, from ``families.tsv`` and ``baseline.tsv``."""
    ax = _start(ax, TITLES[metric], "Families with at least this score")

    def draw(table: pd.DataFrame, kernel: str, **style: Any) -> Any:
        values, counts = np.unique(table[metric][table.kernel == kernel], return_counts=True)
        reached = np.cumsum(counts[::-1])[::-1]
        return ax.step([0, *values], [reached[0], *reached], where="pre", **style)[0]

    entries = []
    for number, kernel in enumerate(families.kernel.unique()):
        entries.append((draw(families, kernel, color=colour(number)), kernel))
        if baseline is not None:
            draw(baseline, kernel, color=colour(number), linestyle=":", linewidth=1.2)
    if baseline is not None:
        entries.append((ax.plot([], [], ":", color="grey")[0], "nearest neighbour"))
    ax.set(xlim=(0, 1.01), ylim=(0, None))
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    _legend(ax, entries)
    return ax


def family_scatter(
    families: pd.DataFrame, x: str, y: str, metric: str = "roc50", *, ax: Axes | None = None
) -> Axes:
    """Kernel ``y`` against kernel ``x``, with a point for each family. The extremes are named."""
    ax = _start(ax, f"{TITLES[metric]}: {x}", f"{TITLES[metric]}: {y}")
    table = families.pivot_table(metric, "family", "kernel")
    ax.axline((0, 0), slope=1, color="#bbbbbb", linewidth=1)
    size = 18 if len(table) < 500 else 6
    ax.scatter(table[x], table[y], s=size, color=COLOURS[0], alpha=0.6, linewidths=0)
    gain = table[y] - table[x]
    extremes = gain.sort_values().iloc[[-1, 0]]
    for family in extremes[extremes.abs() > 0.05].index.unique():
        place = table[x][family], table[y][family]
        right, top = place[0] > 0.6, place[1] > 0.5
        ax.annotate(
            _text(family),
            place,
            (-5 if right else 5, -3 if top else 3),
            textcoords="offset points",
            parse_math=False,
            ha="right" if right else "left",
            va="top" if top else "bottom",
            fontsize=8,
        )
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    return ax


def roc_curves(scores: pd.DataFrame, family: str, *, ax: Axes | None = None) -> Axes:
    """One family's ROC curve under each kernel, from ``scores.tsv``."""
    from protsvm.evaluation.metrics import Curve

    ax = _start(ax, "False positive rate", "True positive rate")
    entries = []
    for number, (kernel, rows) in enumerate(
        scores[scores.family == family].groupby("kernel", sort=False)
    ):
        false, true = Curve.of(rows.positive.to_numpy() == 1, rows.score.to_numpy())
        [line] = ax.plot(false / max(false[-1], 1), true / true[-1], color=colour(number))
        entries.append((line, kernel))
    ax.set_title(_text(family), parse_math=False)
    _legend(ax, entries, "lower right")
    return ax


def error_against_coverage(overall: Mapping[str, Any], ax: Axes) -> Axes:
    """For each kernel, the error of the calls as the threshold falls."""
    _start(ax, "Share of all queries that are called", "Share of the calls that are wrong")
    curves = [figures["error_coverage"] for figures in overall.values()]
    lines = [ax.plot(c["coverage"], c["error"], color=colour(i))[0] for i, c in enumerate(curves)]
    ax.set(xlim=(0, 1), ylim=(-0.005, None))
    _legend(ax, zip(lines, overall, strict=True), "upper left")
    return ax


def against_threshold(overall: Mapping[str, Any], ax: Axes) -> Axes:
    """For each kernel, the recall and the error at each minimum confidence."""
    _start(ax, "Minimum confidence", "Share")
    entries = []
    for number, (name, figures) in enumerate(overall.items()):
        curve = figures["error_coverage"]
        style: dict[str, Any] = {"color": colour(number), "where": "post"}
        entries.append((ax.step(curve["confidence"], curve["recall"], **style)[0], name))
        ax.step(curve["confidence"], curve["error"], "--", linewidth=1.1, **style)
    entries += [
        (ax.plot([], [], dashes, color="grey")[0], name)
        for dashes, name in (("-", "recall"), ("--", "error"))
    ]
    ax.set(xlim=(0, 1), ylim=(-0.01, 1.02))
    _legend(ax, entries)
    return ax


def reliability(overall: Mapping[str, Any], ax: Axes) -> Axes:
    """For each kernel, accuracy against confidence. A point's area is its share of the queries."""
    _start(ax, "Confidence", "Share that is right")
    ax.axline((0, 0), slope=1, color="#bbbbbb", linewidth=1)
    lines = []
    for number, figures in enumerate(overall.values()):
        bins = pd.DataFrame(figures["calibration"])
        lines += ax.plot([], [], "o", color=colour(number), markersize=4)
        ax.scatter(bins.confidence, bins.accuracy, 8 + 300 * bins.share, colour(number), alpha=0.7)
    ax.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05))
    _legend(ax, zip(lines, overall, strict=True))
    return ax


def contributions(table: pd.DataFrame, title: str = "", *, ax: Axes | None = None) -> Axes:
    """Each residue's contribution along a sequence, from ``ProteinClassifier.explain``.

    The residues around the highest peak are written above it.
    """
    ax = _start(ax, "Position", "Contribution", (9, 2.8))
    values = table.contribution.to_numpy()
    edges = np.arange(len(values) + 1) + 0.5
    ax.stairs(np.maximum(values, 0), edges, fill=True, color=COLOURS[0])
    ax.stairs(np.minimum(values, 0), edges, fill=True, color=COLOURS[1])
    top = int(values.argmax())
    start, stop = max(0, top - 7), min(len(values), top + 5)
    peak = f"{''.join(table.residue[start:stop])} ({start + 1}-{stop})"
    place, side = (top + 1, max(values[top], 0)), "left" if top < len(values) / 2 else "right"
    ax.annotate(peak, place, (0, 3), textcoords="offset points", ha=side, family="monospace")
    ax.set_xlim(edges[0], edges[-1])
    ax.margins(y=0.18)
    ax.set_title(_text(title, 100), loc="left", fontsize=10, parse_math=False)
    return ax


def alignments(supporters: Sequence[Any], ax: Axes) -> Axes:
    """Where the training sequences that contribute most align with a query."""
    _start(ax, "Position", "")
    places = range(len(supporters))
    widths = [each.end - each.start + 1 for each in supporters]
    bars = ax.barh(places, widths, 0.7, [each.start - 0.5 for each in supporters], color="#9ecae1")
    ax.bar_label(bars, [f"{s.contribution:+.3f}" for s in supporters], label_type="center", size=7)
    names = [_text(f"{each.training_id} ({each.training_family})", 70) for each in supporters]
    ax.set_yticks(places, names, fontsize=7, parse_math=False)
    ax.invert_yaxis()
    return ax


def gram_heatmap(K: Any, labels: Sequence[str], *, ax: Axes | None = None) -> Axes:
    """A square Gram matrix, with its rows and columns in order of family."""
    ax = _start(ax, "", "", (6, 5))
    order = np.argsort(labels, kind="stable")
    names, starts, sizes = np.unique(
        np.asarray(labels)[order], return_index=True, return_counts=True
    )
    matrix = np.asarray(K)[np.ix_(order, order)]
    image = ax.imshow(matrix, vmax=np.quantile(matrix, 0.98))
    shown = [_text(name) for name in names]
    ax.set_yticks(starts + sizes / 2, shown, parse_math=False)
    ax.set_xticks(starts + sizes / 2, shown, parse_math=False, rotation=90)
    ax.figure.colorbar(image, ax=ax, extend="max")
    return ax


def kernel_map(points: Any, labels: Sequence[str], *, ax: Axes | None = None) -> Axes:
    """The first two columns of a kernel PCA, coloured by family."""
    ax = _start(ax, "Component 1", "Component 2")
    entries = []
    for number, family in enumerate(sorted(set(labels))):
        x, y = np.asarray(points)[np.asarray(labels) == family, :2].T
        entries.append((ax.scatter(x, y, s=14, color=colour(number), alpha=0.8), family))
    _legend(ax, entries)
    return ax
