"""One row for each region that is called."""

from functools import cached_property

import numpy as np

from protsvm.annotate.calls import Threshold
from protsvm.annotate.columns import (
    ALIGNMENT_COLUMNS,
    RESIDUE_COLUMNS,
    Columns,
    Judged,
    checked,
    label_column_names,
)
from protsvm.annotate.engine import Annotator, ranked
from protsvm.annotate.table import TableMaker
from protsvm.base.arrays import Floats, highest_of, spans
from protsvm.io.encoded import Sequences
from protsvm.regions.placing import placed, windows
from protsvm.score.evidence import Evidence

_COLUMNS = ("id", "status", "family", "confidence", "start", "end", "source")


class Scanner(TableMaker):
    """Makes the rows of the ``scan`` table."""

    description = "Scanning"

    def __init__(self, annotator: Annotator, threshold: Threshold, nearest: bool = False) -> None:
        super().__init__(annotator, threshold, nearest)
        self.batch_size = self.batch_size if self.model.targets else 32
        self.columns = [
            *_COLUMNS,
            *["family_name"] * bool(self.model.data.descriptions),
            *("nearest", *ALIGNMENT_COLUMNS) * self.aligns,
            *label_column_names(self.model),
            *(*RESIDUE_COLUMNS, "pieces"),
        ]

    def cells(self, proteins: Sequences, traced: bool) -> Columns:
        """See :class:`TableMaker`."""
        model = self.model
        evidence = self.annotator.evidence(proteins) if model.targets else self._windows(proteins)
        if not len(evidence):
            return {"protein": evidence["protein"]}
        judged = Judged(model, ranked(model, evidence), self.prior, self.threshold.min_confidence)
        rows, bounds = judged.listed(evidence["region"])
        first = rows[bounds[:-1]]
        called = judged.passed[first] | (judged.nodes[0][first] >= 0)
        if not model.targets:  # a window much longer than a family's members hides its neighbours
            called &= evidence["size"][first] <= self._longest[evidence["family"][first]]
        regions = np.flatnonzero(called)[
            np.argsort(evidence["protein"][first[called]], kind="stable")
        ]
        claims = evidence[first[regions]]
        merits = judged.confidence[first[regions]].round(1) + claims["exact"]
        if model.targets:
            found = placed(claims, merits * 1e6 + claims["significance"])
        else:  # a window that overlaps a better one may owe all its score to that
            found = placed(claims, merits * 1e6 + claims["significance"] * claims["complete"], 0.95)
        domains = sorted(
            (protein, pieces, region)
            for protein, pieces, region in zip(claims["protein"], found, regions, strict=True)
            if pieces
        )
        regions = np.array([region for _, _, region in domains], np.int64)
        starts, stops = (
            np.array([(p[0][0], p[-1][1]) for _, p, _ in domains], np.int64).reshape(-1, 2).T
        )
        (entries, bounds), first = spans(bounds, regions), first[regions]
        cells = judged.label_columns(rows[entries], bounds, first) | judged.residue_columns(
            proteins, first
        )
        cells |= {
            "protein": evidence["protein"][first],
            "family_name": list(map(model.data.descriptions.get, cells["family"])),
            "start": starts + 1,
            "end": stops,
            "pieces": [
                ",".join(f"{a + 1}-{b}" for a, b in p) if p[1:] else None for _, p, _ in domains
            ],
        }
        if self.aligns:
            best = self.annotator.with_nearest(proteins, evidence[first])
            cells |= checked(model, proteins, best, starts, stops, np.full(len(first), traced))
        return cells

    def _windows(self, proteins: Sequences) -> Evidence:
        """A kernel with no alignment tries windows, each of which is a chance for a false hit."""
        owners, starts, stops = windows(self.model.data.sequences.lengths, proteins.lengths)
        cut = proteins.cut(owners, starts, stops)
        visible = np.flatnonzero(cut.longest_runs() >= self.model.kernel.min_length)
        evidence = self.annotator.all_evidence(cut.take(visible))
        window = visible[evidence["protein"]]
        evidence["protein"], evidence["start"], evidence["stop"] = (
            owners[window],
            starts[window],
            stops[window],
        )
        evidence["significance"] -= np.log(np.bincount(owners))[owners[window]]
        return evidence

    @cached_property
    def _longest(self) -> Floats:
        labels, lengths = self.model.data.labels, self.model.data.sequences.lengths
        least = np.quantile(lengths, 0.05) + 1
        return highest_of(labels.codes, 1.25 * lengths[labels.owners], len(labels.families), least)
