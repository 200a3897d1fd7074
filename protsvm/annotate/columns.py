"""The columns that ``classify`` and ``scan`` share: the nearest sequence, the labels, the tree."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from protsvm.align.matrices import blosum62
from protsvm.align.pairwise import Alignment
from protsvm.align.statistics import bit_scores, evalues, standard_aligner
from protsvm.annotate.calls import DIGITS
from protsvm.annotate.scorer import Scored
from protsvm.base.arrays import Floats, Ints
from protsvm.io.encoded import Sequences
from protsvm.model.trained import Model
from protsvm.score.prior import Prior

Columns: TypeAlias = dict[str, Any]
"""By name, a list or an array with a cell for each query."""

ALIGNMENT_COLUMNS = ("evalue", "bits", "identity", "coverage", "nearest_coverage")


class Checked(NamedTuple):
    """Each query's best local alignment to its nearest training sequence, where it has one."""

    columns: Columns
    alignments: list[Alignment | None]


class Checker:
    """Aligns queries with their nearest training sequences, so that a person can check a call."""

    def __init__(self, model: Model) -> None:
        self._data, self._aligner = model.data, standard_aligner()

    def check(self, queries: Sequences, nearest: Ints, searched: Ints | None = None) -> Checked:
        """``searched`` are the lengths that the queries were cut from, if they were."""
        found = np.flatnonzero(nearest >= 0)
        ours, theirs = queries.take(found), self._data.sequences.take(nearest[found])
        traced = [self._aligner.trace(ours[i], theirs[i]) for i in range(len(found))]
        scores = np.array([each.score for each in traced], float)
        bits = bit_scores(scores, ours.composition(), theirs.composition())
        lengths = ours.lengths if searched is None else searched[found]
        expected = evalues(bits, lengths, len(self._data.sequences.codes))
        cells = {
            "nearest": [self._data.ids[i] for i in nearest[found].tolist()],
            "evalue": [float(f"{each:.2g}") for each in expected.tolist()],
            "bits": bits.round(1).tolist(),
            "identity": [round(float(each.identity), 3) for each in traced],
            "coverage": [round((a.stop - a.start) / len(a.query), 3) for a in traced],
            "nearest_coverage": [
                round((a.target_stop - a.target_start) / len(a.target), 3) for a in traced
            ],
        }
        places = found.tolist()
        columns = {name: _spread(values, places, len(queries)) for name, values in cells.items()}
        return Checked(columns, _spread(traced, places, len(queries)))


def _spread(values: Sequence[Any], places: list[int], count: int) -> list[Any]:
    cells = [None] * count
    for place, value in zip(places, values, strict=True):
        cells[place] = value
    return cells


def alignment_text(row: dict[str, Any], alignment: Alignment) -> str:
    """A row of either table, and its alignment, for people to read."""

    def lines() -> Iterator[str]:
        family = row.get("best_family") or row["family"] or row["deepest"]
        yield f">{row['id']} {row['status']} {family}, nearest {row['nearest']}"
        yield (
            f"confidence {row['confidence']:.3f}, E-value {row['evalue']:.2g}, {row['bits']} bits, "
            f"identity {row['identity']:.0%}, coverage {row['coverage']:.0%} of the query and "
            f"{row['nearest_coverage']:.0%} of the nearest\n"
        )
        yield from alignment.lines(blosum62(), row.get("start", 1) - 1)

    return "\n".join(lines()) + "\n"


def label_column_names(model: Model) -> list[str]:
    """The columns of :func:`label_columns`."""
    labels = model.data.labels
    tree = ["deepest", "deepest_confidence", *["deepest_name"] * bool(model.data.descriptions)]
    return (
        ["families"] * bool(labels.separator) + tree * labels.has_tree + ["stage"] * model.sensitive
    )


def label_columns(
    model: Model, scored: Scored, prior: Prior, threshold: float, tries: Floats | float = 1
) -> Columns:
    """Every label that reaches the threshold, the deepest node that does, and who says so."""
    labels, evidence = model.data.labels, scored.ranking.evidence
    columns: Columns = {}
    if labels.separator:
        passed = scored.ranking.confidence(prior, tries).round(DIGITS) >= threshold
        columns["families"] = [
            labels.separator.join(labels.families[code] for code in row[kept]) or None
            for row, kept in zip(evidence.families, passed & (evidence.sizes > 0), strict=True)
        ]
    if labels.has_tree:
        rankings = filter(None, (scored.ranking, scored.with_inner))
        found = [model.tree.probabilities(each, prior, tries) for each in rankings]
        nodes, chances = (np.concatenate(each, axis=1) for each in zip(*found, strict=True))
        chances = chances.round(DIGITS)
        keys = np.where(
            (chances >= threshold) & (nodes >= 0), 2 * np.arange(nodes.shape[2]) + chances, -1
        )
        rows, best = np.arange(len(keys)), keys.reshape(len(keys), -1).argmax(axis=1)
        key, node, chance = (
            each.reshape(len(keys), -1)[rows, best] for each in (keys, nodes, chances)
        )
        names = [model.tree.names[n] if k >= 0 else None for n, k in zip(node, key, strict=True)]
        columns["deepest"] = names
        columns["deepest_confidence"] = np.where(key >= 0, chance, np.array(None))
        if model.data.descriptions:
            columns["deepest_name"] = [name and model.data.descriptions.get(name) for name in names]
    if model.sensitive:
        columns["stage"] = np.array(["alignment", "language"], object)[evidence.asked.astype(int)]
    return columns
