"""Plots for notebooks. Each draws on the ``ax`` given, or on a new figure, and returns the axes."""

from protsvm.reports.plots import (
    contributions,
    families_above,
    family_scatter,
    gram_heatmap,
    kernel_map,
    roc_curves,
)

__all__ = [
    "contributions",
    "families_above",
    "family_scatter",
    "gram_heatmap",
    "kernel_map",
    "roc_curves",
]
