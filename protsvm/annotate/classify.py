"""One row for each protein, which sums up its regions."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from protsvm.annotate.calls import DIGITS, Row, Threshold
from protsvm.annotate.columns import (
    ALIGNMENT_COLUMNS,
    RESIDUE_COLUMNS,
    Columns,
    Judged,
    checked,
    label_column_names,
)
from protsvm.annotate.engine import Annotator, ranked
from protsvm.annotate.table import TableMaker, WriteText
from protsvm.base.arrays import Bools, Ints, best_within
from protsvm.base.defaults import MAX_TOP
from protsvm.base.errors import UsageError
from protsvm.base.runtime import warn
from protsvm.io.encoded import Sequences
from protsvm.io.fasta import Record
from protsvm.regions.placing import placed
from protsvm.score.evidence import Evidence

_COLUMNS = ("id", "status", "family", "confidence", "best_family", "score", "runner_up", "source")


class Classifier(TableMaker):
    """Makes the rows of the ``classify`` table.

    ``top`` adds columns for so many families. ``nearest`` asks a k-mer model for the nearest
    training sequence, which other models always name.
    """

    description = "Classifying"

    def __init__(
        self, annotator: Annotator, threshold: Threshold, top: int = 0, nearest: bool = False
    ) -> None:
        if not 0 <= top <= MAX_TOP:
            raise UsageError(f"at most {MAX_TOP} top families can be listed")
        super().__init__(annotator, threshold, nearest)
        data = self.model.data
        self._top, self._families = (
            min(top, len(data.families)),
            np.array([*data.families, None], object),
        )
        columns = [
            *_COLUMNS,
            *["nearest"] * self.aligns,
            *["best_family_name"] * bool(data.descriptions),
            *(f"{name}_{i + 1}" for i in range(self._top) for name in ("family", "confidence")),
            *ALIGNMENT_COLUMNS * self.aligns,
            *label_column_names(self.model),
            *("families", "start", "end", *RESIDUE_COLUMNS),
        ]
        self.columns = list(dict.fromkeys(columns))

    def stream(
        self, records: Iterable[Record], alignments: WriteText | None = None
    ) -> Iterator[list[Row]]:
        """See :class:`TableMaker`. A kernel with no alignment judges a query whole, and says so."""
        limit = int(1.5 * np.quantile(self.model.data.sequences.lengths, 0.9)) + 30
        counts = Counter[bool]()

        def counted() -> Iterator[Record]:
            for record in records:
                counts[len(record.sequence) > limit] += 1
                yield record

        yield from super().stream(records if self.model.targets else counted(), alignments)
        if counts[True] > counts.total() / 10:
            warn(
                f"{counts[True]:,} of {counts.total():,} queries are much longer than the training "
                f"sequences (over {limit:,} residues). To find each domain, use protsvm scan."
            )

    def cells(self, proteins: Sequences, traced: bool) -> Columns:
        """See :class:`TableMaker`."""
        model, evidence = self.model, self.annotator.evidence(proteins)
        judged = Judged(model, ranked(model, evidence), self.prior, self.threshold.min_confidence)
        rows, bounds = judged.listed(evidence["protein"])
        first, (nodes, chances) = rows[bounds[:-1]], judged.nodes
        leads = evidence["region"] == evidence["region"][first][evidence["protein"]]
        with_nodes = best_within(evidence["protein"], (nodes >= 0) * (chances + leads))
        cells = judged.label_columns(rows, bounds, with_nodes) | judged.residue_columns(
            proteins, first
        )
        for rank in range(max(self._top, 2)):
            there, own = (
                bounds[:-1] + rank < bounds[1:],
                rows[np.minimum(bounds[:-1] + rank, len(rows) - 1)],
            )
            cells[f"family_{rank + 1}"] = self._families[
                np.where(there, evidence["family"][own], -1)
            ]
            cells[f"confidence_{rank + 1}"] = judged.confidence[own] * there
        starts, stops = self._bounds(judged, first)
        cells |= {
            "protein": np.arange(len(proteins)),
            "best_family": cells["family_1"],
            "best_family_name": list(map(model.data.descriptions.get, cells["family_1"])),
            "runner_up": cells["family_2"],
            "score": evidence["score"][first].round(DIGITS),
            "start": starts + 1,
            "end": stops,
        }
        if self.aligns:
            called = (judged.passed[first] | (nodes[with_nodes] >= 0)) & traced
            best = self.annotator.with_nearest(proteins, evidence[first])
            cells |= self._checked(proteins, best, starts, stops, called)
        return cells

    def _bounds(self, judged: Judged, first: Ints) -> tuple[Ints, Ints]:
        """Where each protein's best family lies, among its other calls."""
        evidence = judged.ranking.evidence
        called = np.flatnonzero(judged.passed)
        called = called[best_within(evidence["region"][called], judged.confidence[called])]
        others = called[~np.isin(evidence["region"][called], evidence["region"][first])]
        rows = np.append(first, others)
        order = np.argsort(evidence["protein"][rows], kind="stable")
        pieces = placed(evidence[rows[order]], -order)
        best = zip(
            np.flatnonzero(order < len(first)).tolist(),
            evidence[["start", "stop"]][first].tolist(),
            strict=True,
        )
        starts, stops = np.array(
            [(pieces[i][0][0], pieces[i][-1][1]) if pieces[i] else own for i, own in best]
        ).T
        return starts, stops

    def _checked(
        self, proteins: Sequences, best: Evidence, starts: Ints, stops: Ints, traced: Bools
    ) -> Columns:
        """On the whole protein, unless that aligns somewhere else than the family lies."""
        cells = checked(self.model, proteins, best, 0 * starts, proteins.lengths, traced)
        first, stop = cells["aligned"]
        if len(rows := np.flatnonzero((first >= stops) | (stop <= starts))):
            again = checked(
                self.model, proteins, best[rows], starts[rows], stops[rows], traced[rows]
            )
            first, stop = again.pop("aligned")
            again["coverage"] = ((stop - first) / proteins.lengths[rows]).round(3)
            for name, values in again.items():
                for row, value in zip(rows.tolist(), values, strict=True):
                    cells[name][row] = value
        return cells
