"""The columns that ``classify`` and ``scan`` share, for the rows of evidence that they report."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from protsvm.align.aligner import WHOLE, standard_aligner
from protsvm.align.matrices import blosum62
from protsvm.align.pairwise import Alignment
from protsvm.align.statistics import bit_scores, evalues
from protsvm.annotate.calls import DIGITS
from protsvm.annotate.residues import residue_columns
from protsvm.base.arrays import Array, Bools, Floats, Ints, bounds_of
from protsvm.io.encoded import Sequences
from protsvm.model.trained import Model
from protsvm.score.calibration import Ranking
from protsvm.score.evidence import Evidence
from protsvm.score.prior import Prior

Columns: TypeAlias = dict[str, Any]
"""By name, a list or an array with a cell for each row."""

ALIGNMENT_COLUMNS = ("evalue", "bits", "identity", "coverage", "nearest_coverage")
RESIDUE_COLUMNS = ("complete", "match", "changed", "deciding")

_PARTIAL = 0.7  # of a core
_NARROW = 23  # diagonals


def label_column_names(model: Model) -> list[str]:
    """The columns that a model's labels and stages call for."""
    labels = model.data.labels
    tree = ["deepest", "deepest_confidence", *["deepest_name"] * bool(model.data.descriptions)]
    return (
        ["families"] * bool(labels.separator) + tree * labels.has_tree + ["stage"] * model.sensitive
    )


@dataclass(frozen=True)
class Judged:
    """A ranking, under a prior and a threshold."""

    model: Model
    ranking: Ranking
    prior: Prior
    threshold: float

    @cached_property
    def confidence(self) -> Floats:
        """Of each row."""
        return self.ranking.confidence(self.prior).round(DIGITS)

    @cached_property
    def passed(self) -> Bools:
        """Whether each row is a call."""
        evidence = self.ranking.evidence
        callable_ = ~self.model.tree.inner[evidence["family"]] | (evidence["exact"] > 0)
        passed: Bools = (self.confidence >= self.threshold) & callable_
        return passed

    @cached_property
    def nodes(self) -> tuple[Ints, Floats]:
        """For each row: its region's deepest node or -1, and the probability of that."""
        regions = self.ranking.evidence["region"]
        if not self.model.data.labels.has_tree:
            return np.full(len(regions), -1), np.zeros(len(regions))
        own = np.cumsum(np.diff(regions, prepend=regions[:1]) != 0)
        nodes, chances = self.ranking.deepest(self.model.tree, self.prior, self.threshold)
        return nodes[own], chances[own]

    def listed(self, groups: Ints) -> tuple[Ints, Ints]:
        """Each family's best row in each group, in order of group and merit; and their bounds."""
        order = self.ranking.best(groups, self.model.prior, len(groups))
        evidence, first = self.ranking.evidence[order], np.diff(groups[order], prepend=-1) != 0
        order = order[~self.model.tree.inner[evidence["family"]] | (evidence["exact"] > 0) | first]
        keys = groups[order].astype(np.int64) << 32 | self.ranking.evidence["family"][order]
        order = order[np.sort(np.unique(keys, return_index=True)[1])]
        return order, np.flatnonzero(np.diff(groups[order], prepend=-1, append=-1))

    def label_columns(self, rows: Ints, bounds: Ints, with_nodes: Ints) -> Columns:
        """Of the groups that are :meth:`listed`, with the nodes of some of their rows."""
        data, evidence, first = self.model.data, self.ranking.evidence, rows[bounds[:-1]]
        separator, assigned = data.labels.separator or ";", self.passed[first]
        called = [
            data.families[code] for code in evidence["family"][rows[self.passed[rows]]].tolist()
        ]
        ends = bounds_of(self.passed[rows])[bounds].tolist()
        nodes, chances = (each[with_nodes] for each in self.nodes)
        deepest = [self.model.tree.names[node] if node >= 0 else None for node in nodes.tolist()]
        return {
            "status": np.array(["unassigned", "assigned"], object)[assigned.astype(int)],
            "family": [
                called[end] if yes else None
                for end, yes in zip(ends, assigned.tolist(), strict=False)
            ],
            "confidence": self.confidence[first],
            "families": [separator.join(called[a:b]) or None for a, b in pairwise(ends)],
            "deepest": deepest,
            "deepest_confidence": np.where(nodes >= 0, chances, np.array(None)),
            "deepest_name": [data.descriptions.get(node or "") for node in deepest],
            "stage": np.array(["alignment", "language"], object)[evidence["asked"][first]],
        }

    def residue_columns(self, proteins: Sequences, rows: Ints) -> Columns:
        """``RESIDUE_COLUMNS``."""
        evidence = self.ranking.evidence[rows]
        exact, partial = (
            evidence["exact"] > 0,
            self.passed[rows] & (evidence["complete"] < _PARTIAL),
        )
        match = np.array([None, "partial", "exact"], object)[np.where(exact, 2, partial)]
        cells = {"complete": evidence["complete"].round(3), "match": match}
        return cells | residue_columns(self.model, proteins, evidence)


def checked(
    model: Model, proteins: Sequences, evidence: Evidence, starts: Ints, stops: Ints, traced: Bools
) -> Columns:
    """Align a stretch of each row's protein with its nearest sequence, so that a person can check.

    The rows that are to be ``traced`` also get their ``alignment``.
    """
    data, aligner, rows = model.data, standard_aligner(), np.arange(len(evidence))
    ours, theirs = (
        proteins.cut(evidence["protein"], starts, stops),
        data.sequences.take(evidence["nearest"]),
    )
    low, high = _bands(model, evidence, starts)
    found = aligner.locate(ours, theirs, rows, rows, (low, high))
    bits = bit_scores(found.score, ours.composition(), theirs.composition())
    expected = evalues(
        bits, proteins.lengths[evidence["protein"]], len(data.sequences.codes), len(data)
    )
    alignments: list[Alignment | None] = [None] * len(rows)
    chosen = np.flatnonzero(traced & (found.score > 0))
    places = np.split(
        aligner.project(ours, theirs, chosen, chosen, (low[chosen], high[chosen]))[1],
        theirs.lengths[chosen].cumsum(),
    )
    for row, own in zip(chosen.tolist(), places, strict=False):
        whole = proteins[evidence["protein"][row]].copy()
        alignments[row] = Alignment(
            whole, theirs[row].copy(), np.where(own < 0, -1, own + starts[row])
        )
    return {
        "nearest": [data.ids[i] for i in evidence["nearest"].tolist()],
        "evalue": [float(f"{each:.2g}") for each in expected.tolist()],
        "bits": bits.round(1),
        "identity": _share(found.identical, found.columns),
        "coverage": _share(found.stop - found.start, ours.lengths),
        "nearest_coverage": _share(found.target_stop - found.target_start, theirs.lengths),
        "alignment": alignments,
        "aligned": (starts + found.start, starts + found.stop),
    }


def _bands(model: Model, evidence: Evidence, starts: Ints) -> tuple[Ints, Ints]:
    """The whole table, but for a chance hit of the seeds, which is aligned where they found it."""
    width, centre, targets = np.full(len(evidence), WHOLE), 0, model.targets
    if targets and not (len(targets.library.screened) or targets.profiles or model.language):
        cores, own = targets.cores, evidence["target"]
        skipped = cores.pieces[cores.starts[own], 0] + evidence["head"] * cores.lengths[own]
        centre = (evidence["start"] - starts - skipped).astype(np.int64)
        width[(evidence["significance"] < 0) & (cores.members[own] == evidence["nearest"])] = (
            _NARROW
        )
    return centre - width, centre + width


def _share(part: Array, whole: Array) -> Floats:
    share: Floats = (part / np.maximum(whole, 1)).round(3)
    return share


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
        yield from alignment.lines(blosum62())

    return "\n".join(lines()) + "\n"
